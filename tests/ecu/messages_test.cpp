#include "can/codec/protection.hpp"
#include "tests/ecu/ecu.hpp"
#include "tools/model/model.hpp"

namespace executor::test {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST_F(Ecu, EverySendOfAQueuedMessageLeavesInOrderWithItsCounter) {
    const Arguments frames = answers(0x201, {"1 100#0303", "1 100#0302", "2 100#030A"});
    std::string counters;
    std::string indices;
    for (const std::string& frame : frames) {
        counters += frame[5];
        indices += frame[7];
    }
    EXPECT_EQ(counters, "123456789ABCD");
    EXPECT_EQ(indices, "0120101234567");
    EXPECT_EQ(stats()["tasks"]["obey"]["refused_sends"], 2);
    EXPECT_EQ(stats()["tasks"]["obey"]["replaced_sends"], 0);
}

TEST_F(Ecu, EachFrameOfAQueuedWriteCountsInAModeThatHasNoSuchMessage) {
    EXPECT_THAT(answers(0x201, {"1 100#0401", "2 100#0305"}), testing::IsEmpty());
    EXPECT_EQ(stats()["channels"]["bus"]["outputs"]["Burst"]["out_of_mode"], 5);
}

TEST_F(Ecu, ARawPortGetsEachFrameAndSendsOnlyItsOwnIds) {
    const Arguments frames{"1 102#05", "2 7A0#00", "2 7A2#010203", "2 7A3#00", "3 7A1#02", "4 102#06000008", "5 7A1#"};
    EXPECT_THAT(answers(0x7A8, frames), ElementsAre("2 A001054D", "5 A1000608"));
    EXPECT_THAT(sent(0x7A9), ElementsAre("2 A203054D"));
    EXPECT_THAT(sent(0x7AA), testing::IsEmpty());
    EXPECT_EQ(stats()["tasks"]["echo"]["refused_sends"], 1);
}

TEST_F(Ecu, AFrameBelowItsMinLengthIsStillTooShort) {
    EXPECT_THAT(answers(0x7A8, {"1 102#", "2 7A0#00"}), ElementsAre("2 A0010000"));
    EXPECT_EQ(stats()["channels"]["bus"]["inputs"]["Short"]["too_short"], 1);
}

TEST_F(Ecu, APagedScanHasEverySignalInOrder) {
    EXPECT_THAT(
        play({"set: {bus.Cells1.Cell1: 11, bus.Cells1.Cell4: 14, bus.Cells2.Cell2: 22}",
              "expect: {field: 'pack.cells[1]', is: 11, within: 40ms}", "always: {field: 'pack.cells[4]', is: 14}",
              "always: {field: 'pack.cells[8]', is: 22}", "always: {field: 'pack.cells[0]', is: 0}", "wait: 1s"}),
        ends_with(0, "1 passed"));
}

TEST_F(Ecu, SendersWithClocksOfTheirOwnCompleteEveryScan) {
    std::multimap<int, std::string> by_time;
    for (const auto& [id, period] : {std::pair{110, 9}, {111, 10}}) {
        for (int time = 0; time < 1500; time += period)
            by_time.emplace(time, fmt::format("{} {}#{:02X}0000", time, id, time / period % 3));
    }
    Arguments frames;
    for (const auto& [time, frame] : by_time) frames.push_back(frame);
    static_cast<void>(answers(0, frames));
    const nlohmann::json cells = stats()["channels"]["bus"]["inputs"]["cells"];
    EXPECT_EQ(cells["complete"], 50);
    EXPECT_EQ(cells["incomplete"], 0);
    EXPECT_GT(cells["repeated"], 10);
}

TEST_F(Ecu, AScanGetsBackInStepWithBurstsAfterALostPage) {
    Arguments frames;
    for (int round = 0; round < 5; ++round) {
        for (int i = 0; i < 6; ++i) {
            if (round != 1 || i != 4) frames.push_back(fmt::format("{} 11{}#{:02X}0000", 20 * round + i, i / 3, i % 3));
        }
    }
    static_cast<void>(answers(0, frames));
    const nlohmann::json cells = stats()["channels"]["bus"]["inputs"]["cells"];
    EXPECT_EQ(cells["complete"], 4);
    EXPECT_EQ(cells["repeated"], 5);  // all that came of the second burst, so nothing is left over
}

TEST_F(Ecu, APageThatStaysAwayTimesTheScanOut) {
    Arguments frames;
    for (int time = 0; time < 1500; time += 10) {
        frames.push_back(fmt::format("{} 110#{:02X}0000", time, time / 10 % 3));
        if (time < 1200 || time / 10 % 3 != 2) frames.push_back(fmt::format("{} 111#{:02X}0000", time, time / 10 % 3));
        frames.push_back(fmt::format("{} 111#090000", time));
    }
    static_cast<void>(answers(0, frames));
    const nlohmann::json cells = stats()["channels"]["bus"]["inputs"]["cells"];
    EXPECT_EQ(cells["complete"], 40);
    EXPECT_EQ(cells["timeouts"], 1);
    EXPECT_GE(cells["incomplete"], 4);
}

/// The examples of AUTOSAR's E2E Protocol Specification.
class E2e : public testing::Test {
protected:
    [[nodiscard]] std::vector<std::string> first_frames(int length, const std::string& protection) const {
        folder_.write("a.dbc", fmt::format("BO_ 1 M: {} X\n", length));
        const std::string file =
            folder_.write("a.yaml", fmt::format("format: 1\nname: a\nchannels:\n  c: {{interface: can0, dbc: a.dbc, "
                                                "receive: {{M: {{protection: {}}}}}}}\n",
                                                protection));
        model::Diagnostics diagnostics;
        const auto system = model::read_system(file, source_folder() / "targets", diagnostics);
        if (!system) return {diagnostics.text()};
        const can::detail::ProtectionConfig& config = system->channels[0].inputs[0].protections[0].config;
        can::ProtectionSender sender{config};
        can::ProtectionChecker checker{config};
        std::vector<std::string> frames;
        for (int i = 0; i < 2; ++i, sender.sent()) {
            can::Frame frame{.length = static_cast<std::uint8_t>(length)};
            sender.fill(frame);
            EXPECT_EQ(checker.check(frame), can::Verdict{});
            frames.push_back(fmt::format("{:02x}", fmt::join(std::span{frame.data}.first(frame.length), "")));
            for (std::size_t byte = 0; byte < frame.length; ++byte) {
                can::Frame spoilt = frame;
                spoilt.data[byte] ^= 0x10U;
                EXPECT_EQ(checker.check(spoilt).kind, can::Verdict::Kind::corrupt);
            }
        }
        return frames;
    }

    TempDir folder_;
};

TEST_F(E2e, Profile4) {
    EXPECT_THAT(first_frames(16, "{method: e2e_p04, data_id: 0x0a0b0c0d}"),
                ElementsAre("001000000a0b0c0d862b055600000000", "001000010a0b0c0da58e680700000000"));
    EXPECT_EQ(first_frames(24, "{method: e2e_p04, data_id: 0x0a0b0c0d, offset: 8}")[0],
              "0000000000000000001800000a0b0c0d69d7502e00000000");
    EXPECT_THAT(first_frames(8, "{method: e2e_p04, data_id: 1}"), Each(HasSubstr("too few")));
}

TEST_F(E2e, Profile22) {
    const std::string ids = "{method: e2e_p22, data_id_list: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]";
    EXPECT_THAT(first_frames(8, ids + "}"), ElementsAre("1b01000000000000", "9802000000000000"));
    EXPECT_EQ(first_frames(16, ids + ", offset: 8}")[0], "00000000000000001401000000000000");
}

}  // namespace
}  // namespace executor::test
