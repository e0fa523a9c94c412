#include "tests/service/served.hpp"

namespace executor::test {
namespace {

class Xcp : public Served {
protected:
    /// The responses to commands that are sent 10 ms apart, after a connect.
    [[nodiscard]] Arguments responses(const Arguments& commands) const {
        Arguments frames{"1 7F0#FF00"};
        for (const std::string& command : commands)
            frames.push_back(fmt::format("{} 7F0#{}", 10 * frames.size(), command));
        feed("can0", frames);
        const Arguments all = sent(0x7F1);
        EXPECT_EQ(all.at(0), "FF05800808000101");
        return {all.begin() + 1, all.end()};
    }

    /// A recording of the rig's frames, with these commands among them.
    void measure(const Arguments& commands) const {
        std::string text;
        const std::string log = drive({"ramp: {signal: bus.Level.Value, from: 0, to: 100, over: 2s}", "wait: 2s"});
        std::size_t next = 0;
        for (const can::Frame& frame : frames_of(log, 0x100)) {
            const double time = std::chrono::duration<double>{frame.time.time_since_epoch()}.count();
            text += fmt::format("({:.6f}) can0 100#{:02X}\n", time, fmt::join(std::span{frame.data}.first(8), ""));
            if (next < commands.size()) text += fmt::format("({:.6f}) can0 7F0#{}\n", time + 0.01, commands[next++]);
        }
        EXPECT_THAT(run(replay(folder_.write("in.log", text), {"--record-sent", sent_})), ends_with(0));
    }
};

TEST_F(Xcp, AnswersOnlyOnceItIsConnected) {
    EXPECT_THAT(responses({"FD", "FC", "C0", "F6", "FA01", "F506", "FE", "FD"}),
                ElementsAre("FF0000000000", "FE00", "FE20", "FE21", "FF00000006000000", "FF736572766564", "FF"));
}

TEST_F(Xcp, ReachesNothingButItsOwnObjects) {
    EXPECT_THAT(
        responses({"F404000000000020", "F401000004000020", "F402000003000020", "F404000000000000", "F4040000FFFFFFFF",
                   "F404000100000020", "F408000000000020", "F600000000000010", "F00101", "F3000000FFFFFFFF"}),
        ElementsAre("FF9A99993E", "FE24", "FE24", "FE24", "FE24", "FE22", "FE22", "FF", "FE23", "FE24"));
}

TEST_F(Xcp, WritesWholeNumbersWithinTheirRange) {
    // The curve's two values, in frames of 6 and 2 bytes; then one too large, an axis that falls, and half a number.
    EXPECT_THAT(responses({"F600000008000220", "F006000040400000", "F40400000C000220", "F600000008000220",
                           "F006000040400000", "F0028040", "F404000008000220", "F504", "F60000000C000220",
                           "F0040000C040", "F600000000000220", "F0040000A041", "F600000002000220", "F0020000"}),
                ElementsAre("FF", "FF", "FF00000040", "FF", "FF", "FF", "FF00004040", "FF00008040", "FF", "FE22", "FF",
                            "FE22", "FF", "FE22"));
    EXPECT_EQ(stats()["parameter_changes"], 3);
}

TEST_F(Xcp, SendsEverySampleOfItsTaskWithItsTime) {
    measure({"FF00", "D6", "D5000100", "D400000001", "D30000000002", "E20000000000", "E1FF010000000010",
             "E1FF010020000010", "E010000000000100", "DE020000", "DD01"});
    std::vector<can::Frame> frames = frames_of(sent_, 0x7F1);
    std::erase_if(frames, [](const can::Frame& frame) { return frame.data[0] == 0xFF; });
    ASSERT_EQ(frames.size(), 88U);
    for (std::size_t i = 1; i < frames.size(); ++i) {
        const auto microseconds = [&](std::size_t index) {
            return frames[index].data[1] | frames[index].data[2] << 8U;
        };
        EXPECT_EQ(std::tuple(frames[i].data[5] - frames[i - 1].data[5], frames[i].data[6],
                             (microseconds(i) - microseconds(i - 1)) & 0xFFFF),
                  std::tuple(1, 1, 20'000));
    }
}

TEST_F(Xcp, TellsOfSamplesThatTheBusHasNoRoomFor) {
    measure({"FF00", "D6", "D5000100", "D400000040", "E000000000000100", "DE010000"});
    const nlohmann::json counters = stats()["services"]["xcp"];
    EXPECT_EQ(counters["samples"].get<int>() + counters["samples_lost"].get<int>(), 93);
    EXPECT_GT(counters["samples_lost"], 70);
    EXPECT_THAT(sent(0x7F1), testing::Contains("FD06"));
}

TEST_F(Xcp, TheA2lHasTheAddressesThatItServes) {
    const std::string file = folder_ / "served.a2l";
    const std::string generator = build_folder() / "bin/executor-gen";
    EXPECT_THAT(run({generator, "a2l", system_, "-o", file}), ends_with(0));
    const std::string a2l = read_text(file);
    for (const char* part :
         {"CHARACTERISTIC scale.factor \"\" VALUE 0x20000000 scale.factor.layout 0 NO_COMPU_METHOD 0.1 2.2",
          "CHARACTERISTIC scale.curve \"\" CURVE 0x20020000", "MAP 0x20040000", "FIX_NO_AXIS_PTS_Y 3",
          "MEASUREMENT reading._valid \"\" UBYTE NO_COMPU_METHOD 0 0 0 255\n  ECU_ADDRESS 0x10000020",
          "reading.both \"\" SWORD NO_COMPU_METHOD 0 0 -32768 32767\n  ECU_ADDRESS 0x10000018\n  MATRIX_DIM 2",
          "CAN_ID_MASTER 0x7F0 CAN_ID_SLAVE 0x7F1"})
        EXPECT_THAT(a2l, HasSubstr(part));
    EXPECT_THAT(a2l, Not(HasSubstr("scale.fixed")));
    EXPECT_THAT(run({generator, "a2l", source_folder() / "config/gateway/system.yaml", "-o", file}),
                ends_with(1, "has no 'xcp'"));
}

}  // namespace
}  // namespace executor::test
