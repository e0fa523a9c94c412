#include "tests/service/served.hpp"

namespace executor::test {
namespace {

using J1939 = Served;
using testing::Each;
using testing::IsEmpty;

TEST_F(J1939, LongMessagesComeAndGoInClassicFrames) {
    const std::string log = drive({"set: {truck.Pump.Serial: 87654321, truck.LongOrder.Value: 9}",
                                   "expect: {signal: truck.Report.Serial, is: 87654321, within: 2500ms}",
                                   "expect: {signal: truck.Echo.Long, is: 9, within: 3s}"});
    EXPECT_THAT(read_frames(log), Each(testing::Field(&can::Frame::length, testing::Le(8))));
    const std::vector<can::Frame> packets = frames_of(log, 0x1CEBFF80);
    EXPECT_GE(packets.at(1).time - packets.at(0).time, 50ms);
}

TEST_F(J1939, TakesOnlyWhatIsMeantForIt) {
    feed("can1", {"300 18D08021#0100000000000000", "500 18D03321#0200000000000000", "700 18D0FF21#0300000000000000",
                  "900 001#"});
    std::string values;
    for (const std::string& frame : sent(0x18FF2D80)) values += frame[1];
    EXPECT_THAT(values, testing::MatchesRegex("0*1+3+"));
    EXPECT_EQ(stats()["channels"]["truck"]["inputs"]["Order"]["ignored"], 1);
}

TEST_F(J1939, ClaimsDefendsMovesAndFallsSilent) {
    feed("can1", {"400 18EEFF80#FFFFFFFFFFFFFFFF", "600 18EEFF80#0100000000000000", "1200 18EEFF81#0200000000000000",
                  "1500 18EAFF21#00EE00", "1800 001#"});
    EXPECT_THAT(sent(0x18EEFF80), ElementsAre("3412000000000080", "3412000000000080"));
    EXPECT_EQ(sent(0x18EEFF81).size(), 1U);
    EXPECT_EQ(sent(0x18EEFFFE).size(), 2U);
    for (const can::Frame& frame : read_frames(sent_)) {
        const Duration time = frame.time - Time{100s};
        if (!frame.extended || frame.id >> 8U == 0x18EEFF) continue;
        const bool is_first = (frame.id & 0xFFU) == 0x80;
        EXPECT_TRUE(is_first ? time >= 250ms && time <= 600ms : time >= 850ms && time <= 1200ms)
            << std::hex << frame.id;
    }
    EXPECT_THAT(sent(0x18FF2D81), Not(IsEmpty()));
}

TEST_F(J1939, AnswersRequestsAndRefusesOnlyThoseToItself) {
    feed("can1", {"300 18EA8021#2EFF00", "310 1CEC8021#110201FFFF2EFF00", "330 1CEC8021#130A0002FF2EFF00",
                  "400 18EA8021#34F200", "410 18EAFF21#35F200", "420 18EA3321#2EFF00", "430 18EAFF21#CBFE00"});
    EXPECT_THAT(sent(0x1CEC2180), ElementsAre("100A0002FF2EFF00"));
    EXPECT_THAT(sent(0x1CEB2180), ElementsAre("0100000000000000", "02000007FFFFFFFF"));
    EXPECT_THAT(sent(0x18E8FF80), ElementsAre("01FFFFFF2134F200"));
    EXPECT_THAT(sent(0x18FECB80), ElementsAre("00FF00000000FFFF"));
}

TEST_F(J1939, AFloodOfAPortOrOfRequestsHoldsUpNoClaimAndNoDm1) {
    Arguments frames;
    for (int time = 300; time < 2600; time += 2)
        frames.push_back(fmt::format("{} {}", time, time % 4 == 0 ? "18EFFF22#01" : "18EA8021#34F200"));
    frames.emplace_back("2600 18EEFF80#0100000000000000");
    feed("can1", frames);
    EXPECT_EQ(sent(0x18FECA80).size(), 3U);
    EXPECT_LT(time_of(0x18EEFF81, 0), 2615ms);
}

TEST_F(J1939, EachRequesterIsAnsweredButNotWithAFrameThatComesAnyway) {
    feed("can1", {"300 001#"});
    const std::size_t cyclic = sent(0x18FF2D80).size();
    feed("can1", {"260 18EA8021#2DFF00", "270 18EA8021#2EFF00", "270.1 18EA8022#2EFF00",
                  "290 1CEC8021#FF02FFFFFF2EFF00", "300 001#"});
    EXPECT_EQ(std::tuple(sent(0x1CEC2180).size(), sent(0x1CEC2280).size(), sent(0x18FF2D80).size()),
              std::tuple(1U, 1U, cyclic));
}

TEST_F(J1939, AConnectionThatStallsIsAborted) {
    feed("can1", {"300 1CEC8021#10140003FF00EF00", "310 1CEB8021#0101020304050607", "1200 001#"});
    EXPECT_THAT(sent(0x1CEC2180), ElementsAre("110301FFFF00EF00", "FF03FFFFFF00EF00"));
    EXPECT_EQ(stats()["services"]["truck.j1939"]["timeouts"], 1);
}

TEST_F(J1939, Dm1ShowsTheFaultMemory) {
    const std::string log = drive({"wait: 500ms", "set: {bus.Level.Value: 201}", "wait: 300ms"});
    const std::vector<can::Frame> reports = frames_of(log, 0x18FECA80);
    ASSERT_EQ(reports.size(), 2U);
    EXPECT_THAT(std::span{reports[1].data}.first(8), ElementsAre(0x04, 0xFF, 0x54, 0x00, 0xE2, 0x01, 0xFF, 0xFF));
}

}  // namespace
}  // namespace executor::test
