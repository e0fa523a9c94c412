// Copy in, run a kernel, copy out: on the best device that this machine has.
#include <algorithm>
#include <cstdio>
#include <vector>

#include "saxpy.hpp"

int main() {
    auto& executor = executor::Executor::instance();
    const auto device = executor::gpu::enumerate_all_devices().front();
    const auto registered = executor.register_gpu_executor_ex(
        "gpu", {.backend = device.backend, .device_id = device.device_id, .memory_pool_size = 16U << 20U});
    if (!registered) {
        std::fprintf(stderr, "error: %s\n", registered.message.c_str());
        return 1;
    }
    executor::IGpuExecutor& gpu = *executor.get_gpu_executor("gpu");

    constexpr unsigned count = 1U << 20U;
    constexpr std::size_t bytes = count * sizeof(float);
    const std::vector<float> x(count, 3);
    std::vector<float> y(count, 1);
    auto* device_x = static_cast<float*>(gpu.allocate_device_memory(bytes));
    auto* device_y = static_cast<float*>(gpu.allocate_device_memory(bytes));

    // All on stream 0, so each step follows the one before.
    gpu.copy_to_device(device_x, x.data(), bytes, true);
    gpu.copy_to_device(device_y, y.data(), bytes, true);
    submit_saxpy(gpu, 2, device_x, device_y, count).get();
    gpu.copy_to_host(y.data(), device_y, bytes);

    const auto status = gpu.get_status();
    const auto right = std::count(y.begin(), y.end(), 7.0F);
    std::printf("%s: %td of %u results are right; the kernel took %.3f ms; %.0f %% of the pool is in use\n",
                device.name.c_str(), right, count, status.avg_kernel_time_ms, status.memory_usage_percent);
    gpu.free_device_memory(device_x);
    gpu.free_device_memory(device_y);
    return right == count ? 0 : 1;
}
