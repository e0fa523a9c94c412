#include <cuda_runtime.h>

#include "gpu/cuda/gate.hpp"

namespace executor::gpu::cuda {
namespace {

constexpr unsigned whole_warp = 0xFFFF'FFFF;
static_assert(gate_threads * sizeof(uint4) == gate_copy_limit);

__device__ std::uint64_t device_time_ns() {
    std::uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

/// Run by one warp. A lane watches one port's word, and the other lanes watch for a cancellation.
__device__ bool await_doorbell(const Gate& gate, void*& sample) {
    const bool is_port = threadIdx.x < gate.port_count;
    std::uint64_t& watched = gate.mailbox->doorbell[is_port ? 1 + threadIdx.x : 0];
    const std::uint32_t sequence = gate.pass->served + 1;
    const std::uint64_t give_up = device_time_ns() + gate_timeout_ns;
    while (true) {
        const std::uint64_t word = load_acquire(watched);
        sample = address_in(word);
        if (__all_sync(whole_warp, !is_port || rings_for(word, sequence))) return true;
        if (__any_sync(whole_warp, (!is_port && word != 0) || device_time_ns() > give_up)) return false;
    }
}

__global__ void gate_kernel(const __grid_constant__ Gate gate) {
    __shared__ const uint4* samples[detail::max_ports];
    bool live = false;
    if (threadIdx.x < warpSize) {
        void* sample = nullptr;
        live = await_doorbell(gate, sample);
        if (threadIdx.x < gate.port_count) {
            const GatePort& port = gate.ports[threadIdx.x];
            samples[threadIdx.x] = static_cast<const uint4*>(sample);
            gate.pass->ports[threadIdx.x] = live && port.copied_bytes == 0 ? sample : port.shadow;
        }
        if (threadIdx.x == 0) gate.pass->live = live;
    }
    if (!__syncthreads_or(live)) return;
#if __CUDA_ARCH__ >= 900
    // Not sooner: the next kernel would occupy the whole device while the gate waits.
    asm volatile("griddepcontrol.launch_dependents;");
#endif
    // Payloads start on a cache line, so reading up to 15 bytes too many stays on the page.
    for (std::uint32_t index = 0; index < gate.port_count; ++index) {
        if (threadIdx.x * sizeof(uint4) < gate.ports[index].copied_bytes) {
            static_cast<uint4*>(gate.ports[index].shadow)[threadIdx.x] = __ldcv(samples[index] + threadIdx.x);
        }
    }
}

__global__ void completion_kernel(const __grid_constant__ Gate gate) {
    detail::follow_previous_kernel();
    complete(*gate.mailbox, *gate.pass);
}

}  // namespace

const void* gate_entry() noexcept { return reinterpret_cast<const void*>(&gate_kernel); }
const void* completion_entry() noexcept { return reinterpret_cast<const void*>(&completion_kernel); }

}  // namespace executor::gpu::cuda
