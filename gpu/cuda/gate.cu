#include "gpu/cuda/gate.hpp"

#define EXECUTOR_DETAIL_REGISTER_CUDA_KERNELS
#include "gpu/copy_kernels.h"

namespace executor::gpu::cuda {
namespace {

using detail::Cargo;
using detail::Gate;

__device__ void launch_next_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ bool open_gate(const Gate& gate) {
    if (gate.launches_early) launch_next_kernel();
    const Cargo cargo{gate, false, threadIdx.x};
    if (threadIdx.x < gate.port_count) gate.pass->ports[threadIdx.x] = gate.ports[threadIdx.x].shadow;
    std::uint64_t word = 0;
    const bool live =
        await_doorbell(gate, gate.pass->served + 1, detail::device_time_ns() + detail::gate_timeout_ns, word);
    launch_next_kernel();
    if (threadIdx.x == 0) gate.pass->live = live;
    if (!live) return false;
    cargo.unload(word);
    if (gate.uses_host_memory) copy_inputs(gate);
    return true;
}

__global__ void gate_kernel(const __grid_constant__ Gate gate) { open_gate(gate); }

#if CUDART_VERSION >= 12040
__global__ void conditional_gate_kernel(const __grid_constant__ Gate gate, cudaGraphConditionalHandle condition) {
    if (open_gate(gate) && threadIdx.x == 0) cudaGraphSetConditional(condition, 1);
}
#endif

__global__ void completion_kernel(const __grid_constant__ Gate gate) {
    const Cargo cargo{gate, true, threadIdx.x};
    detail::follow_previous_kernel();
    // Read together, since each costs a trip to the cache.
    detail::Pass& pass = *gate.pass;
    const std::uint64_t bytes = cargo.load();
    detail::Pass seen;
    seen.live = pass.live;
    seen.served = pass.served;
    seen.retired = pass.retired;
    if (seen.live != 0) send_answer(gate, seen.served + 1, bytes);
    __syncthreads();
    if (threadIdx.x != 0) return;
    complete(gate, seen, true);
    pass.served = seen.served;
    pass.retired = seen.retired;
}

}  // namespace

const void* gate_entry() noexcept { return reinterpret_cast<const void*>(&gate_kernel); }
const void* completion_entry() noexcept { return reinterpret_cast<const void*>(&completion_kernel); }

const void* conditional_gate_entry() noexcept {
#if CUDART_VERSION >= 12040
    return reinterpret_cast<const void*>(&conditional_gate_kernel);
#else
    return nullptr;
#endif
}

}  // namespace executor::gpu::cuda
