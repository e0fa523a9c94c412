#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tools/model/stage_groups.hpp"

namespace executor::model {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;

/// Reads the reference system with some of its text replaced.
class Reading : public testing::Test {
protected:
    Reading() {
        for (const char* dbc : {"vehicle.dbc", "radar.dbc"}) folder_.write(dbc, test::read_text(reference_ / dbc));
    }

    void replace(std::string_view from, std::string_view to) { yaml_.replace(yaml_.find(from), from.size(), to); }

    std::optional<System> read() {
        return read_system(folder_.write("system.yaml", yaml_), test::source_folder() / "targets", diagnostics_);
    }

    std::filesystem::path reference_ = test::source_folder() / "config/collision_warning";
    std::string yaml_ = test::read_text(reference_ / "system.yaml");
    test::TempDir folder_;
    Diagnostics diagnostics_;
};

TEST_F(Reading, ResolvesTheReferenceSystem) {
    const System system = read().value();

    EXPECT_EQ(diagnostics_.text(), "");
    const Output& warning = system.channels[0].outputs.at(0);
    EXPECT_EQ(warning.substitute.value().data, (std::array<std::uint8_t, 64>{0xFF, 0xFF, 0xFF, 0xFF, 0x00, 0x20}));
    EXPECT_THAT(warning.chains, testing::ElementsAre(0));
    EXPECT_EQ(system.edges[system.channels[1].inputs.at(0).edge].messages.size(), 16U);
    EXPECT_EQ(system.types[0].size, 216U);
    EXPECT_EQ(system.tasks[3].deadline, 10ms);
}

TEST_F(Reading, KeepsTheLayoutHashThatOtherProgramsCheck) {
    const std::uint64_t hash = read().value().types[1].layout_hash;
    EXPECT_EQ(hash, 0xEAA377AD9527EA33U);  // FNV-1a of "lead_distance:f32;time_to_collision:f32;highest:f32;"

    replace("highest: f32", "highest: u32");
    EXPECT_NE(read().value().types[1].layout_hash, hash);
}

TEST_F(Reading, TakesDeviceFiltersGroupsAndPowerAndKeepsTasksOutOfGroups) {
    folder_.write("board.yaml", "{format: 1, architecture: x86_64, watts: {cpu: 2.5, opencl: 20}}");
    replace("x86-generic", "board.yaml");
    replace("gpus:",
            "gpu_groups: {all: {members: [main, fpga]}}\n"
            "gpus:\n  fpga: {backend: opencl, match: {type: accelerator, vendor: Acme}, program_cache: built}");
    const System system = read().value();
    EXPECT_EQ(system.gpus[0].filter.type, gpu::DeviceType::Accelerator);
    EXPECT_EQ(system.gpus[0].filter.vendor + system.gpus[0].program_cache, "Acmebuilt");
    EXPECT_THAT(system.gpu_groups.at(0).members, testing::ElementsAre(1, 0));
    EXPECT_THAT(system.target.watts, testing::ElementsAre(testing::Pair("cpu", 2.5), testing::Pair("opencl", 20)));

    folder_.write("board.yaml", "{format: 1, architecture: x86_64, watts: {cpu: 5W}}");
    replace("[main, fpga]", "[main, main, fgpa]");
    replace("runs_on: main", "runs_on: all");
    replace("backend: opencl", "backend: hip");
    replace("runs_on: control", "runs_on: fpga");
    EXPECT_FALSE(read());
    EXPECT_THAT(diagnostics_.text(), AllOf(HasSubstr("lists hip, which runs no stages"), HasSubstr("'5W' is no power"),
                                           HasSubstr("'main' is in the group twice"), HasSubstr("fgpa"),
                                           HasSubstr("a task stays in one place")));
}

TEST_F(Reading, TakesYamlAsPeopleWriteIt) {
    replace("format: 1", "format: \"1\"\r\nx-bus: &bus {bitrate: 250k, priority: 10}");
    replace("    bitrate: 500000\n", "    <<: *bus\n");
    replace("timeout: 100ms", "timeout: 0.2 s");
    replace("{State: 2}", "{State: Degraded}");
    replace("writes: [scene]", "writes: scene");
    yaml_.insert(0, "\xEF\xBB\xBF");

    const Channel vehicle = read().value().channels[0];

    EXPECT_EQ(vehicle.bitrate, 250'000U);
    EXPECT_EQ(vehicle.priority, 45);
    EXPECT_EQ(vehicle.inputs[0].timeout, 200ms);
    EXPECT_EQ(vehicle.outputs[0].substitute.value().data[5], 0x20);
}

TEST_F(Reading, ShowsEveryMistakeWithItsPlaceItsLineAndAHint) {
    replace("priority: 45", "priority: 120");
    replace("within: 30ms", "within: 30");

    EXPECT_FALSE(read());

    EXPECT_THAT(diagnostics_.text(), AllOf(HasSubstr("system.yaml:11:15: error: 'priority' cannot be '120'\n"
                                                     "   11 |     priority: 120\n"
                                                     "      |               ^~~\n"
                                                     "hint: give a whole number from 1 to 99\n"),
                                           HasSubstr("within: '30' has no unit")));
    EXPECT_EQ(diagnostics_.errors(), 2U);
}

TEST_F(Reading, MindsAFlawOfTheDbcOnlyInAMessageThatIsUsed) {
    const std::string dbc = test::read_text(reference_ / "vehicle.dbc");
    folder_.write("vehicle.dbc", dbc + "BO_ 5 Unused: 1 X\n SG_ Wide : 0|16@1+ (1,0) [0|0] \"\" X\n");
    EXPECT_TRUE(read());

    replace("Speed: {", "Unused:\n      Speed: {");
    EXPECT_FALSE(read());
    EXPECT_THAT(diagnostics_.text(), AllOf(HasSubstr("vehicle.dbc:35: error"), HasSubstr("'Wide' lies outside")));
}

TEST_F(Reading, RefusesToSendSignalsThatOverlapOrHaveNoFactor) {
    folder_.write(
        "vehicle.dbc",
        "BO_ 1 Speed: 2 A\n SG_ Low : 0|8@1+ (1,0) [0|0] \"\" B\n SG_ Both : 0|16@1+ (1,0) [0|0] \"\" B\n"
        "BO_ 2 CollisionWarning: 2 B\n SG_ State : 0|9@1+ (1,0) [0|0] \"\" A\n SG_ Risk : 8|4@1+ (1,0) [0|0] \"\" A\n"
        " SG_ Flat : 12|4@1+ (0,0) [0|0] \"\" A\n");
    EXPECT_FALSE(read());
    EXPECT_THAT(diagnostics_.text(), AllOf(HasSubstr("'Risk' overlaps 'State'"), HasSubstr("'Flat' has a factor of 0"),
                                           testing::Not(HasSubstr("'Both'"))));
}

TEST_F(Reading, GivesAFallbackItsHostBudgetAndTakesLoneCarriageReturns) {
    replace("deadline: 30ms", "deadline: 30ms\n    fallback: host");
    std::ranges::replace(yaml_, '\n', '\r');
    EXPECT_EQ(read().value().tasks[1].fallback_budget, 15ms);
}

TEST_F(Reading, MakesOnePassOfStagesThatShareDeviceMemory) {
    replace("topics:", "topics:\n  left: {type: Scene, memory: device}\n  right: {type: Scene, memory: device}");
    replace("writes: [risk]", "writes: [left]\n    fallback: host");
    replace(
        "tasks:",
        "tasks:\n  join: {class: J, runs_on: main, trigger: left, reads: [right, status], writes: [risk], budget: 1ms}"
        "\n  side: {class: S, runs_on: main, trigger: left, reads: [scene], writes: [right], budget: 2ms}");
    replace("predict, warn", "predict, join, warn");

    const System system = read().value();
    const Pass pass = pass_of(system, 3);

    EXPECT_THAT(pass.followers, testing::ElementsAre(1, 0));
    EXPECT_EQ(pass.inputs.size(), 2U);
    EXPECT_EQ(pass.backend_budgets.at(0).budget, 3200us);
    EXPECT_EQ(system.tasks[3].fallback_budget, 18ms);

    replace("trigger: left, reads: [scene]", "trigger: scene");
    EXPECT_FALSE(read());
    EXPECT_THAT(diagnostics_.text(), HasSubstr("'join' does not come after 'side'"));
}

struct Mistake {
    const char* name;
    const char* from;
    const char* to;
    const char* cause;
    const char* remedy;
};

class Mistakes : public Reading, public testing::WithParamInterface<Mistake> {};

TEST_P(Mistakes, AreNamedWithARemedy) {
    replace(GetParam().from, GetParam().to);

    EXPECT_FALSE(read());

    EXPECT_THAT(diagnostics_.text(),
                AllOf(HasSubstr(GetParam().cause), HasSubstr(std::string{"hint: "} + GetParam().remedy)));
}

constexpr std::array mistakes{
    Mistake{"Syntax", "\"f32[16]\"", "f32[16]", "not valid YAML", "indent with spaces"},
    Mistake{"LaterFormat", "format: 1", "format: 2", "reads format 1", "use a later release"},
    Mistake{"UnknownKey", "bitrate:", "bitrat:", "unknown key 'bitrat'", "did you mean 'bitrate'?"},
    Mistake{"DuplicateKey", "    cpu: 1\n", "    cpu: 1\n    cpu: 0\n", "'cpu' is given twice",
            "remove this one or the one on line 12"},
    Mistake{"SelfMerge", "control: {", "control: &c {<<: *c, ", "nested too deeply", "check for an anchor"},
    Mistake{"MissingKey", "    interface: can0\n", "", "needs 'interface'", "add a line such as"},
    Mistake{"MissingDbc", "vehicle.dbc", "gone.dbc", "gone.dbc': No such file", "a relative path"},
    Mistake{"UnknownTarget", "x86-generic", "x86-generik", "no target", "did you mean 'x86-generic'?"},
    Mistake{"UnknownMessage", "Speed: {", "Sped: {", "no message 'Sped'", "did you mean 'Speed'?"},
    Mistake{"ScanTooLong", "{0..15}", "{0..16}", "no message 'Track16'", "did you mean"},
    Mistake{"SharedInterface", "can1", "can0", "is on 'can0' too", "give each interface one channel"},
    Mistake{"SendingWhileListening", "    cpu: 1\n", "    listen_only: true\n", "cannot transmit",
            "remove 'listen_only'"},
    Mistake{"SubstituteOutOfRange", "{State: 2}", "{State: 4}", "'State' cannot be '4'", "give a number from 0 to 3"},
    Mistake{"UnlistedMessage", "Speed: {", "# {", "no topic, message or scan 'vehicle.Speed'",
            "list 'Speed' under 'receive'"},
    Mistake{"UnknownType", "speed: f32", "speed: float", "no type 'float'", "use bool, u8"},
    Mistake{"HugeType", "\"f32[16]\"", "\"f32[99999999][99999999][99999999]\"", "larger than 256 MiB", "shrink"},
    Mistake{"TwoWriters", "writes: [status]", "writes: [scene]", "also written by task 'track'", "give each writer"},
    Mistake{"NoWriter", "    writes: [status]\n", "", "no task writes the topic 'status'",
            "add it to a task's 'writes'"},
    Mistake{"FallbackTooSlow", "deadline: 30ms", "deadline: 15ms\n    fallback: host", "leaves the GPU no time",
            "give the task a longer"},
    Mistake{"FallbackWithoutBudget", "budget: {cuda: 200us, opencl: 15ms, host: 15ms}", "fallback: host",
            "a budget of its own", "write 'budget:"},
    Mistake{"NoRelease", "    period: 10ms\n", "", "either 'trigger' or 'period'", "give one or both"},
    Mistake{"Cycle", "trigger: radar.tracks", "trigger: risk", "track <- predict <- track", "give one a 'period'"},
    Mistake{"MessageOnGpu", "trigger: scene", "trigger: radar.tracks", "works on topics", "put a task on a CPU thread"},
    Mistake{"MissingBudget", ", host: 15ms}", "}", "needs 'host'", "add a line such as"},
    Mistake{"CodeAsClass", "fcw::Tracker", "\"T; int x\"", "not the name of a C++ class", "write it as in"},
    Mistake{"TooManyInFlight", "dispatch: armed", "in_flight: 5", "'in_flight' cannot be '5'",
            "give a whole number from 1 to 4"},
    Mistake{"UnknownPriority", "dispatch: armed", "priority: hihg", "'hihg'", "did you mean 'high'?"},
    Mistake{"SmsOnCpu", "budget: 30us", "reserve_sms: 8", "only a task on a GPU", "remove it"},
    Mistake{"PolicyWithNoQueue", "budget: 50us", "when_behind: drop_newest", "no queue to drop from", "remove it"},
    Mistake{"WritingAnImport", "{type: Status}", "{type: Status, receive: wait}", "written by another process",
            "remove the topic's"},
    Mistake{"PollingOnNoCore", "topics:", "topics:\n  far: {type: Risk, receive: poll}", "needs 'cpu'", "add a line"},
    Mistake{"PollingOnASharedCore", "topics:", "topics:\n  far: {type: Risk, receive: poll, cpu: 1}",
            "'vehicle' (line 7) is on cpu 1 too", "move one"},
    Mistake{"HalfAService", "topics:", "topics:\n  far: {type: Risk, receive: wait, from: [a, b]}",
            "no iceoryx service", "give another system's name"},
    Mistake{"TimeoutOfAnOwnTopic", "{type: Status}", "{type: Status, timeout: 1s}",
            "only a topic that another process writes", "add 'receive: wait'"},
    Mistake{"CpuWritesDeviceMemory", "{type: Scene,", "{type: Scene, memory: device,", "runs in one pass",
            "move 'dispatch'"},
    Mistake{"CpuReadsDeviceMemory", "{type: Risk,", "{type: Risk, memory: device,", "task 'warn' does not run on",
            "remove the topic's"},
    Mistake{"BrokenChain", "track, predict, warn", "track, warn", "'warn' cannot come after 'track'", "a path is"},
};

INSTANTIATE_TEST_SUITE_P(Yaml, Mistakes, testing::ValuesIn(mistakes), [](const auto& row) { return row.param.name; });

}  // namespace
}  // namespace executor::model
