#include "tests/service/served.hpp"

namespace executor::test {
namespace {

class Faults : public Served {
protected:
    [[nodiscard]] static std::string status(const char* fault, int bits) {
        return fmt::format("expect: {{counter: faults.{}.status, is: {}}}", fault, bits);
    }
    static void add_cycle(Arguments& steps, int level) {
        steps.insert(steps.end(), {"switch: parked", fmt::format("set: {{bus.Level.Value: {}}}", level), "wait: 100ms",
                                   "switch: driving", "wait: 100ms"});
    }
};

TEST_F(Faults, AreDebouncedKeepASnapshotAndCanBeCleared) {
    EXPECT_THAT(play({"wait: 110ms",
                      status("TooHigh", 0),
                      "set: {bus.Level.Value: 201}",
                      "wait: 40ms",
                      "set: {bus.Level.Value: 0}",
                      "wait: 100ms",
                      status("TooHigh", 0),
                      "set: {bus.Level.Value: 202}",
                      "wait: 100ms",
                      status("TooHigh", 0xAF),
                      "set: {bus.Level.Value: 0}",
                      "wait: 100ms",
                      "set: {bus.Level.Value: 203}",
                      "wait: 100ms",
                      ask("19 01 08", "59 01 FF 01 00 01"),
                      ask("19 02 01", "59 02 FF 01 00 00 AF"),
                      ask("19 03", "59 03 01 00 00 01"),
                      ask("19 04 01 00 00 FF", "59 04 01 00 00 AF 01 02 01 01 CA 02 01 3E 99 99 9A"),
                      ask("19 06 01 00 00 FF", "59 06 01 00 00 AF 01 02 02 00"),
                      ask("19 0A", "59 0A FF 01 00 00 AF 02 00 00 00 .."),
                      ask("14 01 00 00", "54"),
                      status("TooHigh", 0x50),
                      "wait: 100ms",
                      status("TooHigh", 0xAF)}),
                ends_with(0));
}

TEST_F(Faults, AreConfirmedAndAgeByOperationCycles) {
    Arguments steps{"set: {bus.Level.Value: 201}", "wait: 100ms", "set: {bus.Level.Value: 199}", "wait: 100ms",
                    status("Twice", 0x27)};
    add_cycle(steps, 199);
    steps.insert(steps.end(), {status("Twice", 0x2F), status("TooHigh", 0x2C)});
    add_cycle(steps, 0);
    steps.push_back(status("TooHigh", 0x28));
    add_cycle(steps, 0);
    steps.insert(steps.end(), {status("TooHigh", 0x20), ask("19 03", "59 03")});
    EXPECT_THAT(play(steps), ends_with(0));
}

TEST_F(Faults, AreNotJudgedWhileSwitchedOffOrOutsideTheCycle) {
    EXPECT_THAT(play({ask("10 03", "50 .."), ask("85 02", "C5 02"), "set: {bus.Level.Value: 201}", "wait: 500ms",
                      "expect: {fault: TooHigh, is_not: stored}", "switch: parked", ask("85 01", "C5 01"),
                      "wait: 500ms", "expect: {fault: TooHigh, is_not: stored}", "switch: driving",
                      "expect: {fault: 0x010000, within: 200ms}"}),
                ends_with(0));
}

TEST_F(Faults, AResultJustBeforeASwitchIsOfTheModeBeforeIt) {
    const Arguments report{"wait: 15ms", "set: {bus.Level.Value: 199}", "wait: 7ms", "set: {bus.Level.Value: 0}"};
    EXPECT_THAT(play(joined(report, {"switch: parked", "wait: 100ms", "expect: {fault: Twice}"})), ends_with(0));
    EXPECT_THAT(play(joined(joined({"switch: parked"}, report),
                            {"switch: driving", "wait: 100ms", "expect: {fault: Twice, is_not: stored}"})),
                ends_with(0));
}

TEST_F(Faults, ATimeoutMustLastItsDebounce) {
    EXPECT_THAT(
        play({"wait: 1010ms", "silence: {message: bus.Level, for: 110ms}", "wait: 500ms",
              "expect: {counter: channels.bus.inputs.Level.timeouts, is: 1}", "expect: {fault: Lost, is_not: stored}"}),
        ends_with(0));
}

TEST_F(Faults, EachThatIsTiedHasADerivedScenario) {
    const Finished derived = hil(system_);
    for (const char* fault : {"Lost", "Corrupt", "Off", "Outside", "Late", "ChainLate", "NoGpu"})
        EXPECT_THAT(derived, ends_with(0, fmt::format("passed   fault of {}:", fault)));
}

TEST_F(Faults, OpenAsTheyWereStoredInFormat1AndAreNeverLostToDamage) {
    const std::string folder = folder_ / "state";
    std::filesystem::create_directory(folder);
    // Three wrong keys; TooHigh, with a snapshot; and a code that this build lacks.
    const std::string value{
        "\x03\x01\x00\x00\x2E\x01\x00\x05\x00\x04\x01\x01\x01\xCA\x12\x34\x56\x2E\x01\x00\x01\x00\x00", 23};
    const std::string heading = "executor stored value, format 1\nlayout 0000000000000001 size 23\ncrc32 07a3e5a9\n";
    folder_.write("state/diagnostics.faults", heading + value);
    feed("can0", {"10 7E0#0619040100000100", "20 7E0#300000", "40 7E0#021003", "50 7E0#022701"}, {"--state", folder});
    EXPECT_THAT(sent(0x7E8), ElementsAre("100B59040100006C", "2101010101CA", "065003003201F4", "037F2737"));

    folder_.write("state/diagnostics.faults", heading + value.substr(1));
    EXPECT_THAT(run(replay(folder_ / "in.log", {"--state", folder})),
                ends_with(0, "the fault memory starts empty", "is damaged; the file is kept"));
}

}  // namespace
}  // namespace executor::test
