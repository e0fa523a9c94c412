#pragma once

#include <executor/gpu/detail/device_gate.hpp>

/// The resident kernel. It calls the user's kernels as device functions, so it is compiled in one unit with them.
namespace executor::gpu::detail {

/// The block's threads share the launch's items.
template <auto Body>
__device__ void run_in_block(const Launch& launch) {
    using Call = Invoker<Body>;
    const std::uint32_t width = launch.size[0];
    const std::uint32_t height = launch.size[1];
    const std::uint32_t depth = launch.size[2];
    const bool is_flat = height == 1 && depth == 1;  // spares the divisions
    for (std::uint32_t i = threadIdx.x; i < width * height * depth; i += gate_threads) {
        const Item item = is_flat ? Item{i, 0, 0, width, 1, 1}
                                  : Item{i % width, i / width % height, i / width / height, width, height, depth};
        Call::run_item(launch, item, typename Call::Indices{});
    }
}

template <auto Body>
__device__ void (*resident_step)(const Launch&) = run_in_block<Body>;

/// Serves samples until it is cancelled or its time is up. The next pass is queued behind it, and takes over.
static __global__ void __launch_bounds__(gate_threads) resident_kernel(const __grid_constant__ Resident resident) {
    __shared__ LocalGate local;
    __shared__ ResidentStep steps[max_resident_steps];
    Gate& gate = local.gate;
    Pass& pass = local.pass;
    if (threadIdx.x < resident.step_count) {
        steps[threadIdx.x] = resident.steps[threadIdx.x];
        steps[threadIdx.x].launch.pass = &pass;
    }
    if (threadIdx.x == 0) local.copy(resident.gate);
    __syncthreads();

    const Cargo in{gate, false, threadIdx.x};
    const Answer answer{gate};
    const std::uint64_t give_up = device_time_ns() + gate_timeout_ns;
    std::uint64_t word = 0;
    for (std::uint32_t sequence = pass.served + 1; await_doorbell(resident.gate, sequence, give_up, word); ++sequence) {
        in.unload(word);
        if (resident.gate.uses_host_memory) copy_inputs(gate);
        __syncthreads();
        for (std::uint32_t step = 0; step < resident.step_count; ++step) {
            steps[step].run(steps[step].launch);
            __syncthreads();
        }
        answer.send(resident.gate, sequence);
        __syncthreads();
        if (threadIdx.x == 0) complete(gate, pass, false);
        if (__syncthreads_or(device_time_ns() > give_up)) break;
    }
    if (threadIdx.x != 0) return;
    pass.live = 0;
    complete(gate, pass, true);
    *resident.gate.pass = pass;
}

}  // namespace executor::gpu::detail
