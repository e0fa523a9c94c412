#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include <executor/runtime/detail/config.hpp>

#include "gpu/gpu.hpp"
#include "src/core/backend_names.hpp"
#include "testbed_kernels.h"
#include "tests/gpu/native_work.hpp"
#include "tests/support/process.hpp"

namespace executor::gpu {
namespace {

using namespace std::chrono_literals;
using test::eventually;
using test::must;
using testing::HasSubstr;

/// Every backend, launched and armed, with this thread as both the trigger and the GPU's thread.
class Stages : public testing::TestWithParam<std::tuple<GpuBackend, bool>> {
protected:
    void SetUp() override {
        auto opened = Gpu::open(
            backend_, {.pool_size = 1U << 20U, .opencl_source = runtime::detail::generated_system.opencl_source});
        if (!opened) GTEST_SKIP() << opened.error().message;
        gpu_ = std::move(*opened);
        must(gpu_->map(memory_.bytes()));
    }

    /// `record` takes the recorder, a buffer of one number, the input and the output.
    template <class In, class Out, class Record>
    Result<Stage*> load(Record record) {
        struct Code final : detail::IStageCode {
            Code(gpu::Setup& setup, Record function) : buffer{setup.scratch<std::uint32_t>(1)}, body{function} {}
            void record(Recorder& recorder) override {
                body(recorder, buffer, detail::Access::port<const In>(0), detail::Access::port<Out>(1));
            }
            Buffer<std::uint32_t> buffer;
            Record body;
        };
        auto stage = gpu_->add_stage({.name = "test",
                                      .ports = {{sizeof(In), true}, {sizeof(Out), false}},
                                      .armed = std::get<bool>(GetParam()),
                                      .on_completion = &nobody_},
                                     [&](gpu::Setup& setup) { return std::make_unique<Code>(setup, record); });
        if (stage) must((*stage)->top_up());
        return stage;
    }

    Stage& load_square() {
        return *must(load<Number, Square>(
            [](Recorder& r, auto total, auto in, auto out) { r.launch(kernels::square_it, {}, in, total, out); }));
    }

    /// The samples go round a few slots, as a topic's do.
    template <class Out, class In>
    const Out& ring(Stage& stage, const In& input) {
        std::byte* slot = memory_.data() + (rounds_++ % 3) * slot_size;
        const Out* output = new (slot + slot_size / 2) Out{};
        const std::array<const std::byte*, 2> payloads{reinterpret_cast<std::byte*>(new (slot) In{input}),
                                                       slot + slot_size / 2};
        awaited_ = stage.ring(payloads);
        return *output;
    }

    template <class Out, class In>
    Out run(Stage& stage, const In& input) {
        const Out& output = ring<Out>(stage, input);
        EXPECT_TRUE(eventually([&] { return stage.top_up() && stage.done(); }));
        must(stage.top_up());
        return output;
    }

    static constexpr std::size_t slot_size = 2 * sizeof(Block);
    GpuBackend backend_ = std::get<GpuBackend>(GetParam());
    Pages memory_{3 * slot_size};
    WakerRelay nobody_;
    std::unique_ptr<Gpu> gpu_;
    std::size_t rounds_ = 0;
    bool awaited_ = false;
};

TEST_P(Stages, AnswerEachSampleOnceAndKeepTheirState) {
    Stage& stage = load_square();
    // Enough for the doorbell's sequence number to wrap several times.
    for (std::uint32_t value = 1; value <= 2000; ++value) {
        const auto result = run<Square>(stage, Number{value});
        ASSERT_EQ(result.of.value, value);
        ASSERT_EQ(result.square, value * value);
        ASSERT_EQ(result.total, value * (value + 1) / 2);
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
    Stage& stage = load_square();
    if (!stage.is_armed()) GTEST_SKIP() << "a launched stage has no waiting gate";
    ASSERT_EQ(run<Square>(stage, Number{5}).total, 5U);

    std::uint32_t total = 5;
    for (Duration pause = Duration{gate_timeout_ns} * 3; awaited_ && pause < 20s; pause *= 2) {
        std::this_thread::sleep_for(pause);
        EXPECT_EQ(run<Square>(stage, Number{7}).total, total += 7);
    }
    EXPECT_FALSE(awaited_);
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
    if (backend_ != GpuBackend::CUDA) GTEST_SKIP() << "this is for CUDA";
    gpu_.reset();
    // In a process of its own, since the error outlasts the test.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto provoke = [&] {
        SetUp();
        Stage& stage = *must(load<Number, Number>(record_increment));
        ring<Number>(stage, Number{666});
        const bool reported = eventually([&] { return !stage.top_up() || !stage.check(); }) && !stage.done();
        gpu_.reset();
        ::_exit(reported ? 0 : 1);
    };
    EXPECT_EXIT(provoke(), testing::ExitedWithCode(0), "");
}

TEST_P(Stages, RunOrdinaryCudaInPlace) {
    if (backend_ != GpuBackend::CUDA) GTEST_SKIP() << "this is for CUDA";
    Stage& stage = *must(load<Number, Number>(record_increment));
    for (std::uint32_t value = 0; value < 100; ++value) EXPECT_EQ(run<Number>(stage, Number{value}).value, value + 1);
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

INSTANTIATE_TEST_SUITE_P(Backends, Stages,
                         testing::Combine(testing::Values(GpuBackend::HOST, GpuBackend::OPENCL, GpuBackend::CUDA),
                                          testing::Bool()),
                         [](const auto& row) {
                             return std::string{name_of(std::get<GpuBackend>(row.param))} +
                                    (std::get<bool>(row.param) ? "_armed" : "_launch");
                         });

}  // namespace
}  // namespace executor::gpu
