// Lists every device that the run-time API can use.
#include <array>
#include <cstdio>

#include <executor/executor.hpp>

int main() {
    constexpr std::array backends{"CUDA", "OPENCL", "SYCL", "HIP", "HOST"};
    for (const auto& device : executor::gpu::enumerate_all_devices()) {
        std::printf("%-6s device %d: %s\n", backends.at(static_cast<std::size_t>(device.backend)), device.device_id,
                    device.name.c_str());
        std::printf("       %zu MiB, %zu MiB free", device.total_memory_bytes >> 20U, device.free_memory_bytes >> 20U);
        if (device.backend != executor::gpu::GpuBackend::HOST) {
            std::printf("; version %d.%d; up to %d threads a block", device.compute_capability_major,
                        device.compute_capability_minor, device.max_threads_per_block);
        }
        std::printf("\n");
    }
}
