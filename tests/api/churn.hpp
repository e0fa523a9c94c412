#pragma once

#include <cstdint>
#include <future>

#include <executor/gpu_executor.hpp>

#if defined(__CUDACC__) || defined(__HIP__)
#define EXECUTOR_TEST_ANYWHERE __host__ __device__
#else
#define EXECUTOR_TEST_ANYWHERE
#endif

namespace executor::test {

/// The kernel of the backend suite: each word goes through `rounds` steps of a hash. The two ends may be the same.
struct Churn {
    const std::uint32_t* from;
    std::uint32_t* to;
    std::uint32_t count;
    std::uint32_t rounds;

    [[nodiscard]] EXECUTOR_TEST_ANYWHERE std::uint32_t of(std::uint32_t value) const {
        for (std::uint32_t round = 0; round < rounds; ++round) value = (value ^ (value >> 7U)) * 5U + 1U;
        return value;
    }
};

void launch_on_cuda(void* stream, const Churn& churn);
void launch_on_hip(void* stream, const Churn& churn);
void launch_on_sycl(void* queue, const Churn& churn);

/// With a callable that takes the backend's own type of stream.
std::future<void> churn_on_hip(IGpuExecutor& gpu, const Churn& churn, const gpu::GpuTaskConfig& config);
std::future<void> churn_on_sycl(IGpuExecutor& gpu, const Churn& churn, const gpu::GpuTaskConfig& config);

}  // namespace executor::test
