#include <unistd.h>

#include <cmath>
#include <numeric>
#include <thread>

#include "tests/gpu/stages.hpp"

namespace executor::gpu {
namespace {

using testing::HasSubstr;

void record_square(Recorder& r, Buffer<std::uint32_t> total, Port<const Number> in, Port<Square> out) {
    r.launch(kernels::square_it, {}, in, total, out);
}

TEST_P(Stages, AnswerEachSampleOnceAndKeepTheirState) {
    Stage& stage = *must(load<Number, Square>(record_square));
    // Enough for the doorbell's sequence number to wrap several times.
    for (std::uint32_t value = 1; value <= 2000; ++value) {
        const auto result = run<Square>(stage, Number{value});
        ASSERT_EQ(result.of.value, value);
        ASSERT_EQ(result.square, value * value);
        ASSERT_EQ(result.total, value * (value + 1) / 2);
    }
}

TEST_P(Stages, RoundADivisionAndASquareRootAsTheCpuDoes) {
    Stage& stage = *must(load<Number, Number>(
        [](Recorder& r, auto /*buffer*/, auto in, auto out) { r.launch(kernels::divide_root, {}, in, out); }));
    SKIP_IF(stage.caveat());
    for (std::uint32_t value = 1; value <= 300; ++value) {
        const auto wide = static_cast<float>(value);
        ASSERT_EQ(run<Number>(stage, Number{value}).value,
                  static_cast<std::uint32_t>(std::sqrt(wide) / (wide + 3) * 0x1p32F));
    }
}

TEST_P(Stages, ReadALargeSampleWithEveryItemOfAnUnevenLaunch) {
    Stage& stage = *must(load<Block, Number>([](Recorder& r, auto sum, auto in, auto out) {
        r.launch(kernels::sum_words, {2001, 1, 2}, in, sum, 3, 0.25);
        r.launch(kernels::take_sum, {}, sum, out);
    }));
    for (std::uint32_t round = 0; round < 10; ++round) {
        Block block{};
        std::iota(std::begin(block.words[0]), std::end(block.words[0]), round);
        std::ranges::fill(block.words[1], 1);
        EXPECT_EQ(run<Number>(stage, block).value, 3 * (2000 * 2001 / 2 + 2001 * round + 2001));
    }
}

TEST_P(Stages, ServeATriggerThatFindsTheGatesTimedOutAndLeaveTheStateAlone) {
    Stage& stage = *must(load<Number, Square>(record_square));
    if (stage.dispatch() == Dispatch::launch) GTEST_SKIP() << "a launched stage has no waiting gate";
    ASSERT_EQ(run<Square>(stage, Number{5}).total, 5U);

    std::uint32_t total = 5;
    for (Duration pause = Duration{detail::gate_timeout_ns} * 3; ticket_.awaited && pause < 20s; pause *= 2) {
        std::this_thread::sleep_for(pause);
        EXPECT_EQ(run<Square>(stage, Number{7}).total, total += 7);
    }
    EXPECT_FALSE(ticket_.awaited);
}

TEST_P(Stages, RunNativeWorkOnItsOwnBackendOnly) {
    const auto stage = load<Number, Number>([](Recorder& r, auto, auto in, auto out) {
        r.native([in = r.current(in), out = r.current(out)] { (*out)->value = (*in)->value + 1; });
    });
    if (backend_ == GpuBackend::HOST) {
        EXPECT_EQ(run<Number>(*must(stage), Number{41}).value, 42U);
    } else {
        EXPECT_THAT(stage.error().message, HasSubstr("native work for host"));
    }
}

#ifdef EXECUTOR_HAS_CUDA
void record_increment(Recorder& r, Buffer<std::uint32_t> /*unused*/, Port<const Number> in, Port<Number> out) {
    r.native([from = r.current(in), to = r.current(out)](CUstream_st* stream) {
        test::enqueue_increment(stream, from, to, {.illegal_address = 666});
    });
}

TEST_P(Stages, ReportAnIllegalAddressAndStillStop) {
    if (backend_ != GpuBackend::CUDA || dispatch_ == Dispatch::resident) GTEST_SKIP() << "this is for native CUDA";
    gpu_.reset();
    // In a process of its own, since the error outlasts the test.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto provoke = [&] {
        SetUp();
        Stage& stage = *must(load<Number, Number>(record_increment));
        ring(stage, Number{666});
        const bool reported =
            eventually([&] { return !stage.top_up() || !stage.check(); }) && !stage.done(ticket_.sequence);
        gpu_.reset();
        ::_exit(reported ? 0 : 1);
    };
    EXPECT_EXIT(provoke(), testing::ExitedWithCode(0), "");
}

TEST_P(Stages, RunOrdinaryCudaInPlace) {
    if (backend_ != GpuBackend::CUDA) GTEST_SKIP() << "this is for CUDA";
    const auto stage = load<Number, Number>(record_increment);
    if (dispatch_ == Dispatch::resident) {
        EXPECT_THAT(stage.error().report(), HasSubstr("use `dispatch: armed`"));
        return;
    }
    for (std::uint32_t value = 0; value < 100; ++value) EXPECT_EQ(run<Number>(**stage, Number{value}).value, value + 1);
}

TEST_P(Stages, LeaveTheStateOfNativeWorkAloneWhileLoadingAndWhenAGateTimesOut) {
    if (backend_ != GpuBackend::CUDA || dispatch_ == Dispatch::resident) GTEST_SKIP() << "this is for native CUDA";
    Stage& stage = *must(load<Number, Number>([](Recorder& r, auto runs, auto, auto out) {
        r.native([runs](CUstream_st* stream) { test::enqueue_count(stream, runs.data()); });
        r.launch(kernels::take_sum, {}, runs, out);
    }));
    EXPECT_EQ(stage.caveat(), "");
    EXPECT_EQ(run<Number>(stage, Number{}).value, 1U);
    std::this_thread::sleep_for(Duration{detail::gate_timeout_ns} * 3);
    EXPECT_EQ(run<Number>(stage, Number{}).value, 1U);
}
#endif

TEST_P(Stages, RefuseAnEmptyLaunchAndMoreMemoryThanThePoolHas) {
    const auto empty =
        load<Number, Number>([](Recorder& r, auto sum, auto, auto out) { r.launch(kernels::take_sum, {0}, sum, out); });
    EXPECT_THAT(empty.error().message, HasSubstr("for 0 x 1 x 1 items"));

    const auto greedy = [](gpu::Setup& setup) {
        static_cast<void>(setup.scratch<double>(SIZE_MAX / 4));
        return nullptr;
    };
    EXPECT_THAT([&] { static_cast<void>(gpu_->add_stage({}, greedy)); },
                testing::ThrowsMessage<std::length_error>(HasSubstr("raise this GPU's memory_pool")));
}

INSTANTIATE_TEST_SUITE_P(Backends, Stages, every_way(), name_of_way);

}  // namespace
}  // namespace executor::gpu
