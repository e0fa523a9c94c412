#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tools/analysis/bus.hpp"
#include "tools/analysis/verdict.hpp"

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;

/// On a target with no overheads, so that the figures are the textbook's.
class Analysing : public testing::Test {
protected:
    Analysing() {
        target("throttling: false");
        folder_.write("bus.dbc",
                      "BO_ 1 A: 7 X\nBO_ 2 B: 7 X\nBO_ 3 C: 7 X\nBO_ 9 Rare: 0 X\nBO_ 5 In: 7 X\n"
                      "BA_ \"GenMsgCycleTime\" BO_ 5 10;");
        folder_.write("three.dbc", "BO_ 1 A: 7 X\nBO_ 2 B: 7 X\nBO_ 3 C: 7 X\n");
    }

    void target(std::string_view keys) const {
        folder_.write("target.yaml", fmt::format("format: 1\nname: ideal\narchitecture: x86_64\n"
                                                 "overheads: {{wake_up: 0, frame: 0, task: 0, gpu_launch: 0}}\n{}",
                                                 keys));
    }

    /// Returns the diagnostics.
    std::string check(std::initializer_list<std::string> files) {
        model::Diagnostics diagnostics;
        std::vector<model::System> systems;
        for (const std::string& keys : files) {
            const std::string yaml = fmt::format("format: 1\nname: s{}\ntarget: ./\n{}", systems.size(), keys);
            auto system =
                model::read_system(folder_.write(fmt::format("s{}.yaml", systems.size()), yaml), "", diagnostics);
            if (!system) throw std::runtime_error{diagnostics.text()};
            systems.push_back(std::move(*system));
        }
        verdict_ = judge(systems, diagnostics);
        return diagnostics.text();
    }

    [[nodiscard]] const Bound& bound(std::string_view name) const {
        const auto& bounds = verdict_.timing.bounds;
        return bounds.at(static_cast<std::size_t>(std::ranges::find(bounds, name, &Bound::name) - bounds.begin()));
    }
    [[nodiscard]] double ms(std::string_view name) const {
        return std::chrono::duration<double, std::milli>{bound(name).time.value()}.count();
    }

    static std::string stages(std::string_view first, std::string_view second, int gpu_cpu = 1) {
        return fmt::format(
            "threads: {{t: {{cpu: 0}}}}\ngpus: {{g: {{backend: cuda, cpu: {}}}}}\ntypes: {{T: {{x: u8}}}}\n"
            "topics: {{a: {{type: T}}, b: {{type: T}}, c: {{type: T}}}}\ntasks:\n"
            "  feed: {{class: X, runs_on: t, period: 1ms, writes: a, budget: 1us}}\n"
            "  one: {{class: X, runs_on: g, trigger: a, writes: b, {}}}\n  two: {{class: X, runs_on: g, writes: c, "
            "{}}}\n",
            gpu_cpu, first, second);
    }

    test::TempDir folder_;
    Verdict verdict_;
};

TEST(FrameTime, HasTheMostStuffBits) {
    EXPECT_EQ(frame_time({8}, {1'000'000}), 135us);
    EXPECT_EQ(frame_time({0}, {1'000'000}), 55us);
    EXPECT_EQ(frame_time({8, true}, {500'000}), 320us);
    // 34 bits at the nominal rate; then 517, 129 stuff bits, and 32 of CRC.
    EXPECT_EQ(frame_time({64, false, true, true}, {500'000, 2'000'000}), 68us + 339us);
    EXPECT_EQ(frame_time({64, false, true, false}, {500'000, 2'000'000}), 712 * 2us);
}

TEST_F(Analysing, GivesThePapersThreeResponsesAndFindsItsMiss) {
    const std::string text =
        check({"channels: {bus: {interface: can0, dbc: three.dbc, bitrate: 125k, transmit: {A: {period: 2.5ms}, "
               "B: {period: 3.5ms, deadline: 3.25ms}, C: {period: 3.5ms, deadline: 3.25ms}}}}"});

    EXPECT_EQ(ms("bus.A"), 2);
    EXPECT_EQ(ms("bus.B"), 3);
    EXPECT_EQ(ms("bus.C"), 3.5);
    EXPECT_NEAR(verdict_.timing.buses.at(0).share(), 0.971, 0.001);
    EXPECT_THAT(text, AllOf(HasSubstr("error: message 'bus.C' can take 3.5 ms, but its deadline is 3.25 ms"),
                            HasSubstr("at 250 kbit/s")));
}

TEST_F(Analysing, MakesAFrameWaitForThoseInTheKernelAndForWhatBeatsThem) {
    const auto with_depth = [&](int depth) {
        check(
            {fmt::format("channels: {{bus: {{interface: can0, dbc: bus.dbc, bitrate: 125k, tx_depth: {}, "
                         "transmit: {{A: {{period: 100ms}}, B: {{period: 100ms}}, Rare: {{period: 100ms}}}}}}}}",
                         depth)});
        return ms("bus.A");
    };
    // 'C', which has no rate, on the wire; the longest of ours; 'In', which beats 'Rare'; and its own time.
    EXPECT_DOUBLE_EQ(with_depth(1), 1 + 1 + 1 + 1);
    EXPECT_DOUBLE_EQ(with_depth(4), 1 + 1.44 + 1 + 1);
}

TEST_F(Analysing, KeepsFramesApartByTheirOffsets) {
    const auto with_offset = [&](const char* offset) {
        check(
            {fmt::format("channels: {{bus: {{interface: can0, dbc: three.dbc, bitrate: 125k, cpu: 0, transmit: "
                         "{{A: {{period: 10ms, offset: 0ms}}, B: {{period: 20ms, offset: {}}}}}}}}}",
                         offset)});
        return ms("bus.B");
    };
    EXPECT_NEAR(with_offset("0ms"), 3, 0.05);  // behind 'C', which has no rate, and 'A'
    EXPECT_NEAR(with_offset("5ms"), 2, 0.05);
}

TEST_F(Analysing, CountsEachConfirmationButALongTaskOnlyAsOftenAsItRuns) {
    std::string dbc;
    std::string messages;
    for (int id = 1; id <= 40; ++id) {
        dbc += fmt::format("BO_ {0} M{0}: 0 X\n", id);
        messages += fmt::format("M{}: {{period: 100ms, offset: 0ms}}, ", id);
    }
    folder_.write("many.dbc", dbc);
    folder_.write("target.yaml",
                  "format: 1\narchitecture: x86_64\noverheads: {wake_up: 0, frame: 0, task: 0, confirmation: 1ms}");
    for (const char* cpu : {"cpu: 0, ", ""}) {
        check(
            {fmt::format("channels: {{bus: {{interface: can0, dbc: many.dbc, bitrate: 1M, tx_depth: 1, {} transmit: "
                         "{{{}}}}}}}\ntasks: {{long: {{class: X, runs_on: bus, period: 100ms, budget: 5ms}}}}",
                         cpu, messages)});
        EXPECT_GT(ms("bus.M40"), 39 + 5);
        EXPECT_LT(ms("bus.M40"), 55);
    }
}

TEST_F(Analysing, GivesTheTextbooksResponsesOnACoreAndAddsThrottling) {
    const auto system = [](int last) {
        return fmt::format(
            "threads: {{a: {{cpu: 0, priority: 3}}, b: {{cpu: 0, priority: 2}}, c: {{cpu: 0, priority: 1}}}}\ntasks:\n"
            "  a: {{class: X, runs_on: a, period: 7ms, budget: 3ms}}\n  b: {{class: X, runs_on: b, period: 12ms, "
            "budget: 3ms}}\n"
            "  c: {{class: X, runs_on: c, period: 20ms, budget: {}ms}}",
            last);
    };
    EXPECT_EQ(check({system(5)}), "");
    EXPECT_THAT((std::array{ms("a"), ms("b"), ms("c")}), testing::ElementsAre(3, 6, 20));

    EXPECT_THAT(check({system(6)}), AllOf(HasSubstr("task 'c' can take 22 ms"),
                                          HasSubstr("move 'c' to 'cpu: 1'; it then takes at most 6 ms")));
    EXPECT_THAT(check({"timing: warn\n" + system(9)}),
                AllOf(HasSubstr("warning: task 'c' has no bound"), testing::Not(HasSubstr("error"))));

    target("throttling: {runtime: 900ms, period: 1s}");
    EXPECT_THAT(check({system(5)}), HasSubstr("realtime throttling"));
}

TEST_F(Analysing, AddsUpAChainAndNamesAChangeThatWorks) {
    const auto system = [](const char* send) {
        return fmt::format(
            "channels: {{bus: {{interface: can0, dbc: bus.dbc, bitrate: 125k, cpu: 0, receive: {{In: }}, transmit: "
            "{{A: {{{}}}}}}}}}\n"
            "tasks: {{t: {{class: X, runs_on: bus, trigger: bus.In, writes: bus.A, budget: 1ms}}}}\n"
            "chains: {{c: {{path: [bus.In, t, bus.A], deadline: 8ms}}}}",
            send);
    };
    EXPECT_THAT(check({system("period: 20ms")}),
                AllOf(HasSubstr("s0.yaml:6:10: error: chain 'c' can take"), HasSubstr("20 ms  the period of bus.A"),
                      HasSubstr("give 'bus.A' 'send: on_write'; it then takes at most 3 ms")));
    EXPECT_EQ(check({system("send: on_write")}), "");
    EXPECT_EQ(ms("c"), 3);  // the task, a frame that blocks, and its own
}

TEST_F(Analysing, TellsALongTaskFromAnOverloadAndNamesOneThatIsInTheWay) {
    const auto system = [](const char* place, const char* keys) {
        return fmt::format("threads: {{t: {{{}}}}}\ntasks: {{slow: {{class: X, runs_on: t, {}}}}}", place, keys);
    };
    EXPECT_EQ(check({system("cpu: 0", "period: 1h, budget: 61s")}), "");
    EXPECT_EQ(ms("slow"), 61'000);
    EXPECT_THAT(check({system("", "period: 5ms, budget: 6ms")}), HasSubstr("error: task 'slow' has no bound"));
    EXPECT_THAT(
        check({system("cpu: 0", "period: 1s, budget: 50ms}, quick: {class: X, runs_on: t, period: 10ms, budget: 1ms")}),
        HasSubstr("move 'slow' to a thread of its own"));
}

TEST_F(Analysing, GivesNoBoundWhereTheHostBackendIsLeftWithOrdinaryScheduling) {
    const auto system = [](int priority) {
        return fmt::format(
            "gpus: {{g: {{backend: host, priority: {}, cpu: 0}}}}\ntypes: {{T: {{x: u8}}}}\ntopics: {{a: {{type: "
            "T}}}}\n"
            "tasks: {{s: {{class: X, runs_on: g, period: 10ms, writes: a, budget: 1ms}}}}",
            priority);
    };
    check({system(2)});
    EXPECT_EQ(ms("s"), 1);
    check({system(1)});
    EXPECT_EQ(bound("s").time, std::nullopt);
    EXPECT_THAT(bound("s").gap.message, HasSubstr("gpu 'g' has priority 1"));
}

TEST_F(Analysing, SaysWhatItCouldNotAnalyse) {
    const std::string text = check(
        {"channels: {bus: {interface: can0, dbc: bus.dbc, cpu: 0, receive: {Rare: }}}\nthreads: {loose: }\ntasks:\n"
         "  a: {class: X, runs_on: loose, period: 1ms, budget: 1us}\n  b: {class: X, runs_on: pool, period: 1ms, "
         "budget: 1us}\n"
         "  c: {class: X, runs_on: bus, trigger: bus.Rare, budget: 1us}\n  d: {class: X, runs_on: bus, period: 1ms}\n"
         "chains: {e: {path: [bus.Rare, c], deadline: 1ns}}"});

    EXPECT_THAT(bound("a").gap.message, HasSubstr("not pinned"));
    EXPECT_THAT(bound("b").gap.message, HasSubstr("pool"));
    EXPECT_THAT(bound("c").gap.message, HasSubstr("rate of 'bus.Rare'"));
    EXPECT_THAT(verdict_.timing.assumptions, testing::Contains(HasSubstr("only once: c.")));
    EXPECT_THAT(bound("d").gap.message, HasSubstr("no 'budget'"));
    EXPECT_THAT(bound("bus.In").gap.message, HasSubstr("no 'bitrate'"));
    EXPECT_THAT(text, HasSubstr("warning: the deadline of chain 'e' could not be checked"));
}

TEST_F(Analysing, LetsStagesDelayEachOtherUnlessOneHasItsOwnSms) {
    check({stages("dispatch: armed, budget: 100us", "period: 10ms, budget: 700us")});
    EXPECT_GT(ms("one"), 0.8);
    check({stages("dispatch: armed, budget: 100us, reserve_sms: 8", "period: 10ms, budget: 700us")});
    EXPECT_LT(ms("one"), 0.11);
}

TEST_F(Analysing, RefusesWaitingInPlaceThatStarvesTheGpusThread) {
    const auto on_cpu = [](int cpu) {
        return stages("dispatch: armed, budget: 500us, reserve_sms: 8",
                      "dispatch: armed, trigger: a, budget: 490us, reserve_sms: 8", cpu);
    };
    folder_.write("target.yaml",
                  "format: 1\narchitecture: x86_64\nthrottling: false\noverheads: {wake_up: 0, task: 0}");
    EXPECT_THAT(check({on_cpu(0)}),
                AllOf(HasSubstr("'t' waits in place for stage 'one' on cpu 0"), HasSubstr("another 'cpu'")));
    EXPECT_THAT(check({on_cpu(1)}), testing::Not(HasSubstr("error")));
}

TEST_F(Analysing, TreatsTheProcessesOfABoardAsAWhole) {
    const std::string writer =
        "threads: {t: {cpu: 0}}\ntypes: {T: {x: u8}}\ntopics: {out: {type: T}}\n"
        "tasks: {work: {class: X, runs_on: t, period: 10ms, writes: out, budget: 3ms}}";
    const auto reader = [](const char* type, const char* keys) {
        return fmt::format(
            "types: {{U: {{x: {}}}}}\ntopics: {{out: {{type: U, from: s0, priority: 10, cpu: 0, {}}}}}\n"
            "tasks: {{work: {{class: X, runs_on: out, trigger: out, budget: 1ms}}}}",
            type, keys);
    };
    EXPECT_EQ(check({writer, reader("u8", "receive: wait")}), "");
    EXPECT_EQ(ms("s0.work"), 3);
    EXPECT_EQ(ms("s1.work"), 4);

    EXPECT_THAT(check({writer, reader("u16", "receive: poll")}),
                AllOf(HasSubstr("whose layout differs"), HasSubstr("a core of its own")));
    const std::string bridge = "dds: {interface: lo, cpu: 0, publish: {out: {name: /out}}}\n";
    EXPECT_THAT(check({bridge + writer, reader("u8", "receive: poll")}), HasSubstr("but 'dds' ("));
    EXPECT_THAT(check({"", reader("u8", "receive: wait")}), HasSubstr("publishes no topic 'out'"));
    EXPECT_THAT(check({stages("dispatch: armed", "period: 1s"), "gpus: {other: }"}),
                HasSubstr("of another process also uses"));
    const std::string sender = "channels: {bus: {interface: can0, dbc: bus.dbc, transmit: {A: {period: 1s}}}}";
    EXPECT_THAT(check({sender, sender}), HasSubstr("sends the id 0x1 on 'can0' too"));
}

TEST_F(Analysing, ChecksMemoryAgainstTheTarget) {
    const std::string system =
        "types: {Big: {x: \"u8[8388608]\"}}\ntopics: {big: {type: Big}}\ngpus: {g: {memory_pool: 2GiB}}\n"
        "tasks: {t: {class: X, runs_on: pool, period: 1s, writes: big}}";
    EXPECT_EQ(check({system}), "");
    EXPECT_GT(verdict_.memory.shared, 19U * 8 << 20U);

    target("memory: 1GiB\nshared_memory: 128MiB\nlocked_memory: 8MiB\ngpu_memory: 1GiB");
    EXPECT_THAT(check({system}), AllOf(HasSubstr("the 'memory' of"), HasSubstr("'shared_memory'"),
                                       HasSubstr("'locked_memory'"), HasSubstr("'gpu_memory'")));
}

}  // namespace
}  // namespace executor::analysis
