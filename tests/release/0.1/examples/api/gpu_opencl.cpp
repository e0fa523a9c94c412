// Builds an OpenCL program, passes it pool memory, and launches it with the task's grid and block.
#include <cstdio>
#include <numeric>
#include <vector>

#include <executor/executor.hpp>

namespace gpu = executor::gpu;

constexpr const char* source = R"(
    __kernel void sum_blocks(__global const uint* numbers, __global uint* sums, __local uint* part) {
        const size_t item = get_local_id(0);
        part[item] = numbers[get_global_id(0)];
        for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (item < step) part[item] += part[item + step];
        }
        if (item == 0) sums[get_group_id(0)] = part[0];
    })";

int main() {
    auto& executor = executor::Executor::instance();
    const auto registered =
        executor.register_gpu_executor_ex("cl", {.backend = gpu::GpuBackend::OPENCL, .memory_pool_size = 1U << 20U});
    if (!registered) {
        std::printf("skipped: %s\n", registered.message.c_str());
        return registered.error_code == executor::ExecutorErrorCode::BackendUnavailable ? 0 : 1;
    }
    executor::IGpuExecutor& device = *executor.get_gpu_executor("cl");

    constexpr unsigned blocks = 32;
    constexpr unsigned block = 64;
    std::vector<unsigned> numbers(blocks * block);
    std::iota(numbers.begin(), numbers.end(), 1U);
    void* device_numbers = device.allocate_device_memory(numbers.size() * sizeof(unsigned));
    void* device_sums = device.allocate_device_memory(blocks * sizeof(unsigned));
    device.copy_to_device(device_numbers, numbers.data(), numbers.size() * sizeof(unsigned), true);

    const gpu::OpenClProgram program{device, source};
    const gpu::GpuTaskConfig task{
        .grid_size = {blocks, 1, 1}, .block_size = {block, 1, 1}, .shared_memory_bytes = block * sizeof(unsigned)};
    executor.submit_gpu("cl", program.kernel("sum_blocks", device_numbers, device_sums, gpu::LocalMemory{}), task)
        .get();

    std::vector<unsigned> sums(blocks);
    device.copy_to_host(sums.data(), device_sums, blocks * sizeof(unsigned));
    const unsigned total = std::accumulate(sums.begin(), sums.end(), 0U);
    std::printf("%s: 1 + 2 + ... + %zu = %u\n", device.get_device_info().name.c_str(), numbers.size(), total);
    return total == std::accumulate(numbers.begin(), numbers.end(), 0U) ? 0 : 1;
}
