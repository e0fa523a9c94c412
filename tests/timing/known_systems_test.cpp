#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tests/timing/device.hpp"
#include "tests/timing/search.hpp"
#include "tools/analysis/verdict.hpp"

namespace executor::test {
namespace {

using namespace std::chrono_literals;
using analysis::Bound;
using testing::AllOf;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;

/// Small systems, each with one way to be late.
class KnownSystems : public testing::Test {
protected:
    KnownSystems() {
        folder_.write("bus.dbc",
                      "BO_ 16 Quick: 8 X\nBO_ 32 Rare: 8 X\nBO_ 48 Answer: 8 X\nBO_ 64 Other: 8 X\n"
                      "BA_ \"GenMsgCycleTime\" BO_ 16 2;\nBA_ \"GenMsgCycleTime\" BO_ 32 50;");
        folder_.write("empty.dbc", "BO_ 48 Answer: 8 X\nBO_ 64 Other: 8 X\n");
        folder_.write("target.yaml", "format: 1\narchitecture: x86_64\nthrottling: false");
    }

    /// Checks the system, and searches for its worst.
    void play(const std::string& keys, bool loses_devices = false) {
        model::Diagnostics diagnostics;
        const std::string yaml = "format: 1\nname: known\ntarget: ./\ntypes: {T: {x: u8}}\n" + keys;
        const auto system = model::read_system(folder_.write("system.yaml", yaml), "", diagnostics);
        if (!system) throw std::runtime_error{diagnostics.text()};
        timing_ = analysis::judge({&*system, 1}, diagnostics).timing;
        messages_ = diagnostics.text();
        seen_ = search(*system, timing_, 200, loses_devices);
        EXPECT_EQ(violations(timing_, seen_, loses_devices), "");
    }

    [[nodiscard]] const Bound& bound(std::string_view name) const {
        const auto& all = timing_.bounds;
        return all.at(static_cast<std::size_t>(std::ranges::find(all, name, &Bound::name) - all.begin()));
    }
    [[nodiscard]] Duration longest(const std::string& name) const { return seen_.at(name).longest; }

    TempDir folder_;
    analysis::Timing timing_;
    std::string messages_;
    Observations seen_;
};

TEST_F(KnownSystems, ARouteWaitsForALongTaskOnItsSource) {
    play(R"(
channels:
  in: {interface: can0, bitrate: 500k, dbc: bus.dbc, cpu: 0}
  out: {interface: can1, bitrate: 500k, cpu: 1}
routes: {on: {from: in, to: out, messages: Quick, max_age: 3ms}}
tasks: {long: {class: X, runs_on: in, period: 40ms, budget: 7ms}}
)");
    EXPECT_THAT(messages_, HasSubstr("error: route 'on' can take"));
    EXPECT_GT(seen_.at("on").lost, 0U);
}

TEST_F(KnownSystems, ASampleThatIsOnlyReadWaitsForAWriterThatMayNotWrite) {
    const auto system = [](const char* promise) {
        return fmt::format(R"(
channels: {{bus: {{interface: can0, bitrate: 500k, dbc: bus.dbc, cpu: 0, receive: {{Rare: }}, transmit: {{Answer: {{send: on_write}}}}}}}}
topics: {{tick: {{type: T}}}}
tasks:
  pace: {{class: X, runs_on: bus, period: 10ms, writes: tick, budget: 10us{}}}
  answer: {{class: X, runs_on: bus, trigger: tick, reads: bus.Rare, writes: bus.Answer, budget: 10us}}
chains: {{way: {{path: [bus.Rare, answer, bus.Answer], deadline: 15ms}}}}
)",
                           promise);
    };
    play(system(""));
    EXPECT_THAT(messages_, AllOf(HasSubstr("'way' could not be checked"), HasSubstr("'always_writes: true'")));
    play(system(", always_writes: false"));
    EXPECT_EQ(bound("way").time, std::nullopt);
    EXPECT_GT(longest("way"), 15ms);
    play(system(", always_writes: true"));
    EXPECT_EQ(messages_, "");
    EXPECT_GT(longest("way"), 10ms);
}

TEST_F(KnownSystems, AThreadThatIsNotPinnedBunchesWhatItFeeds) {
    play(R"(
channels: {bus: {interface: can0, bitrate: 500k, dbc: bus.dbc, priority: 20, receive: {Quick: }}}
threads: {fed: {priority: 40, cpu: 1}}
tasks:
  long: {class: X, runs_on: bus, period: 40ms, budget: 7ms}
  work: {class: X, runs_on: fed, trigger: bus.Quick, budget: 1ms, deadline: 1.5ms}
)");
    EXPECT_GT(longest("work"), 3ms);
    EXPECT_THAT(messages_, HasSubstr("task 'work'"));
    EXPECT_NE(analysis::summarise(timing_).kind, analysis::Summary::Kind::met);
}

TEST_F(KnownSystems, AChannelThatIsBusyWithItsOwnTaskDoesNotRestAndItsChainsCountTheWait) {
    play(R"(
channels: {bus: {interface: can0, bitrate: 1M, dbc: bus.dbc, cpu: 0, receive: {Quick: }, transmit: {Answer: {send: on_write}}}}
tasks:
  long: {class: X, runs_on: bus, period: 16ms, budget: 13ms}
  answer: {class: X, runs_on: bus, trigger: bus.Quick, writes: bus.Answer, budget: 10us}
chains: {way: {path: [bus.Quick, answer, bus.Answer]}}
)");
    EXPECT_THAT(longest("way"), AllOf(Ge(13ms), Le(14ms)));
}

TEST_F(KnownSystems, APreemptedWriterHoldsUpNoOtherFrame) {
    folder_.write("target.yaml", "format: 1\narchitecture: x86_64\nthrottling: false\noverheads: {frame: 50us}");
    play(R"(
channels:
  bus: {interface: can0, bitrate: 1M, dbc: empty.dbc, priority: 45, cpu: 1, transmit: {Answer: {period: 2ms}, Other: {send: on_write}}}
  side: {interface: can1, bitrate: 1M, dbc: bus.dbc, priority: 50, cpu: 0, receive: {Rare: }}
threads: {writer: {priority: 40, cpu: 0}}
tasks:
  write: {class: X, runs_on: writer, period: 10ms, writes: bus.Other, budget: 20us}
  long: {class: X, runs_on: side, trigger: side.Rare, budget: 5ms}
)");
    EXPECT_GT(longest("write"), 5ms);
    EXPECT_LT(bound("bus.Answer").time.value(), 1ms);
}

TEST_F(KnownSystems, AStageKeepsItsDeadlineWhereverTheThreadOfItsGpuIsPreempted) {
    model::Diagnostics diagnostics;
    const auto system = model::read_system(folder_.write("system.yaml", R"(format: 1
name: known
target: ./
types: {T: {x: u8}}
channels: {bus: {interface: can0, bitrate: 1M, dbc: bus.dbc, priority: 50, cpu: 0, receive: {Rare: }}}
threads: {t: {cpu: 1}}
gpus: {g: {backend: cuda, priority: 20, cpu: 0}}
topics: {a: {type: T}, b: {type: T}}
tasks:
  long: {class: X, runs_on: bus, trigger: bus.Rare, budget: 9ms}
  feed: {class: X, runs_on: t, period: 10ms, writes: a, budget: 10us}
  stage: {class: X, runs_on: g, trigger: a, writes: b, budget: 500us, deadline: 2ms}
)"),
                                           "", diagnostics);
    ASSERT_TRUE(system) << diagnostics.text();
    const Player player{*system};
    Phasing phasing = player.plain_phasing();
    Duration longest{};
    // The long task begins at each microsecond of a sample's way.
    for (Duration phase = 29'500us; phase < 31ms; phase += 1us) {
        std::ranges::fill(phasing.phases, phase);
        longest = std::max(longest, player.play(phasing).at("stage").longest);
    }
    EXPECT_THAT(longest, AllOf(Ge(2ms), Le(2200us)));
}

TEST(TimedStage, IsNotAwaitedWhileItsPassIsStillBeingArmed) {
    Machine machine;
    const auto on_core = [](int core) { return Machine::Placement{1, [core] { return core; }, [] { return 0ns; }}; };
    const auto gpu = make_gpu(machine, gpu::GpuBackend::CUDA, {on_core(1), [] { return 10us; }, {}, 1ms});
    gpu::Stage& stage = load_stage(*gpu, {.dispatch = gpu::Dispatch::armed}, 1, 0);
    std::byte sample{};
    std::byte* payload = &sample;
    const auto is_awaited_at = [&](Duration time) {
        machine.run_until(Machine::start + time);
        return stage.ring({&payload, 1}).awaited;
    };
    ASSERT_TRUE(stage.top_up() && is_awaited_at(1ms) && is_awaited_at(2ms));  // that uses both gates up
    machine.run_until(Machine::start + 3ms);
    machine.add_thread([&] { return stage.top_up() ? never : Time{}; }, on_core(0));

    EXPECT_FALSE(is_awaited_at(3500us));
    EXPECT_TRUE(is_awaited_at(6ms));
}

TEST_F(KnownSystems, AChainIsMeasuredThoughATaskWritesAgainFromTheSameSample) {
    play(R"(
channels: {bus: {interface: can0, bitrate: 500k, dbc: bus.dbc, cpu: 0, receive: {Rare: }, transmit: {Answer: {period: 20ms}}}}
tasks: {often: {class: X, runs_on: bus, period: 2ms, reads: bus.Rare, writes: bus.Answer, budget: 10us}}
chains: {way: {path: [bus.Rare, often, bus.Answer]}}
)");
    EXPECT_GT(longest("way"), 19ms);
}

TEST_F(KnownSystems, ACyclicValueThatGrowsTooOldBeforeItsCycleIsLost) {
    play(R"(
channels: {bus: {interface: can0, bitrate: 500k, dbc: bus.dbc, cpu: 0, receive: {Rare: }, transmit: {Answer: {period: 20ms, max_age: 5ms}}}}
tasks: {answer: {class: X, runs_on: bus, trigger: bus.Rare, writes: bus.Answer, budget: 10us}}
chains: {way: {path: [bus.Rare, answer, bus.Answer], deadline: 30ms}}
)");
    EXPECT_GT(seen_.at("way").lost, 0U);
    EXPECT_THAT(messages_, HasSubstr("chain 'way' can lose samples"));
}

TEST_F(KnownSystems, ASampleIsLostWhereAnInvalidInputBesideItLeavesTheOutputInvalid) {
    model::Diagnostics diagnostics;
    const auto system = model::read_system(folder_.write("system.yaml", R"(format: 1
name: known
target: ./
channels: {bus: {interface: can0, bitrate: 500k, dbc: bus.dbc, cpu: 0, receive: {Quick: , Other: }, transmit: {Answer: }}}
tasks: {answer: {class: X, runs_on: bus, trigger: bus.Quick, reads: bus.Other, writes: bus.Answer, always_writes: false}}
chains: {way: {path: [bus.Quick, answer, bus.Answer]}}
)"),
                                           "", diagnostics);
    ASSERT_TRUE(system) << diagnostics.text();
    const Player player{*system};
    EXPECT_GT(player.play(player.plain_phasing()).at("way").lost, 0U);
}

TEST_F(KnownSystems, SpinningSavesTheWakeUpAndIsChargedToLowerPriorities) {
    const auto system = [](const char* spin) {
        return fmt::format(R"(
channels: {{bus: {{interface: can0, bitrate: 1M, dbc: bus.dbc, cpu: 0, receive: {{Quick: {{{}}}}}}}}}
threads: {{low: {{priority: 10, cpu: 0}}}}
tasks:
  answer: {{class: X, runs_on: bus, trigger: bus.Quick, budget: 10us}}
  other: {{class: X, runs_on: low, period: 10ms, budget: 100us}}
chains: {{way: {{path: [bus.Quick, answer]}}}}
)",
                           spin);
    };
    const auto usual_time = [&] {
        model::Diagnostics diagnostics;
        const model::System read = model::read_system(folder_ / "system.yaml", "", diagnostics).value();
        const Player player{read};
        return player.play(player.plain_phasing()).at("way").longest;
    };
    play(system(""));
    EXPECT_GT(usual_time(), 150us);
    EXPECT_LT(longest("other"), 400us);
    play(system("spin: 1ms"));
    EXPECT_LT(usual_time(), 50us);
    EXPECT_THAT(longest("other"), AllOf(Ge(500us), Le(1500us)));
    EXPECT_THAT([&] { play(system("spin: 1.1ms")); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("at most 1 ms")));
}

TEST_F(KnownSystems, TasksThatFollowEachOtherDoNotAlsoWaitForEachOther) {
    play(R"(
threads: {t: {cpu: 0}}
topics: {a: {type: T}, b: {type: T}}
tasks:
  first: {class: X, runs_on: t, period: 20ms, writes: a, budget: 2ms}
  second: {class: X, runs_on: t, trigger: a, writes: b, budget: 2ms}
  third: {class: X, runs_on: t, trigger: b, budget: 2ms}
chains: {way: {path: [first, second, third]}}
)");
    EXPECT_LT(bound("way").time.value(), 6200us);
    EXPECT_LT(bound("second").time.value(), 2100us);
}

TEST_F(KnownSystems, AFallbackThatCannotKeepUpIsFoundOut) {
    const auto system = [](const char* budgets) {
        return fmt::format(R"(
threads: {{t: {{cpu: 1}}}}
gpus: {{g: {{backend: opencl, cpu: 0}}}}
topics: {{a: {{type: T}}, b: {{type: T}}}}
tasks:
  feed: {{class: X, runs_on: t, period: 40ms, writes: a, budget: 10us}}
  stage: {{class: X, runs_on: g, trigger: a, writes: b, budget: {{{}}}, deadline: 30ms, fallback: host}}
  use: {{class: X, runs_on: t, trigger: b, budget: 10us}}
chains: {{way: {{path: [feed, stage, use], deadline: 25ms}}}}
)",
                           budgets);
    };
    // The GPU is given up when only the fallback's time is left.
    play(system("opencl: 17ms, host: 16ms"));
    EXPECT_THAT(messages_, AllOf(HasSubstr("error: chain 'way'"), HasSubstr("the GPU, which is given up")));
    EXPECT_GT(seen_.at("way").lost, 0U);

    play(system("opencl: 1ms, host: 26ms"), true);
    EXPECT_THAT(messages_, HasSubstr("once a fallback stands in for its GPU, chain 'way' can take"));
    EXPECT_GT(longest("way"), 26ms);
}

TEST_F(KnownSystems, ErrorsOnTheBusCostAFrameEach) {
    const auto system = [](const char* errors) {
        return fmt::format(
            "channels: {{bus: {{interface: can0, bitrate: 125k, dbc: empty.dbc, cpu: 0, {} transmit: {{Answer: "
            "{{period: 20ms}}}}}}}}",
            errors);
    };
    play(system(""));
    const Duration clean = bound("bus.Answer").time.value();
    play(system("bus_errors: {every: 1s, burst: 3},"));
    EXPECT_EQ(bound("bus.Answer").time.value() - clean, 3 * (135 + 31) * 8us);
    EXPECT_GT(longest("bus.Answer"), clean);
}

}  // namespace
}  // namespace executor::test
