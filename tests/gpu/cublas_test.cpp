#include <cublas_v2.h>
#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "gpu/gpu.hpp"
#include "tests/support/process.hpp"

namespace executor::gpu {
namespace {

using test::must;

constexpr int width = 64;
using Row = std::array<float, width>;

/// As with TensorRT: a library with a handle, a workspace and tensors at fixed addresses. Its output i is the sum of
/// the inputs up to i.
class RunningSums final : public detail::IStageCode {
public:
    explicit RunningSums(Setup& setup) : workspace_{setup.scratch<std::byte>(1U << 20U)} {
        std::array<Row, width> triangle{};
        for (int column = 0; Row & numbers : triangle) std::fill(numbers.begin() + column++, numbers.end(), 1.0F);
        matrix_ = setup.constant(triangle);
        EXPECT_EQ(cublasCreate(&handle_), CUBLAS_STATUS_SUCCESS);
    }
    ~RunningSums() override { cublasDestroy(handle_); }

    void record(Recorder& recorder) override {
        const auto x = recorder.fixed(detail::Access::port<const Row>(0));
        const auto y = recorder.fixed(detail::Access::port<Row>(1));
        const auto multiply = [this, x, y](cudaStream_t stream) {
            const float one = 1;
            const float zero = 0;
            cublasSetStream(handle_, stream);
            cublasSetWorkspace(handle_, workspace_.data(), workspace_.size());
            EXPECT_EQ(
                cublasSgemv(handle_, CUBLAS_OP_N, width, width, &one, reinterpret_cast<const float*>(matrix_.data()),
                            width, reinterpret_cast<const float*>(x.data()), 1, &zero,
                            reinterpret_cast<float*>(y.data()), 1),
                CUBLAS_STATUS_SUCCESS);
        };
        recorder.native(multiply, Native::stateless);
    }

private:
    Buffer<std::byte> workspace_;
    Buffer<const Row> matrix_;
    cublasHandle_t handle_ = nullptr;
};

TEST(Cublas, CanBeArmed) {
    auto gpu = Gpu::open(GpuBackend::CUDA, {.pool_size = 4U << 20U});
    if (!gpu) GTEST_SKIP() << gpu.error().message;
    Stage& stage = *must(
        (*gpu)->add_stage({.ports = {{sizeof(Row), PortShape::Role::input}, {sizeof(Row), PortShape::Role::output}},
                           .dispatch = Dispatch::armed},
                          [](gpu::Setup& setup) { return std::make_unique<RunningSums>(setup); }));
    EXPECT_EQ(stage.caveat(), "");
    for (int sample = 0; sample < 20; ++sample) {
        if (sample == 10) std::this_thread::sleep_for(detail::gate_timeout * 3);
        must(stage.top_up());
        Row x{};
        Row y{};
        std::iota(x.begin(), x.end(), static_cast<float>(sample));
        const std::array payloads{reinterpret_cast<std::byte*>(x.data()), reinterpret_cast<std::byte*>(y.data())};
        const Stage::Ticket ticket = stage.ring(payloads);
        EXPECT_TRUE(ticket.awaited);
        ASSERT_TRUE(test::eventually([&] { return stage.top_up() && stage.done(ticket.sequence); }));
        stage.collect(ticket.sequence, payloads);
        std::partial_sum(x.begin(), x.end(), x.begin());
        EXPECT_EQ(y, x);
    }
}

}  // namespace
}  // namespace executor::gpu
