#include "tests/service/served.hpp"

namespace executor::test {
namespace {

using Uds = Served;
using IsoTp = Served;

TEST_F(Uds, ReadsConstantsFieldsAndParameters) {
    EXPECT_THAT(
        play({ask("22 F1 90", "62 F1 90 41 20 22 71 .."), "set: {bus.Level.Value: 1}", "wait: 50ms",
              ask("22 01 01 01 02", "62 01 01 01 01 02 00 01 FF FE"), ask("22 01 03", "7F 22 22"),
              "set: {bus.Level.Value: 2}", "wait: 50ms", ask("22 01 03", "62 01 03 00 02"),
              ask("22 02 01 12 34 F1 86", "62 02 01 3E 99 99 9A F1 86 01"), ask("22 02 03", "62 02 03 00 00 00 07"),
              ask("22 F1 8C", "7F 22 31"), ask("10 03", "50 03 00 32 01 F4"), ask("22 F1 8C", "62 F1 8C 00 FF 2A"),
              "silence: {message: bus.Level}", "wait: 1s", ask("22 01 01", "7F 22 22")}),
        ends_with(0));
}

TEST_F(Uds, RefusesAsTheStandardSays) {
    Arguments steps;
    for (const auto& [request, code] : {std::pair{"34 00", "11"}, {"10", "13"},
                                        {"10 02", "12"},          {"10 03 00", "13"},
                                        {"11 04", "12"},          {"14 FF", "13"},
                                        {"14 12 34 56", "31"},    {"19 42", "12"},
                                        {"19 02", "13"},          {"19 04 12 34 56 01", "31"},
                                        {"22 F1", "13"},          {"22 12 34", "31"},
                                        {"27 01", "7F"},          {"28 01 01", "7F"},
                                        {"85 02", "7F"},          {"2E F1 90 00", "31"},
                                        {"2E 02 01 00", "13"},    {"2E 02 01 3F 80 00 00", "33"},
                                        {"2E 02 04 02", "31"},    {"31 01 03 01", "31"},
                                        {"31 04 03 01", "12"},    {"3E", "13"},
                                        {"3E 01", "12"},          {"3E 81", "12"}})
        steps.push_back(ask(request, fmt::format("7F {:.2} {}", request, code).c_str()));
    EXPECT_THAT(play(steps), ends_with(0));
}

TEST_F(Uds, IsSilentWhereItIsToBe) {
    const char* const to_all = ", functional: true";
    EXPECT_THAT(play({ask("3E 80", "none"), ask("10 83", "none"), ask("22 F1 86", "62 F1 86 03", to_all),
                      ask("22 12 34", "none", to_all), ask("34 00", "none", to_all), ask("22 F1", "7F 22 13", to_all),
                      ask("62 F1 90", "none")}),
                ends_with(0));
}

TEST_F(Uds, AScenarioFailsOnAnotherResponse) {
    EXPECT_THAT(play({ask("3E 00", "7E 01")}), ends_with(1, "7E 00 (TesterPresent response)"));
    EXPECT_THAT(play({ask("3E 00", "7E")}), ends_with(1));
    EXPECT_THAT(play({ask("3E 00", "none")}), ends_with(1));
    EXPECT_THAT(play({"request: {uds: 22 12 34}"}), ends_with(1, "refused: requestOutOfRange"));
    EXPECT_THAT(play({"request: {uds: 3E 00, channel: bus, to: 0x7E1, from: 0x7E9}"}), ends_with(1, "no response"));
    EXPECT_THAT(play({"expect: {fault: TooHigh, within: 100ms}"}), ends_with(1, "the status 0x"));
}

TEST_F(Uds, AWriteNeedsItsRightItsModeAndItsRange) {
    const char* const curve = "2E 02 02 00 00 00 00 41 20 00 00 3F 80 00 00 40 A0 00 00";
    EXPECT_THAT(
        play({"set: {bus.Level.Value: 100}", "unlock: true", ask("2E 02 01 40 40 00 00", "7F 2E 31"),
              ask("2E 02 01 7F C0 00 00", "7F 2E 31"), "expect: {signal: bus.Scaled.Value, is: 30, within: 50ms}",
              ask("2E 02 01 40 0C CC CD", "6E 02 01"), "expect: {signal: bus.Scaled.Value, is: 220, within: 50ms}",
              ask(curve, "7F 2E 22"), "switch: parked", ask(curve, "6E 02 02"), ask("10 03", "50 03 .."),
              ask("2E 02 01 3F 80 00 00", "7F 2E 33"), "expect: {counter: parameter_changes, is: 2}"}),
        ends_with(0));
}

TEST_F(Uds, AWriteIsInTheRecordingAndIsTold) {
    const std::string log = folder_.write("in.log", "(1.0) can0 7E0#042E020400\n(1.1) can0 001#\n");
    EXPECT_THAT(run(replay(log, {"--record", folder_ / "all.log"})), ends_with(0, "UDS has set scale.enabled=false"));
    EXPECT_THAT(read_text(folder_ / "all.log"), HasSubstr("scale.enabled false"));
}

TEST_F(Uds, WrongKeysBringADelayThatNoSessionOrResetEnds) {
    const std::string seed = ask("27 01", "67 01 .. .. ..");
    EXPECT_THAT(play({ask("10 03", "50 .."), ask("27 02 00 00", "7F 27 24"), seed, ask("27 02 00 00", "7F 27 35"), seed,
                      ask("27 02 00 00", "7F 27 35"), seed, ask("27 02 00 00", "7F 27 36"), ask("11 03", "51 03"),
                      ask("10 03", "50 .."), ask("27 01", "7F 27 37"), "wait: 1s", seed, ask("27 02 00 00", "7F 27 36"),
                      "wait: 1s", "unlock: true", ask("27 01", "67 01 00 00")}),
                ends_with(0));
}

TEST_F(Uds, ASessionEndsWithoutItsTesterAndUndoesWhatThatDid) {
    EXPECT_THAT(
        play({ask("10 03", "50 .."), ask("28 01 01", "68 01"),
              "never: {message: bus.Scaled, allow_silence: true, for: 1500ms}",
              ask("3E 80", "none", ", functional: true"),
              "never: {message: truck.Echo, allow_silence: true, for: 1800ms}",
              "expect: {message: bus.Scaled, within: 300ms}", ask("22 F1 86", "62 F1 86 01"),
              "expect: {counter: services.diagnostics.session_timeouts, is: 1}", ask("10 03", "50 .."),
              ask("28 02 F1", "68 02"), "expect: {counter: channels.bus.inputs.Level.ignored, above: 0, within: 100ms}",
              "never: {counter: channels.truck.inputs.Order.ignored, rises_by: 1, for: 300ms}"}),
        ends_with(0));
}

TEST_F(Uds, MessagesComeBackWhenTheModeNoLongerAllowsTheirSilence) {
    EXPECT_THAT(play({ask("10 03", "50 .."), ask("28 01 01", "68 01"), "switch: parked",
                      "expect: {message: bus.Scaled, within: 50ms}", ask("28 01 01", "7F 28 22")}),
                ends_with(0));
}

TEST_F(Uds, ARequestEndsALongResponseThatItsTesterHasLeft) {
    feed("can0", {"10 7E0#021003", "20 7E0#0322F190", "40 7E0#053101030100"});
    EXPECT_EQ(sent(0x7E8).back(), "057101030101");
}

TEST_F(Uds, AScenarioIsNotFooledByALateOrMissingResponse) {
    const std::string extended = ask("10 03", "50 ..");
    EXPECT_THAT(play({"wait: 50ms", ask("3E 00", "7E 00"), ask("22 01 01", "none", ", within: 1us"),
                      "request: {uds: 22 12 34}"}),
                Not(testing::Field(&Finished::output, HasSubstr("test.yaml:7: passed"))));
    EXPECT_THAT(play({"expect: {fault: 0x123456, is_not: stored}"}), ends_with(1, "has no such code"));
    EXPECT_THAT(play({extended, "request: {uds: 31 81 03 01 02}", "request: {uds: 31 81 03 01 00}"}), ends_with(0));
}

TEST_F(Uds, ARoutineReachesItsTaskAndKeepsTheTesterWaiting) {
    feed("can0", {"10 7E0#021003", "20 7E0#053181030100", "60 7E0#0431010301", "100 7E0#05318203011E",
                  "200 7E0#0322F186", "3200 7E0#0531010301FF", "11300 7E0#0322F186"});
    EXPECT_THAT(sent(0x7E8),
                ElementsAre("065003003201F4", "037F3124", "037F3178", "037F2221", "037F3178", "057102030102",
                            "037F3178", "037F3178", "037F3178", "037F3178", "037F3110", "0462F18603"));
    EXPECT_EQ(time_of(0x7E8, 2), 125ms);
}

TEST_F(Uds, AResetEndsTheProgramOnlyForWhomTheFileAllows) {
    EXPECT_THAT(play({ask("11 01", "7F 11 33"), "wait: 100ms"}), ends_with(0));
    const Finished reset = play({"unlock: true", ask("11 01", "51 01"), "wait: 100ms"}, {"--keep-logs"});
    EXPECT_THAT(reset, ends_with(1, "a tester has asked for a reset"));
    EXPECT_EQ(frames_of(log_, 0x7E8).back().data[1], 0x51);
}

TEST_F(Uds, AFloodOfRequestsMovesNoControlFrame) {
    Arguments flood;
    for (int i = 0; i < 4000; ++i)
        flood.push_back(fmt::format("{} {}", i / 4.0,
                                    i % 3 == 0 ? "7E0#0322F186" : (i % 3 == 1 ? "600#1FFF000102030405" : "7F0#FF00")));
    feed("can0", {"999.75 001#"});
    const std::vector<can::Frame> alone = frames_of(sent_, 0x200);
    feed("can0", flood);
    EXPECT_TRUE(std::ranges::equal(alone, frames_of(sent_, 0x200), {}, &can::Frame::time, &can::Frame::time));
    const nlohmann::json uds = stats()["services"]["diagnostics"];
    EXPECT_EQ(uds["requests"].get<int>() + uds["ignored"].get<int>(), 1334);
    for (std::size_t i = 1; i < uds["frames_out"]; ++i)
        ASSERT_GE(time_of(0x7E8, i) - time_of(0x7E8, i - 1), 2700us) << i;
}

TEST_F(IsoTp, APortTakesAndGivesMessagesAtThePaceThatEachEndAsksFor) {
    feed("can0",
         {"10 600#102300010203040A", "20 600#2106070809000000", "21 600#2200000000000000", "22 600#2300000000000000",
          "23 600#2400000000000000", "30 600#25FF", "40 600#310000", "900 600#300214", "1000 600#3000F1"});
    EXPECT_THAT(sent(0x608), ElementsAre("300401", "300401", "1023FF0000000000", "2100000000000000", "2200000000000000",
                                         "2300000000000908", "2407060A04030201", "2500"));
    EXPECT_EQ(time_of(0x608, 4) - time_of(0x608, 3), 20ms);
    EXPECT_EQ(time_of(0x608, 6) - time_of(0x608, 5), 2ms);
}

TEST_F(IsoTp, EachAddressingHasItsOwnFrames) {
    feed("can0",
         {"10 6F1#1102AABB", "20 6F1#1002AABB", "30 1CDA10F1##10009010203040506070809CC", "40 18DA10F2#020102"});
    EXPECT_THAT(sent(0x610), ElementsAre("F102BBAA55555555"));
    EXPECT_THAT(sent(0x18DAF110), ElementsAre("0009090807060504030201CC"));
}

TEST_F(IsoTp, WhatBreaksOffIsCounted) {
    feed("can0",
         {"10 600#1010000102030405", "20 600#2206070809000000", "30 600#1010000102030405", "1100 600#2106070809000000",
          "1200 600#1000000010000000", "1300 600#00", "1400 600#1008000102030405", "1410 600#210607", "2500 001#"});
    EXPECT_THAT(sent(0x608), ElementsAre("300401", "300401", "320401", "300401", "1008070605040302"));
    const nlohmann::json counters = stats()["services"]["bus.plain"];
    EXPECT_EQ(std::tuple(counters["interrupted"], counters["timeouts"], counters["malformed"], counters["refused"]),
              std::tuple(1, 2, 2, 1));
}

TEST_F(IsoTp, ATimeoutBehindWaitingFramesComesInItsTurn) {
    feed("can0", {"10 600#1008000102030405", "20 600#210607", "1019 600#0101", "1019.3 600#0102", "1019.6 600#0103"});
    EXPECT_EQ(stats()["services"]["bus.plain"]["received"], 4);
}

TEST_F(Uds, DecodeJoinsTransfersAndNamesTheServices) {
    const std::string log = drive({ask("22 F1 90", "62 .."), ask("34 00", "7F .."), "wait: 200ms"});
    const Arguments decode{build_folder() / "bin/executor-ctl", "decode", log, "--dbc",
                           source_folder() / "tests/service/truck.dbc"};
    EXPECT_THAT(run(decode),
                ends_with(0, "ReadDataByIdentifier  22 F1 90", "ReadDataByIdentifier response  62 F1 90 41 20 22",
                          "RequestDownload refused: serviceNotSupported", "Serial"));
    EXPECT_THAT(run(joined(decode, {"--json"})),
                ends_with(0, R"("message":"RequestDownload","signals":{},"isotp":"3400"})"));
    const std::string cut = folder_.write("cut.log", "(1.0) can0 6F1#10023E00\n(2.0) can0 6F1#10100A0102030405\n");
    EXPECT_THAT(run({decode[0], "decode", cut, "--isotp", "6F1", "--extended-addressing"}),
                ends_with(0, "TesterPresent  3E 00", "1 transfers of ISO-TP or J1939 are not whole"));
}

}  // namespace
}  // namespace executor::test
