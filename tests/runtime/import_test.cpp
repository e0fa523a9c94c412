#include <mutex>

#include <executor/executor.hpp>

#include "gpu/backends.hpp"
#include "tests/gpu/unmapping_device.hpp"
#include "tests/runtime/testbed.hpp"
#include "tests/testbed/tasks.hpp"

namespace executor::runtime {
namespace {

using testing::HasSubstr;

/// Another process writes 'outside', a Block in which every word is the sample's number. A stage adds the words up.
class ImportsLive : public TestbedLive {
protected:
    ImportsLive() {
        command_at({0s, 60s});
        testbed::Note::on_result = [this](const Input<Number>& sum) {
            std::this_thread::sleep_for(reader_pause_);
            const std::lock_guard lock{mutex_};
            sums_.push_back(sum.valid() ? sum->value : 0);
        };
    }
    ~ImportsLive() override { testbed::Note::on_result = nullptr; }

    void produce(std::uint64_t hash = Block_layout_hash, std::size_t size = sizeof(Block), int period_us = 2000) {
        std::vector<std::string> command = launcher_;
        command.insert(command.end(), {test::build_folder() / "bin/executor-bench-source", "stranger", "outside",
                                       std::to_string(size), "1", std::to_string(hash), std::to_string(period_us)});
        producer_.emplace(command);
    }

    /// Each step is called until it holds. The system stops after the last.
    Stats run_through(const std::vector<std::function<bool()>>& steps) {
        sums_.clear();
        const auto system = must(System::create(
            options_, [this](const std::string& line) { notes_ += line + "\n"; }, environment_));
        auto step = steps.begin();
        auto outcome = system->run([&] {
            const std::lock_guard lock{mutex_};
            while (step != steps.end() && (*step)()) ++step;
            return step == steps.end();
        });
        producer_.reset();
        EXPECT_EQ(step, steps.end()) << notes_;
        EXPECT_THAT(outcome.errors, testing::IsEmpty());
        return std::move(outcome.stats);
    }

    template <class... Arguments>
    std::function<bool()> start_producer(Arguments... arguments) {
        return [=, this] {
            produce(arguments...);
            return true;
        };
    }

    std::function<bool()> more_results(std::size_t count) {
        return [this, count, until = std::size_t{0}]() mutable {
            const auto valid = sums_.size() - static_cast<std::size_t>(std::ranges::count(sums_, 0U));
            if (until == 0) until = valid + count;
            return valid >= until;
        };
    }

    /// Every sum is that of one whole sample, and every sample that was published is a result or a counted loss.
    void expect_whole_and_counted(const Stats& stats) {
        std::erase(sums_, 0U);
        ASSERT_THAT(sums_, testing::Not(testing::IsEmpty()));
        for (const std::uint32_t sum : sums_) ASSERT_EQ(sum % 4096, 0U);
        EXPECT_EQ(std::ranges::adjacent_find(sums_, std::greater_equal{}), sums_.end());
        const ImportStats imported = named(stats.topics, "outside").imported.value();
        const TaskStats& weigh = named(stats.tasks, "weigh");
        EXPECT_EQ(imported.received + imported.timeouts, weigh.runs + weigh.skipped + weigh.dropped);
        EXPECT_GE(imported.received + imported.lost, (sums_.back() - sums_.front()) / 4096 + 1);
        EXPECT_EQ(imported.future_stamps, 0U);
        EXPECT_EQ(named(stats.chains, "outside").latency.count, sums_.size());
        EXPECT_GE(named(stats.chains, "outside").dropped, imported.lost + imported.refused);
    }

    std::vector<std::string> launcher_;
    Duration reader_pause_{};
    std::mutex mutex_;
    std::vector<std::uint32_t> sums_;
    System::Environment environment_;
    std::string notes_;
    std::optional<test::Process> producer_;
};

TEST_F(ImportsLive, FeedAStageInPlaceWaitingOrPollingOnEveryBackend) {
    for (const auto backend : {gpu::GpuBackend::HOST, gpu::GpuBackend::OPENCL, gpu::GpuBackend::CUDA}) {
        for (const bool polls : {false, true}) {
            if (!gpu::count_devices(backend) || (polls && backend == gpu::GpuBackend::OPENCL)) continue;
            options_.backend = backend;
            options_.polls[0] = polls;
            const Stats stats = run_through({start_producer(), more_results(100)});
            expect_whole_and_counted(stats);
            EXPECT_EQ(named(stats.tasks, "weigh").stage.value().staged, 0U);
        }
    }
}

TEST_F(ImportsLive, TakeSamplesWithNoHeaderAndCountWhatAFloodLoses) {
    reader_pause_ = 1ms;  // or a producer that shares the reader's core could never get ahead of it
    const auto has_gap = [this] {
        const auto skips = [](std::uint32_t sum, std::uint32_t next) { return sum != 0 && next > sum + 4096; };
        return std::ranges::adjacent_find(sums_, skips) != sums_.end();
    };
    const Stats stats = run_through({start_producer(0U, sizeof(Block), 0), more_results(200), has_gap});
    expect_whole_and_counted(stats);
    EXPECT_GT(named(stats.topics, "outside").imported.value().lost + named(stats.tasks, "weigh").dropped, 0U);
}

TEST_F(ImportsLive, GoThroughStagingAndSaySoWhereMemoryCannotBeMapped) {
    environment_.open_device = test::UnmappingDevice::open;
    const Stats stats = run_through({start_producer(), more_results(20)});
    expect_whole_and_counted(stats);
    EXPECT_THAT(notes_, HasSubstr("pinned staging"));
    EXPECT_EQ(named(stats.tasks, "weigh").stage.value().staged, named(stats.tasks, "weigh").runs);
}

TEST_F(ImportsLive, CountAndTellOfATimeStampFromTheFuture) {
    // In a time namespace, its monotonic clock is an hour ahead.
    SKIP_IF(test::run({"unshare", "--time", "true"}).status == 0 ? "" : "this user cannot make a time namespace");
    launcher_ = {"unshare", "--time", "--monotonic", "3600", "--kill-child"};
    const Stats stats = run_through({start_producer(), more_results(20)});
    const ImportStats imported = named(stats.topics, "outside").imported.value();
    EXPECT_EQ(imported.future_stamps, imported.received);
    EXPECT_THAT(notes_, HasSubstr("stamped in the future"));
}

TEST_F(ImportsLive, AreRefusedWithoutARouDiIfTheSystemOnlyJoins) {
    options_.config.only_joins_roudi = true;
    EXPECT_THAT(System::create(options_, [](const std::string&) {}).error().message, HasSubstr("'roudi: join'"));
}

TEST_F(ImportsLive, GetNoUnifiedMemoryBesideAGateOnADeviceLikeOrin) {
    environment_.open_device = test::UnmappingDevice::open_like_orin;
    run_through({[] {
        IGpuExecutor& gpu = *Executor::instance().get_gpu_executor("main");
        EXPECT_EQ(gpu.allocate_unified_memory(64), nullptr);
        EXPECT_THAT(gpu.get_status().last_error_message, HasSubstr("while a stage waits"));
        return true;
    }});
    EXPECT_THAT(notes_, HasSubstr("starve a display"));
}

TEST_F(ImportsLive, RefuseASampleOfAnotherSizeOrType) {
    for (const auto& [hash, size, why] : {std::tuple{Block_layout_hash, sizeof(Block) - 8, "its size is not 16384"},
                                          std::tuple{Number_layout_hash, sizeof(Block), "another type"}}) {
        const Stats stats = run_through(
            {start_producer(hash, size), [&, text = why] { return notes_.find(text) != std::string::npos; }});
        EXPECT_GT(named(stats.topics, "outside").imported.value().refused, 0U);
        EXPECT_EQ(named(stats.tasks, "weigh").runs, 0U);
    }
}

TEST_F(ImportsLive, TurnInvalidWhenTheProducerIsKilledAndRecoverWithTheNext) {
    for (const auto backend : {gpu::GpuBackend::HOST, gpu::GpuBackend::CUDA}) {
        if (!gpu::count_devices(backend)) continue;
        options_.backend = backend;
        // Between two samples: one that dies inside iceoryx's lock would block its successor for good.
        const auto kill = [&] {
            producer_.reset();
            return true;
        };
        const auto launch = start_producer(Block_layout_hash, sizeof(Block), 30'000);
        const Stats stats =
            run_through({launch, more_results(5), kill, [&] { return sums_.back() == 0; }, launch, more_results(5)});
        EXPECT_GE(named(stats.topics, "outside").imported.value().timeouts, 1U);
        EXPECT_GT(named(stats.channels[0].outputs, "Heartbeat").sent, 2U);
    }
}

}  // namespace
}  // namespace executor::runtime
