#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "gpu/backends.hpp"
#include "tests/runtime/testbed.hpp"
#include "tests/testbed/tasks.hpp"

namespace executor::runtime {
namespace {

using gpu::Dispatch;
using testing::Contains;
using testing::HasSubstr;

constexpr std::uint32_t substitute = 9999;

/// The stage 'guard' adds one to each command, and its fallback adds 1000.
class StageFaultsLive : public TestbedLive {
protected:
    StageFaultsLive() {
        config_.tasks = tasks_;
        // The tests choose how many samples are in flight.
        for (auto& topic : topics_) topic.slots += ipc::detail::slots_for_stage(gpu::detail::max_in_flight);
        config_.topics = topics_;
        config_.chunk_pools = pools_;
        for (auto& pool : pools_) pool.count *= 2;
        guard_.fallback_thread = {"fallback-guard", guard_.host_thread.priority};
        testbed::Guard::overwritten = 0;
    }
    ~StageFaultsLive() override {
        testbed::Guard::before_run = nullptr;
        testbed::Guard::cuda_faults = {};
    }

    std::unique_ptr<System> create(Duration deadline, Duration fallback_budget = {},
                                   Dispatch dispatch = Dispatch::armed) {
        guard_.deadline = deadline;
        guard_.fallback_budget = fallback_budget;
        guard_.dispatch = dispatch;
        Options options{config_};
        options.replay = options_.replay;
        options.record_sent = options_.record_sent;
        options.speed = 1;
        options.time_scale = options_.time_scale;
        options.best_effort = true;
        options.backend = options_.backend;
        must(options.set_parameter("capture.probe=true"));
        testbed::Guard::instances = 0;
        return must(System::create(options, [this](const std::string& line) { notes_ += line + "\n"; }));
    }

    /// Each frame is the answer to a later command than the one before, and every sample is counted.
    void expect_one_result_each(const Stats& stats, std::uint64_t commands) {
        const TaskStats& guard = named(stats.tasks, "guard");
        EXPECT_EQ(guard.runs + guard.skipped + guard.dropped, commands);
        const TaskStats& announce = named(stats.tasks, "announce");
        EXPECT_EQ(announce.runs + announce.dropped, guard.runs + guard.skipped);
        EXPECT_EQ(named(stats.tasks, "echo").runs, commands);
        EXPECT_EQ(testbed::Guard::overwritten, 0) << "a slot was used again while a device had it";

        std::uint32_t last = 0;
        for (const std::uint32_t value : values<Guarded>()) {
            if (value == substitute) continue;
            const std::uint32_t command = value > 1000 ? value - 1000 : value - 1;
            EXPECT_GT(command, std::exchange(last, command));
            EXPECT_LE(command, commands) << "a result is not that of any sample";
        }
    }

    std::vector<detail::TaskConfig> tasks_{detail::generated_system.tasks.begin(),
                                           detail::generated_system.tasks.end()};
    detail::TaskConfig& guard_ = *std::ranges::find(tasks_, "guard", &detail::TaskConfig::name);
    std::vector<ipc::detail::TopicConfig> topics_{detail::generated_system.topics.begin(),
                                                  detail::generated_system.topics.end()};
    std::vector<ipc::detail::ChunkPoolConfig> pools_{detail::generated_system.chunk_pools.begin(),
                                                     detail::generated_system.chunk_pools.end()};
    detail::SystemConfig config_ = detail::generated_system;
    std::string notes_;
};

TEST_F(StageFaultsLive, AHungStageGivesInvalidSamplesAndItsLateResultIsDiscarded) {
    for (const Dispatch dispatch : {Dispatch::armed, Dispatch::launch}) {
        command_every(50ms, 40);
        std::atomic<bool> hangs{true};
        testbed::Guard::before_run = [&](std::uint32_t value, bool /*is_fallback*/) {
            while (value == 3 && hangs) std::this_thread::sleep_for(1ms);
        };
        notes_.clear();
        const auto system = create(40ms, {}, dispatch);

        const auto outcome = system->run([&] {
            hangs = notes_.find("no answer from its device") == std::string::npos;
            return false;
        });
        hangs = false;

        EXPECT_THAT(outcome.errors, testing::IsEmpty());
        EXPECT_THAT(notes_, HasSubstr("answers again"));
        expect_one_result_each(outcome.stats, 40);
        EXPECT_GE(named(outcome.stats.tasks, "guard").deadline_misses, 15U);
        EXPECT_THAT(values<Guarded>(), testing::AllOf(testing::Not(Contains(4)),
                                                      Contains(testing::AllOf(testing::Gt(30), testing::Lt(50)))));
    }
}

TEST_F(StageFaultsLive, ReturnsToTheGpuAfterOneStallThoughTheFallbackCannotKeepUp) {
    command_every(40ms, 40);
    testbed::Guard::before_run = [](std::uint32_t value, bool is_fallback) {
        if (is_fallback || value == 3) std::this_thread::sleep_for(is_fallback ? 150ms : 120ms);
    };

    const auto outcome = create(300ms, 200ms)->run([] { return false; });

    expect_one_result_each(outcome.stats, 40);
    EXPECT_THAT(values<Guarded>(), Contains(testing::AllOf(testing::Gt(20), testing::Lt(38))));
}

TEST_F(StageFaultsLive, TheFallbackStandsInForALostDevice) {
    command_every(30ms, 20);
    testbed::Guard::before_run = [](std::uint32_t value, bool is_fallback) {
        if (value == 3 && !is_fallback) throw std::runtime_error{"gone"};
    };

    const auto outcome = create(10s, 5s)->run([] { return false; });

    ASSERT_EQ(outcome.errors.size(), 1U);
    EXPECT_THAT(outcome.errors[0].report(), testing::AllOf(HasSubstr("gone"), HasSubstr("only a restart")));
    expect_one_result_each(outcome.stats, 20);
    EXPECT_THAT(values<Guarded>(), testing::IsSupersetOf({1003, 1020}));
    EXPECT_EQ(named(outcome.stats.tasks, "guard").stage.value().abandoned, 1U);
    EXPECT_EQ(named(outcome.stats.tasks, "guard").deadline_misses, 0U);
}

TEST_F(StageFaultsLive, ReportsADeviceThatIsLostWhileTheSystemStops) {
    command_at({0ms});
    testbed::Guard::before_run = [](std::uint32_t /*value*/, bool /*is_fallback*/) {
        std::this_thread::sleep_for(600ms);
        throw std::runtime_error{"gone"};
    };

    const auto outcome = create(20ms)->run([] { return false; });

    ASSERT_EQ(outcome.errors.size(), 1U);
    EXPECT_THAT(outcome.errors[0].message, HasSubstr("gone"));
}

TEST_F(StageFaultsLive, ALostDeviceWithNoFallbackGivesTheSubstitute) {
    command_every(30ms, 10);
    testbed::Guard::before_run = [](std::uint32_t value, bool /*is_fallback*/) {
        if (value == 3) throw std::runtime_error{"gone"};
    };
    const auto outcome = create({})->run([] { return false; });
    expect_one_result_each(outcome.stats, 10);
    EXPECT_EQ(named(outcome.stats.tasks, "guard").failures, 1U);
    EXPECT_THAT(values<Guarded>(), testing::Each(testing::AnyOf(2, 3, substitute)));
}

TEST_F(StageFaultsLive, ExactlyOneResultWinsWhereverCompletionFalls) {
    const KeptInProcess tables{config_};  // where a slot that is let go is the next to be written
    // From well inside the budget to past the deadline, on the device and on the fallback.
    const auto sees_every_outcome = [&](Duration deadline, bool has_fallback, Dispatch dispatch) {
        testbed::Guard::before_run = [=](std::uint32_t value, bool is_fallback) {
            std::this_thread::sleep_for(value * (is_fallback ? 37 : 13) % 64 * deadline / (is_fallback ? 80 : 40));
        };
        command_every(deadline, 500);
        const auto outcome = create(deadline, has_fallback ? deadline / 2 : 0ms, dispatch)->run([] { return false; });
        expect_one_result_each(outcome.stats, 500);
        const StageStats stage = named(outcome.stats.tasks, "guard").stage.value();
        EXPECT_TRUE(has_fallback || stage.fallbacks == 0);
        const auto is_from_device = [](std::uint32_t value) { return value < 1000; };
        return std::ranges::any_of(values<Guarded>(), is_from_device) && stage.abandoned > 0 &&
               (stage.fallbacks > 0 || !has_fallback);
    };
    // Where the machine cannot keep this pace, every sample is late, and nothing has been swept.
    Duration deadline = 2ms;
    for (const auto& [has_fallback, in_flight, dispatch] :
         {std::tuple{true, 1U, Dispatch::resident}, std::tuple{true, 3U, Dispatch::armed},
          std::tuple{false, 1U, Dispatch::armed}, std::tuple{false, 4U, Dispatch::resident}}) {
        guard_.in_flight = in_flight;
        while (!sees_every_outcome(deadline, has_fallback, dispatch)) ASSERT_LE(deadline *= 2, 64ms);
    }
}

TEST_F(StageFaultsLive, ExactlyOneResultWinsWhereverTheStopFalls) {
    const KeptInProcess tables{config_};  // where a slot that is let go is the next to be written
    guard_.in_flight = 2;
    command_every(1ms, 2);
    // The stop begins within 10 ms of the last command, and gives up on work in flight 300 ms later.
    for (const Duration lateness : {0ms, 4ms, 8ms, 12ms, 296ms, 302ms, 308ms, 314ms, 400ms}) {
        testbed::Guard::before_run = [=](std::uint32_t value, bool /*is_fallback*/) {
            if (value == 1) std::this_thread::sleep_for(lateness);
        };
        const auto outcome = create(305ms)->run([] { return false; });
        EXPECT_THAT(outcome.errors, testing::IsEmpty());
        expect_one_result_each(outcome.stats, 2);
    }
}

TEST_F(StageFaultsLive, AStageThatIsBehindDropsAsItsPolicySays) {
    // The device holds the first sample until all have come. Three are then in flight, and 64 wait in the topic.
    guard_.in_flight = 3;
    options_.time_scale = 10;  // so that neither a timeout nor the stop gives up on them
    command_every(1ms, 100);
    for (const bool drops_newest : {false, true}) {
        guard_.drops_newest = drops_newest;
        std::vector<std::uint32_t> served;
        testbed::Guard::before_run = [&](std::uint32_t value, bool /*is_fallback*/) {
            served.push_back(value);
            EXPECT_TRUE(value != 1 || test::eventually([] { return testbed::Tell::last == 100; }));
        };
        testbed::Tell::last = 0;
        const Stats stats = test::run_to_end(*create({}));

        ASSERT_EQ(served.size(), 67U);
        EXPECT_EQ(served[2], 3U);
        EXPECT_EQ(served[3], drops_newest ? 4U : 37U);
        EXPECT_EQ(served.back(), drops_newest ? 67U : 100U);
        EXPECT_EQ(named(stats.tasks, "guard").dropped, 33U);
    }
}

/// In a process of its own, since the device stays lost. It prints what the run has reported.
class StageDeathLive : public StageFaultsLive {
protected:
    StageDeathLive() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

    [[noreturn]] void run_and_exit(std::uint32_t commands) {
        command_every(2ms, static_cast<int>(commands));
        auto system = create(1s, 950ms);
        const auto outcome = system->run([] { return false; });
        system.reset();
        expect_one_result_each(outcome.stats, commands);
        EXPECT_THAT(values<Guarded>(), Contains(1000 + commands));
        for (const Error& error : outcome.errors) std::fputs(error.report().c_str(), stderr);
        std::filesystem::remove_all(folder_ / "");
        ::_exit(HasFailure() ? 1 : 0);
    }
};

TEST_F(StageDeathLive, StopsThoughAHostKernelNeverEnds) {
    testbed::Guard::before_run = [](std::uint32_t value, bool is_fallback) {
        if (value >= 3 && !is_fallback) std::this_thread::sleep_for(1h);
    };
    EXPECT_EXIT(run_and_exit(50), testing::ExitedWithCode(0), "is still running on its device");
}

TEST_F(StageDeathLive, StopsThoughACudaKernelNeverEnds) {
    if (const auto devices = gpu::count_devices(gpu::GpuBackend::CUDA); !devices)
        GTEST_SKIP() << devices.error().message;
    options_.backend = gpu::GpuBackend::CUDA;
    testbed::Guard::cuda_faults.endless = 20;
    EXPECT_EXIT(run_and_exit(50), testing::ExitedWithCode(0), "is still running on its device");
}

TEST_F(StageDeathLive, FallsBackAfterAnIllegalAddress) {
    if (const auto devices = gpu::count_devices(gpu::GpuBackend::CUDA); !devices)
        GTEST_SKIP() << devices.error().message;
    options_.backend = gpu::GpuBackend::CUDA;
    testbed::Guard::cuda_faults.illegal_address = 1;  // on a GPU that others use, a later one may go to the fallback
    EXPECT_EXIT(run_and_exit(50), testing::ExitedWithCode(0), "illegal.*only a restart");
}

}  // namespace
}  // namespace executor::runtime
