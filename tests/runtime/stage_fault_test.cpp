#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "gpu/backends.hpp"
#include "tests/runtime/testbed.hpp"
#include "tests/testbed/tasks.hpp"

namespace executor::runtime {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr std::uint32_t substitute = 9999;

/// The stage 'guard' adds one to each command, and its fallback adds 1000.
class StageFaultsLive : public TestbedLive {
protected:
    StageFaultsLive() { config_.tasks = tasks_; }
    ~StageFaultsLive() override {
        testbed::Guard::before_run = nullptr;
        testbed::Guard::cuda_faults = {};
    }

    std::unique_ptr<System> create(Duration deadline, Duration fallback_budget = {}, bool armed = true) {
        auto& guard = *std::ranges::find(tasks_, "guard", &detail::TaskConfig::name);
        guard.deadline = deadline;
        guard.fallback_budget = fallback_budget;
        guard.armed = armed;
        Options options{config_};
        options.replay = options_.replay;
        options.record_sent = options_.record_sent;
        options.speed = 1;
        options.best_effort = true;
        options.backend = options_.backend;
        must(options.set_parameter("capture.probe=true"));
        testbed::Guard::instances = 0;
        return must(System::create(options, [this](const std::string& line) { notes_ += line + "\n"; }));
    }

    /// Each frame is the answer to a later command than the one before, and the books balance.
    void expect_one_result_each(const Stats& stats, std::uint64_t commands) {
        const TaskStats& guard = named(stats.tasks, "guard");
        EXPECT_EQ(guard.runs + guard.skipped + guard.dropped, commands);
        EXPECT_EQ(named(stats.topics, "guarded").written, guard.runs + guard.skipped);
        EXPECT_EQ(named(stats.tasks, "echo").runs, commands);

        std::uint32_t last = 0;
        for (const std::uint32_t value : values<Guarded>()) {
            if (value == substitute) continue;
            const std::uint32_t command = value > 1000 ? value - 1000 : value - 1;
            EXPECT_GT(command, std::exchange(last, command));
        }
    }

    std::vector<detail::TaskConfig> tasks_{detail::generated_system.tasks.begin(),
                                           detail::generated_system.tasks.end()};
    detail::SystemConfig config_ = detail::generated_system;
    std::string notes_;
};

TEST_F(StageFaultsLive, AHungStageGivesInvalidSamplesAndItsLateResultIsDiscarded) {
    for (const bool armed : {true, false}) {
        command_every(50ms, 40);
        std::atomic<bool> hangs{true};
        testbed::Guard::before_run = [&](std::uint32_t value, bool /*is_fallback*/) {
            while (value == 3 && hangs) std::this_thread::sleep_for(1ms);
        };
        notes_.clear();
        const auto system = create(40ms, {}, armed);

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
    // From well inside the budget to past the deadline, on both lanes, and with the stop in the middle of a sample.
    testbed::Guard::before_run = [](std::uint32_t value, bool is_fallback) {
        std::this_thread::sleep_for(value * (is_fallback ? 37 : 13) % 64 * (is_fallback ? 25us : 50us));
    };
    command_every(3ms, 600);
    for (const Duration fallback_budget : {Duration{0ms}, Duration{1ms}}) {
        const auto outcome = create(2ms, fallback_budget)->run([] { return false; });

        expect_one_result_each(outcome.stats, 600);
        const StageStats stage = named(outcome.stats.tasks, "guard").stage.value();
        EXPECT_GT(stage.abandoned, 0U);
        EXPECT_EQ(stage.fallbacks > 0, fallback_budget > 0ms);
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
    testbed::Guard::cuda_faults.illegal_address = 20;
    EXPECT_EXIT(run_and_exit(50), testing::ExitedWithCode(0), "illegal.*only a restart");
}

}  // namespace
}  // namespace executor::runtime
