// Shares one job among all the devices of this machine, and gathers the parts on the first with peer copies.
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include "saxpy.hpp"

namespace {

struct Part {
    executor::IGpuExecutor* gpu;
    float* data;
    std::future<void> done;
};

}  // namespace

int main() {
    constexpr unsigned count = 1U << 18U;  // for each device
    constexpr std::size_t bytes = count * sizeof(float);
    const std::vector<float> ones(count, 1);
    executor::Executor executor;
    std::vector<Part> parts;

    for (const auto& device : executor::gpu::enumerate_all_devices()) {
        const std::string name = "gpu" + std::to_string(parts.size());
        const auto registered =
            executor.register_gpu_executor_ex(name, {.backend = device.backend, .device_id = device.device_id});
        std::printf("%s: %s\n", name.c_str(), (registered ? device.name : registered.message).c_str());
        if (!registered) continue;
        executor::IGpuExecutor* gpu = executor.get_gpu_executor(name);
        auto* data = static_cast<float*>(gpu->allocate_device_memory(bytes));
        gpu->copy_to_device(data, ones.data(), bytes, true);
        parts.push_back({gpu, data, submit_saxpy(*gpu, 2, data, data, count)});
    }

    executor::IGpuExecutor& first = *parts.at(0).gpu;
    auto* whole = static_cast<float*>(first.allocate_device_memory(parts.size() * bytes));
    for (std::size_t i = 0; i < parts.size(); ++i) {
        parts[i].done.get();
        first.copy_from_peer(parts[i].gpu, parts[i].data, whole + i * count, bytes);
    }
    std::vector<float> result(parts.size() * count);
    first.copy_to_host(result.data(), whole, parts.size() * bytes);

    const auto right = static_cast<std::size_t>(std::count(result.begin(), result.end(), 3.0F));
    std::printf("%zu of %zu results from %zu devices are right\n", right, result.size(), parts.size());
    return right == result.size() ? 0 : 1;
}
