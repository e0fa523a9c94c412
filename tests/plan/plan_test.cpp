#include "tools/plan/plan.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tools/plan/shared_memory.hpp"
#include "tools/plan/threads.hpp"

namespace executor::plan {
namespace {

using gpu::GpuBackend;
using testing::IsSupersetOf;

class Planning : public testing::Test {
protected:
    void read(const std::string& keys) {
        folder_.write("bus.dbc", "BO_ 1 Out: 1 X\n");
        const std::string yaml = "format: 1\nname: s\ntypes: {T: {x: u8}}\n" + keys;
        auto system =
            model::read_system(folder_.write("s.yaml", yaml), test::source_folder() / "targets", diagnostics_);
        if (!system) throw std::runtime_error{diagnostics_.text()};
        system_ = std::move(*system);
        plan_ = make_plan(system_);
    }

    /// Each as "name priority cpu".
    [[nodiscard]] std::vector<std::string> threads(GpuBackend backend) const {
        std::vector<std::string> lines;
        for (const Thread& thread : list_threads(system_, plan_, backend))
            lines.push_back(fmt::format("{} {} {}", thread.proc_name, thread.priority, thread.cpu));
        return lines;
    }

    [[nodiscard]] std::string starter_of(std::size_t task) const {
        return plan_.workers[plan_.tasks[task].stage.value().starter].name;
    }

    test::TempDir folder_;
    model::Diagnostics diagnostics_;
    model::System system_;
    Plan plan_;
};

TEST_F(Planning, StartsAStageOnTheRealtimeThreadThatTriggersItOrElseOnOneOfItsGpus) {
    read(R"(
threads: {t: {priority: 40, cpu: 0}}
gpus: {g: {priority: 30, cpu: 0}}
topics: {a: {type: T}, b: {type: T}, c: {type: T}, d: {type: T}, e: {type: T}, f: {type: T}, h: {type: T}}
tasks:
  second: {class: X, runs_on: g, trigger: b, writes: c}
  first: {class: X, runs_on: g, trigger: a, writes: b, dispatch: armed, budget: 100us}
  feed: {class: X, runs_on: t, period: 1ms, writes: a}
  slow: {class: X, runs_on: pool, period: 1s, writes: d}
  relaxed: {class: X, runs_on: g, trigger: d, writes: e}
  timed: {class: X, runs_on: g, trigger: d, writes: f, deadline: 9ms, fallback: host, budget: {cuda: 1ms, opencl: 1ms, host: 1ms}}
  periodic: {class: X, runs_on: g, period: 5ms, writes: h}
)");
    EXPECT_EQ(starter_of(0), "t");
    EXPECT_EQ(starter_of(1), "t");
    EXPECT_EQ(starter_of(4), "g");
    EXPECT_EQ(starter_of(5), "start-g");
    EXPECT_EQ(starter_of(6), "start-g");

    const Stage& first = *plan_.tasks[1].stage;
    EXPECT_EQ(first.feeder.value().task, 2U);
    EXPECT_TRUE(on_backend(first.backends, GpuBackend::CUDA).starter_spins);
    EXPECT_FALSE(on_backend(first.backends, GpuBackend::CUDA).gpu_thread_spins) << "'start-g' needs that core";
    EXPECT_FALSE(on_backend(first.backends, GpuBackend::OPENCL).starter_spins) << "it cannot be armed";
    EXPECT_FALSE(on_backend(first.backends, GpuBackend::HOST).starter_spins) << "the device would have no core";
    EXPECT_THAT(threads(GpuBackend::CUDA),
                testing::UnorderedElementsAre("t 40 0", "g 30 0", "start-g 30 0", "fallback-timed 29 0",
                                              "watchdog 41 -1", "pool-0 0 -1", "pool-1 0 -1", "pool-timer 0 -1",
                                              "export 0 -1", "observe 0 -1", "sentinel 0 -1"));
    EXPECT_THAT(threads(GpuBackend::HOST), IsSupersetOf({"host-timed 29 0", "fallback-timed 29 0"}));
}

TEST_F(Planning, LetsAWriterSendOnlyIfWhatCanPreemptItWouldHoldUpTheChannelAnyway) {
    const auto sender = [&](const char* runs_on, int cpu, const char* other) {
        read(fmt::format(
            "channels: {{bus: {{interface: can0, dbc: bus.dbc, priority: 50, cpu: 0, transmit: {{Out: }}}}}}\n"
            "threads: {{t: {{priority: 10, cpu: {}}}, other: {{{}}}}}\n"
            "tasks: {{w: {{class: X, runs_on: {}, period: 1ms, writes: bus.Out}}}}",
            cpu, other, runs_on));
        return plan_.edges[0].sender;
    };
    using enum can::detail::Sender;
    EXPECT_EQ(sender("t", 0, "priority: 60, cpu: 0"), writer);
    EXPECT_EQ(sender("t", 0, "priority: 20, cpu: 1"), writer);
    EXPECT_EQ(sender("t", 1, "priority: 60, cpu: 1"), writer_unless_live) << "the channel's own core would be free";
    EXPECT_EQ(sender("t", 0, "priority: 20, cpu: 0"), channel);
    EXPECT_EQ(sender("t", 0, "priority: 20"), channel);
    EXPECT_EQ(sender("pool", 0, "priority: 60, cpu: 0"), channel);
}

TEST_F(Planning, GivesEachThreadANameOfItsOwnThatTheKernelKeeps) {
    read("threads: {front_radar_left_a: {priority: 99}, front_radar_left_b: , watchdog: }");
    EXPECT_THAT(threads(GpuBackend::HOST),
                testing::UnorderedElementsAre("front_radar_lef 99 -1", "front_radar_l~2 40 -1", "watchdog~2 40 -1",
                                              "watchdog 99 -1", "sentinel 0 -1"));
}

TEST_F(Planning, CountsASlotForAllThatEachReaderCanHoldAndRefusesMoreThanIceoryxPins) {
    const auto system = [](int depth) {
        return fmt::format(
            "gpus: {{g: }}\ntopics: {{a: {{type: T, depth: {}}}, b: {{type: T}}}}\ntasks:\n"
            "  w: {{class: X, runs_on: pool, period: 1ms, writes: a}}\n"
            "  queued: {{class: X, runs_on: pool, trigger: a}}\n"
            "  latest: {{class: X, runs_on: pool, period: 1ms, reads: a}}\n"
            "  stage: {{class: X, runs_on: g, trigger: a, writes: b, in_flight: 2}}",
            depth);
    };
    read(system(5));
    EXPECT_EQ(plan_.edges[0].slots, 2U + (5 + 2) + (1 + 2) + (5 + 2 + 4));
    EXPECT_EQ(plan_.edges[1].slots, 2U + 4);
    check_iceoryx_limits({&system_, 1}, diagnostics_);
    EXPECT_EQ(diagnostics_.text(), "");

    read(system(128));
    check_iceoryx_limits({&system_, 1}, diagnostics_);
    EXPECT_THAT(diagnostics_.text(), testing::HasSubstr("the readers of 'a' can hold 269 samples"));
}

}  // namespace
}  // namespace executor::plan
