#pragma once

#include <cstdint>
#include <numeric>
#include <optional>
#include <span>

#include "src/support/backend_names.hpp"
#include "tests/api/api.hpp"
#include "tests/api/churn.hpp"
#include "tests/api/cuda_kernels.hpp"

namespace executor::test {

using gpu::GpuBackend;
using Words = std::vector<std::uint32_t>;

inline constexpr const char* churn_source = R"(
    __kernel void churn(__global const uint* from, __global uint* to, uint rounds) {
        uint value = from[get_global_id(0)];
        for (uint round = 0; round < rounds; ++round) value = (value ^ (value >> 7)) * 5 + 1;
        to[get_global_id(0)] = value;
    })";

/// One suite for every backend.
class GpuTest : public testing::TestWithParam<GpuBackend> {
protected:
    static constexpr std::size_t pool_size = 1U << 20U;
    static constexpr std::uint32_t long_run = 5'000'000;  ///< rounds that take milliseconds on any device

    void SetUp() override {
        executor_.set_failure_callback(failures_.callback());
        const ExecutorResult result = executor_.register_gpu_executor_ex("gpu", config());
        if (result.error_code == Code::BackendUnavailable) GTEST_SKIP() << result.message;
        ASSERT_TRUE(result) << result.message;
        gpu_ = executor_.get_gpu_executor("gpu");
    }

    static gpu::GpuExecutorConfig config() {
        return {.backend = GetParam(), .memory_pool_size = pool_size, .default_stream_count = 2};
    }

    IGpuExecutor& another(const gpu::GpuExecutorConfig& config) {
        const std::string name = "other" + std::to_string(executor_.get_gpu_executor_names().size());
        const ExecutorResult result = executor_.register_gpu_executor_ex(name, config);
        if (!result) throw std::runtime_error{result.message};
        return *executor_.get_gpu_executor(name);
    }

    static void churn_in_place(std::span<std::uint32_t> words, std::uint32_t rounds) {
        for (std::uint32_t& value : words) value = Churn{nullptr, nullptr, 0, rounds}.of(value);
    }

    static Words churned(Words words, std::uint32_t rounds) {
        churn_in_place(words, rounds);
        return words;
    }

    /// Does churn_in_place() on the device.
    std::future<void> churn(std::uint32_t* data, std::uint32_t count, std::uint32_t rounds,
                            gpu::GpuTaskConfig task = {}) {
#ifdef EXECUTOR_HAS_CUDA
        if (GetParam() == GpuBackend::CUDA) return churn_on_cuda(*gpu_, data, count, rounds, task);
#endif
        if (GetParam() == GpuBackend::HOST)
            return gpu_->submit_kernel([=] { churn_in_place({data, count}, rounds); }, task);
#ifdef EXECUTOR_HAS_HIP
        if (GetParam() == GpuBackend::HIP) return churn_on_hip(*gpu_, {data, data, count, rounds}, task);
#endif
#ifdef EXECUTOR_HAS_SYCL
        if (GetParam() == GpuBackend::SYCL) return churn_on_sycl(*gpu_, {data, data, count, rounds}, task);
#endif
        std::call_once(built_, [this] { program_.emplace(*gpu_, churn_source); });
        task.grid_size[0] = count;
        return gpu_->submit_kernel(program_->kernel("churn", data, data, rounds), task);
    }

    static Words counting(std::size_t count) {
        Words words(count);
        std::iota(words.begin(), words.end(), 1U);
        return words;
    }

    static std::uint32_t* upload(IGpuExecutor& gpu, const Words& words) {
        auto* data = static_cast<std::uint32_t*>(gpu.allocate_device_memory(words.size() * 4));
        EXPECT_TRUE(gpu.copy_to_device(data, words.data(), words.size() * 4));
        return data;
    }

    static Words download(IGpuExecutor& gpu, const std::uint32_t* data, std::size_t count, int stream = 0) {
        Words words(count);
        EXPECT_TRUE(gpu.copy_to_host(words.data(), data, count * 4, false, stream));
        return words;
    }

    [[nodiscard]] auto last_error_has(const std::string& text) const {
        const std::string error = gpu_->get_status().last_error_message;
        return error.find(text) != std::string::npos ? testing::AssertionSuccess()
                                                     : testing::AssertionFailure() << error;
    }

    Failures failures_;
    Journal<int> order_;
    Executor executor_;
    IGpuExecutor* gpu_ = nullptr;
    std::once_flag built_;
    std::optional<gpu::OpenClProgram> program_;
    Gate gate_;
};

inline std::string backend_of(const testing::TestParamInfo<GpuBackend>& row) { return std::string{name_of(row.param)}; }

inline const auto every_backend = testing::Values(
#ifdef EXECUTOR_HAS_HIP
    GpuBackend::HIP,
#endif
#ifdef EXECUTOR_HAS_SYCL
    GpuBackend::SYCL,
#endif
    GpuBackend::HOST, GpuBackend::OPENCL, GpuBackend::CUDA);

}  // namespace executor::test
