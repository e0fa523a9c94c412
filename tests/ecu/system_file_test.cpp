#include <sstream>

#include "tests/ecu/ecu.hpp"
#include "tools/model/model.hpp"

namespace executor::test {
namespace {

class EcuFile : public testing::Test {
protected:
    EcuFile() { std::filesystem::copy(source_folder() / "tests/ecu", folder_ / "base"); }

    /// Of a file that extends the system 'ecu' by these lines.
    [[nodiscard]] Finished check(const std::string& lines, const char* flag = "--json") const {
        const std::string file = folder_.write("variant.yaml", "extends: base/system.yaml\n" + lines + "\n");
        return run({build_folder() / "bin/executor-gen", "check", file, flag});
    }

    [[nodiscard]] nlohmann::json bounds(const std::string& text) const {
        const Finished checked = run({build_folder() / "bin/executor-gen", "check",
                                      folder_.write("a.yaml", "format: 1\nname: a\n" + text), "--json"});
        nlohmann::json json;
        std::istringstream{checked.output.substr(checked.output.find("{\n"))} >> json;
        return json;
    }

    TempDir folder_;
};

TEST_F(EcuFile, AVariantIsMergedDeeplyAndNullRemovesAKey) {
    const std::string file = folder_.write("variant.yaml",
                                           "extends: base/system.yaml\nname: other\nroutes: ~\ntasks:\n  copy: ~\n  "
                                           "obey: {parameters: {scale: {max: 9}}}\n"
                                           "topics: {copied: null}\n");
    model::Diagnostics diagnostics;
    const auto system = model::read_system(file, source_folder() / "targets", diagnostics);
    ASSERT_TRUE(system) << diagnostics.text();
    EXPECT_EQ(system->name, "other");
    EXPECT_TRUE(system->routes.empty());
    EXPECT_EQ(system->tasks.back().name, "filter");
    const runtime::detail::ParameterRules& scale = system->tasks[0].parameters[0].rules;
    EXPECT_EQ(std::tuple(scale.min, scale.max, scale.is_live), std::tuple(0.0, 9.0, true));
}

TEST_F(EcuFile, AVariantsBareValueKeepsTheBasesRange) {
    EXPECT_THAT(check("tasks: {obey: {parameters: {scale: 2}}}"), ends_with(0));
    EXPECT_THAT(check("tasks: {obey: {parameters: {scale: 4100}}}"),
                ends_with(1, "variant.yaml:2:", "cannot have this value"));
}

TEST_F(EcuFile, OnlyAParametersBareValueStandsForItsKeyValue) {
    folder_.write("middle.yaml",
                  "extends: base/system.yaml\ntasks: {a: {class: A, runs_on: pool, period: 1s, reads: {value: number, "
                  "other: copied}}}\n");
    model::Diagnostics diagnostics;
    const auto system =
        model::read_system(folder_.write("top.yaml", "extends: middle.yaml\ntasks: {a: {reads: [number]}}\n"),
                           source_folder() / "targets", diagnostics);
    ASSERT_TRUE(system) << diagnostics.text();
    EXPECT_EQ(system->tasks.back().inputs.size(), 1U);
}

TEST_F(EcuFile, TimesThatCannotWorkGetAWarning) {
    EXPECT_THAT(check("channels: {bus: {scans: {cells: {period: 40ms}}}}"),
                ends_with(0, "'bus.cells' takes 120 ms, so with a 'timeout' of 100 ms",
                          "takes 80 ms, so with a 'within' of 50 ms"));
    EXPECT_THAT(check("channels: {other: {transmit: {State: {period: 10ms, max_age: 20ms}}}}\n"
                      "tasks: {slow: {class: A, runs_on: pool, period: 50ms, writes: other.State}}"),
                ends_with(0, "'other.State' is written every 50 ms"));
    EXPECT_THAT(check("tasks: {a: {class: A, runs_on: pool, trigger: {x: number}, parameters: {p: 1}},\n"
                      "        b: {class: A, runs_on: pool, trigger: {x: number}, parameters: {p: 1.5}}}"),
                ends_with(0, "'p' has another type than on line 2"));
}

TEST_F(EcuFile, APagedScanIsChargedOnceARoundUnlessItCanEndSooner) {
    const auto load_with = [&](const char* keys) {
        return bounds(fmt::format(
            "channels: {{c: {{interface: can0, bitrate: 500k, dbc: base/bus.dbc, cpu: 0,\n"
            "  scans: {{s: {{messages: [Cells1, Cells2], period: 10ms, pages: all, {}}}}}}}}}\n"
            "threads: {{t: {{cpu: 1}}}}\ntasks: {{a: {{class: A, runs_on: t, trigger: c.s, budget: 3ms}}}}\n",
            keys))["cores"]["1"]["load"]
            .get<double>();
    };
    EXPECT_NEAR(load_with("within: 50ms"), 0.1, 0.01);
    EXPECT_NEAR(load_with("within: 25ms"), 0.3, 0.02);
    EXPECT_NEAR(load_with("within: 25ms, incomplete: drop"), 0.1, 0.01);
}

TEST_F(Ecu, AScenarioRunsOnAVariant) {
    const std::string steps = scenario({command(state, 1), "expect: {signal: bus.State.Value, is: 1, within: 50ms}"});
    const std::string variant = folder_.write("variant.yaml", "extends: " + system_ + "\nname: truck\n");
    EXPECT_THAT(hil(steps, {"--system", variant}), ends_with(1, "not the program of 'truck', but of 'ecu'"));
    const std::string of_variant = folder_.write("of_variant.yaml", replaced(read_text(steps), system_, variant));
    EXPECT_THAT(hil(of_variant, {"--system", system_}), ends_with(0, "1 passed"));
}

TEST_F(EcuFile, AnErrorPointsIntoTheFileThatHasTheKey) {
    EXPECT_THAT(check("tasks: {obey: {budgt: 1ms}}"), ends_with(1, "variant.yaml:2:16"));
    EXPECT_THAT(check("modes: [quiet, asleep]"), ends_with(1, "base/system.yaml:", "cannot be 'active'"));
    folder_.write("base/system.yaml", "extends: ../variant.yaml\n");
    EXPECT_THAT(check(""), ends_with(1, "in a circle"));
}

TEST_F(EcuFile, AFilesBytesArePartOfTheHash) {
    const auto hash_with = [&](const std::string& bytes) {
        folder_.write("base/weights.bin", bytes);
        model::Diagnostics diagnostics;
        return model::read_system(folder_ / "base/system.yaml", source_folder() / "targets", diagnostics).value().hash;
    };
    EXPECT_NE(hash_with("\1\2"), hash_with("\2\1"));
}

TEST_F(EcuFile, EachMistakeIsNamed) {
    const auto parameter = [](const std::string& text) { return "tasks: {obey: {parameters: {p: " + text + "}}}"; };
    const auto on_bus = [](const std::string& text) { return "channels: {bus: {" + text + "}}"; };
    for (const auto& [lines, words] : std::vector<std::pair<std::string, std::string>>{
             {"modes: [active, active]", "listed twice"},
             {"modes: ~", "has no modes"},
             {parameter("{value: 5, max: 4}"), "out of range"},
             {parameter("{at: [0, 1], values: [1]}"), "1 values stand against 2 points"},
             {parameter("{at: [1, 0], values: [1, 2]}"), "above the one before"},
             {parameter("{rows: [0, 1], columns: [0, 1], values: [[1, 2]]}"), "needs 2 rows"},
             {parameter("{value: text, live: true}"), "cannot be live"},
             {parameter("{file: missing.bin}"), "missing.bin"},
             {parameter("[1, x]"), "'x' is no number"},
             {parameter("{min: 1}"), "is not one value"},
             {"tasks: {filter: {trigger: [number, pack]}}", "a stage has one trigger"},
             {"tasks: {filter: {in_flight: 2}}", "has a state"},
             {"tasks: {obey: {state: Number}}", "only a task on a GPU"},
             {"tasks: {obey: {trigger: [bus.Command, fused]}}", "trigger each other without end"},
             {"tasks: {fuse: {reads: {now: pack}}}", "the name 'now' is taken"},
             {"tasks: {count: {trigger: total, reads: ~}}", "names 'total' twice"},
             {"topics: {camera: {persist: {every: 1s}}}", "can be stored"},
             {"types: {Pack: {cells: 'u8[<=2][3]'}}", "one dimension"},
             {on_bus("raw: {vendor: {transmit: 0x200}}"), "has one of these ids"},
             {on_bus("raw: {vendor: {transmit: 0x7A9..0x7AA}}"), "not aligned"},
             {on_bus("scans: {cells: {pages: [0, 7]}}"), "has no page '7'"},
             {on_bus("receive: {Short: {min_length: 5}}"), "more than the DBC's length"},
             {on_bus("receive: {Short: {in_modes: active}}"), "about a timeout"},
             {on_bus("transmit: {Burst: {min_gap: 1ms}}"), "a queued message"}}) {
        EXPECT_THAT(check(lines), ends_with(1, words)) << lines;
    }
}

TEST_F(EcuFile, EachModeIsBoundedAndASwitchThatCanBringAMissIsNotProved) {
    const auto with_budget = [&](const char* budget) {
        return bounds(
            fmt::format("modes: [x, y]\nthreads: {{t: {{cpu: 0}}}}\ntasks:\n"
                        "  a: {{class: A, runs_on: t, in_modes: x, period: 10ms, budget: {0}}}\n"
                        "  b: {{class: B, runs_on: t, in_modes: y, period: 10ms, budget: {0}}}\n",
                        budget));
    };
    const nlohmann::json light = with_budget("3ms");
    EXPECT_EQ(light["tasks"]["b"]["met"], true);
    EXPECT_GT(light["tasks"]["b"]["response_us"], 6000);
    EXPECT_LT(light["tasks"]["b"]["modes_us"]["y"], 3500);
    EXPECT_GT(light["mode_switch_us"], 6000);

    const nlohmann::json heavy = with_budget("6ms");
    EXPECT_EQ(heavy["ok"], true);
    EXPECT_LT(heavy["cores"]["0"]["load"], 0.7);
    EXPECT_THAT(heavy["tasks"]["b"]["not_proved"], HasSubstr("just after a switch"));
    EXPECT_EQ(with_budget("11ms")["ok"], false);
}

TEST_F(EcuFile, EachTriggerAndEachFrameOfABurstIsCharged) {
    folder_.write("a.dbc", "BO_ 1 A: 8 X\nBO_ 2 B: 8 X\nBO_ 3 C: 8 X\n");
    const nlohmann::json both = bounds(
        "channels: {c: {interface: can0, bitrate: 500k, dbc: a.dbc, cpu: 0, receive: {A: {period: 10ms}, B: {period: "
        "20ms}},\n"
        "  transmit: {C: {queue: 4, burst: 2}}}}\nthreads: {t: {cpu: 1}}\n"
        "tasks: {a: {class: A, runs_on: t, trigger: [c.A, c.B], period: 100ms, writes: c.C, budget: 1ms}}\n");
    EXPECT_NEAR(both["cores"]["1"]["load"].get<double>(), 0.16, 0.01);
    EXPECT_GT(both["tasks"]["a"]["response_us"], 3000);
    EXPECT_GT(both["messages"]["c.C"]["response_us"], 6 * 270);
    EXPECT_NEAR(both["buses"]["c"]["load"].get<double>(), (150 + 2 * 160) * 270e-6, 0.001);
}

TEST_F(EcuFile, ALongQueueTakesItsTimeOnTheBus) {
    folder_.write("a.dbc", "BO_ 3 C: 8 X\n");
    const nlohmann::json json = bounds(
        "channels: {c: {interface: can0, bitrate: 500k, dbc: a.dbc, cpu: 0, transmit: {C: {queue: 64}}}}\n"
        "tasks: {a: {class: A, runs_on: c, period: 100ms, writes: c.C, budget: 1ms}}\n");
    EXPECT_GT(json["messages"]["c.C"]["response_us"], 64 * 270);
}

TEST_F(EcuFile, AChainHasNoBoundIfWhatTriggersItsTaskCanRest) {
    const auto with = [&](const char* modes) {
        return bounds(fmt::format(
            "modes: [x, y]\nthreads: {{t: {{cpu: 0}}}}\ntypes: {{T: {{v: u8}}}}\n"
            "topics: {{tick: {{type: T}}, in: {{type: T, receive: wait, period: 10ms, cpu: 1}}}}\ntasks:\n"
            "  a: {{class: A, runs_on: t, in_modes: {}, period: 10ms, writes: tick, always_writes: true, budget: "
            "1ms}}\n"
            "  b: {{class: B, runs_on: t, trigger: tick, reads: in, budget: 1ms}}\nchains: {{c: {{path: [in, b]}}}}\n",
            modes))["chains"]["c"];
    };
    EXPECT_THAT(with("x")["not_analysed"], HasSubstr("does not run in each mode"));
    EXPECT_GT(with("[x, y]")["bound_us"], 10'000);
}

TEST_F(Ecu, ASystemLinksOnlyTheFeaturesThatItsFileNames) {
    const auto has = [](const char* program, const char* text) {
        return read_text(build_folder() / program).find(text) != std::string::npos;
    };
    for (const char* text : {"executor stored value", "executor-control/"}) {
        EXPECT_TRUE(has("examples/cruise", text));
        EXPECT_FALSE(has("examples/gateway", text));
    }
}

}  // namespace
}  // namespace executor::test
