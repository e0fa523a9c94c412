#include <deque>
#include <set>
#include <thread>

#include <executor/executor.hpp>

#include "gpu/executor/device_executor.hpp"
#include "tests/gpu/stages.hpp"

namespace executor::gpu {
namespace {

/// A stage that answers each word w with 3w + 1, and the slots that its samples go round.
class Tripler {
public:
    /// `skew` moves the inputs off their alignment.
    Tripler(Gpu& gpu, Dispatch dispatch, std::uint32_t words, std::uint32_t in_flight, std::size_t skew = 0)
        : words_{words}, skew_{skew} {
        static_cast<void>(gpu.map(memory_.bytes()));
        const auto record = [words](Recorder& r, auto, auto in, auto out) {
            r.launch(kernels::triple, {words}, in, out);
        };
        stage = must(load_stage<Block, Block>(
            gpu,
            {.ports = {{words * 4, PortShape::Role::input}, {words * 4, PortShape::Role::output}},
             .dispatch = dispatch,
             .in_flight = in_flight},
            record));
    }

    /// Keeps as many samples in flight as the stage takes. Returns how many came back stale or torn.
    std::uint32_t run(std::uint32_t samples) {
        std::uint32_t wrong = 0;
        for (std::uint32_t rung = 0, seen = 0; seen < samples; ++seen) {
            for (; rung < samples && rung - seen < stage->plan().in_flight; ++rung) ring(first_ + rung);
            wrong += await(first_ + seen) ? 0U : 1U;
        }
        first_ += samples;
        return wrong;
    }

    Stage* stage = nullptr;

private:
    static constexpr std::size_t slot_size = 2 * sizeof(Block);

    [[nodiscard]] std::array<std::byte*, 2> payloads(std::uint32_t sequence) const {
        std::byte* const slot = memory_.data() + sequence % 5 * slot_size;
        return {slot + skew_, slot + slot_size / 2};
    }

    void ring(std::uint32_t sequence) const {
        auto* const words = reinterpret_cast<std::uint32_t*>(payloads(sequence)[0]);
        for (std::uint32_t i = 0; i < words_; ++i) words[i] = sequence * 0x01010101U + i;
        static_cast<void>(stage->ring(payloads(sequence)));
    }

    [[nodiscard]] bool await(std::uint32_t sequence) const {
        must(stage->top_up());
        for (const Time give_up = monotonic_now() + 30s; !stage->done(sequence); std::this_thread::yield()) {
            must(stage->top_up());
            if (monotonic_now() > give_up) throw std::runtime_error{"the stage gave no answer"};
        }
        stage->collect(sequence, payloads(sequence));
        const auto* const words = reinterpret_cast<std::uint32_t*>(payloads(sequence)[1]);
        std::uint32_t difference = 0;
        for (std::uint32_t i = 0; i < words_; ++i) difference |= words[i] ^ ((sequence * 0x01010101U + i) * 3 + 1);
        return difference == 0;
    }

    Pages memory_{5 * slot_size};
    std::uint32_t words_;
    std::size_t skew_;
    std::uint32_t first_ = 1;
};

class StageLoad : public Stages {
protected:
    void TearDown() override { gpu_.reset(); }

    /// Loading would wait for the gates of those before, so none is topped up until it runs.
    Tripler& add(std::uint32_t words, std::uint32_t in_flight, std::size_t skew = 0) {
        return triplers_.emplace_back(*gpu_, dispatch_, words, in_flight, skew);
    }

    [[nodiscard]] bool waits_on_cuda() const { return backend_ == GpuBackend::CUDA && dispatch_ != Dispatch::launch; }

    std::deque<Tripler> triplers_;
};

TEST_P(StageLoad, CarriesCopiesOrSharesASampleOfAnySizeAndAlignment) {
    // At both sides of what fits into an answer, a doorbell, and the gate's copy.
    for (const std::uint32_t words : {1U, 2U, 112U, 113U, 442U, 443U, 1024U, 1025U})
        add(words, 1 + words % 4, words % 3 * 4);
    for (Tripler& tripler : triplers_) {
        EXPECT_EQ(tripler.run(300), 0U) << tripler.stage->plan().ports[0].size << " bytes";
        EXPECT_EQ(tripler.stage->staged(), 0U);
    }
}

TEST_P(StageLoad, GoesThroughStagingWhereMemoryCannotBeMapped) {
    gpu_.reset();
    open(true);
    Tripler& tripler = add(2048, 3);
    EXPECT_EQ(tripler.run(100), 0U);
    EXPECT_EQ(tripler.stage->staged(), 100U);
}

TEST_P(StageLoad, ReturnsNoStaleOrTornResultInAMillionSamples) {
    if (!waits_on_cuda()) GTEST_SKIP() << "a million samples are for a gate on CUDA";
    for (const std::uint32_t words : {100U, 1100U}) add(words, words == 100 ? 1 : 4);
    for (Tripler& tripler : triplers_) EXPECT_EQ(tripler.run(1'000'000), 0U);
}

#ifdef EXECUTOR_HAS_CUDA
std::shared_ptr<IGpuExecutor> executor_on(const std::shared_ptr<Gpu>& gpu, int streams) {
    ExecutorResult result;
    return DeviceExecutor::create({.name = "beside", .backend = GpuBackend::CUDA, .default_stream_count = streams},
                                  monitor::Supervision::shared(), result, gpu);
}

TEST_P(StageLoad, TwoStagesAndFortyBusyStreamsAllGetOn) {
    if (!waits_on_cuda()) GTEST_SKIP() << "a million samples are for a gate on CUDA";
    add(100, 2);
    add(1100, 2);
    const auto executor = executor_on(gpu_, 40);
    std::uint64_t rounds = 0;
    std::jthread busy{[&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); ++rounds) {
            std::vector<std::future<void>> jobs;
            for (int stream = 0; stream < 40; ++stream) {
                jobs.push_back(executor->submit_kernel(
                    [](void* on) { test::enqueue_busy_block(static_cast<CUstream_st*>(on)); }, {.stream_id = stream}));
            }
            for (auto& job : jobs) job.get();
        }
    }};
    auto other = std::async(std::launch::async, [&] { return triplers_[1].run(1'000'000); });
    EXPECT_EQ(triplers_[0].run(1'000'000), 0U);
    EXPECT_EQ(other.get(), 0U);
    busy.request_stop();
    busy.join();
    EXPECT_GT(rounds, 0U);
    RecordProperty("rounds", std::to_string(rounds));
}

TEST_P(StageLoad, KeepsJobsOutOfAStagesReservedSms) {
    if (!gpu_->traits().can_partition || dispatch_ == Dispatch::resident) GTEST_SKIP() << "this is for green contexts";
    EXPECT_THAT(gpu_->device().partition(std::array{1000U}).error().message, testing::HasSubstr("leaves none"));
    const std::vector<unsigned> sizes = must(gpu_->device().partition(std::array{10U}));
    using Marks = std::array<bool, 1024>;
    auto& marks = *new (memory_.data() + slot_size) std::array<Marks, 3>{};
    Stage& stage = *must(
        load_stage<Number, Number>(*gpu_, {.dispatch = dispatch_, .partition = 1}, [&](Recorder& r, auto, auto, auto) {
            r.native([&](CUstream_st* stream) { test::enqueue_marking_of_sms(stream, marks[0].data()); });
        }));
    EXPECT_EQ(stage.caveat(), "");
    marks = {};
    run<Number>(stage, Number{1});
    const auto executor = executor_on(gpu_, 1);
    executor
        ->submit_kernel([&](void* on) { test::enqueue_marking_of_sms(static_cast<CUstream_st*>(on), marks[1].data()); },
                        {})
        .get();
    executor->submit_kernel([&] { test::enqueue_marking_of_sms(nullptr, marks[2].data()); }, {}).get();

    EXPECT_GE(sizes[1], 10U);
    EXPECT_EQ(std::ranges::count(marks[0], true), sizes[1]);
    EXPECT_EQ(std::ranges::count(marks[1], true), sizes[0]);
    EXPECT_EQ(marks[1], marks[2]);
    for (std::size_t sm = 0; sm < marks[0].size(); ++sm) EXPECT_FALSE(marks[0][sm] && marks[1][sm]) << sm;
}
#endif

INSTANTIATE_TEST_SUITE_P(Backends, StageLoad, every_way(), name_of_way);

}  // namespace
}  // namespace executor::gpu
