#include "can/codec/log/mcap_writer.hpp"
#include "tests/ecu/ecu.hpp"
#include "tests/ecu/tasks.hpp"
#include "tests/support/mcap.hpp"

namespace executor::test {
namespace {

class EcuRecording : public Ecu {
protected:
    /// A drive with a camera that falls silent, and with changes from outside and from within.
    void record_drive() const {
        const std::string log = drive(
            {"publish: {topic: camera, every: 33ms, for: 200ms, fields: {objects: [{distance: 7, tags: [4]}, {}]}}",
             "wait: 50ms", command(state, 10), "wait: 20ms", "tune: {obey.scale: 2}", "wait: 20ms", command(state, 11),
             "wait: 300ms", "switch: quiet", "wait: 30ms", command(mode, 0), "wait: 55ms"});
        ASSERT_THAT(rerun(log, {"--record", drive_, "--record-sent", sent_}), ends_with(0));
    }

    [[nodiscard]] Finished rerun(const std::string& log, const Arguments& flags = {}) const {
        return run(replay(log, joined({"--backend", "host"}, flags)));
    }

    /// The drive, with a text replaced in all schemas, metadata and messages. It has no frames.
    [[nodiscard]] std::string edited(const std::vector<std::pair<std::string, std::string>>& changes) const {
        const auto edit = [&](std::string text) {
            for (const auto& [part, other] : changes)
                text = text.find(part) == std::string::npos ? text : replaced(text, part, other);
            return text;
        };
        auto reader = must(can::LogReader::open(drive_));
        reader.give_messages();
        auto writer = must(can::LogWriter::create(folder_ / "edited.mcap"));
        while (const auto entry = must(reader.next())) {
            if (entry->message == nullptr) continue;
            can::mcap::Channel channel = *entry->message->channel;
            const auto& [name, encoding, data] = *channel.schema;
            channel.schema = std::make_shared<can::mcap::Schema>(can::mcap::Schema{name, encoding, edit(data)});
            for (auto& [key, value] : channel.metadata) value = edit(value);
            writer.mcap()->write(writer.mcap()->add(channel), entry->frame.time,
                                 edit(std::string{entry->message->data}));
        }
        must(writer.finish());
        return folder_ / "edited.mcap";
    }

    std::string drive_ = folder_ / "drive.mcap";
    std::string again_ = folder_ / "again.mcap";
};

TEST_F(EcuRecording, AReplayHasTheCameraAndTheChangesAndGivesTheSameFramesAndSamples) {
    record_drive();
    const Finished finished = rerun(drive_, {"--record", again_, "--record-sent", folder_ / "again.log"});

    EXPECT_THAT(finished, ends_with(0, "obey.scale is now 2", "the mode is now quiet", "the mode is now active"));
    EXPECT_THAT(finished.output, Not(HasSubstr("warning")));
    EXPECT_EQ(read_text(folder_ / "again.log"), read_text(sent_));
    EXPECT_THAT(read_text(sent_), HasSubstr("200#16"));
    EXPECT_EQ(read_frames(again_), read_frames(drive_));
    for (const char* topic : {"/camera", "/camera/stamp", "/fused", "/fused/stamp", "/executor/mode"}) {
        EXPECT_GT(messages_on(topic, drive_).size(), 1U) << topic;
        EXPECT_EQ(messages_on(topic, again_), messages_on(topic, drive_)) << topic;
    }
    EXPECT_EQ(stats()["recording"]["lost_samples"], 0);
}

TEST_F(EcuRecording, OtherProgramsDecodeItsSamplesAndChanges) {
    SKIP_IF(mcap_peer_obstacle());
    record_drive();
    EXPECT_THAT(mcap_peer("indexed", drive_),
                ends_with(0, R"({"objects":[{"distance":7,"tags":[4]},{"distance":0,"tags":[]}]})",
                          R"({"cause":1,"objects":2,"nearest":7,"kept":4})", R"({"sum":)", R"({"valid":false,)",
                          R"({"name":"obey.scale","value":"2"})", R"({"mode":"quiet","is_ordered":true,)",
                          R"({"mode":"active","is_ordered":false,)", R"({"has_ended":true,"system":"ecu",)"));
}

TEST_F(EcuRecording, APartOfItBeginsWithWhatStillHolds) {
    record_drive();
    ASSERT_THAT(ctl({"convert", drive_, again_, "--from", "400ms"}), ends_with(0));
    EXPECT_THAT(rerun(again_), ends_with(0, "0.000000] obey.scale is now 2", "0.000000] the mode is now quiet",
                                         "gave no sample of 'camera'"));
}

TEST_F(EcuRecording, WhatDoesNotFitTheSystemIsRefusedOrNamed) {
    record_drive();
    const std::string hash = fmt::format("{:016x}", Objects_layout_hash);
    EXPECT_THAT(
        rerun(edited({{hash, "1"}, {"float32 distance", "float64 distance"}})),
        ends_with(1, "the type of 'camera' has changed", "'float64 distance' where it now has 'float32 distance'"));
    EXPECT_THAT(rerun(edited({{{"\0\1\0\0\2\0\0\0", 8}, {"\0\1\0\0\4\0\0\0", 8}}})),
                ends_with(1, "a message on '/camera' does not fit its schema"));
    EXPECT_THAT(rerun(edited({{"obey.scale", "obey.other"}})), ends_with(1, "a recorded change does not fit"));
    EXPECT_THAT(rerun(edited({{{"ecu\0", 4}, {"abs\0", 4}}})), ends_with(0, "is of 'abs', so its 3 changes"));
    EXPECT_THAT(rerun(drive_, {"--set", "obey.scale=0"}), ends_with(0, "was made with no --set"));
}

TEST_F(EcuRecording, ACrashLeavesItWhole) {
    EXPECT_EQ(rerun(log_of({"10 100#0800", "20 001#"}), {"--record", drive_}).status, -SIGABRT);
    EXPECT_THAT(ctl({"convert", drive_, again_}), testing::Field(&Finished::output, ""));
    EXPECT_EQ(frames_of(drive_, 0x100).size(), 1U);
}

TEST_F(EcuLive, ARecordingIsReadAndReplayedAfterAKill) {
    const std::string drive = folder_ / "drive.mcap";
    start({"--record", drive});
    ASSERT_THAT(ctl({"set", "obey.scale=2"}), ends_with(0));
    ASSERT_TRUE(eventually([&] { return !messages_on("/executor/parameters", drive).empty(); }));
    ecu_->signal(SIGKILL);
    ASSERT_EQ(ecu_->wait().status, -SIGKILL);

    // The status is 1 if the kill has come in the middle of a chunk.
    EXPECT_THAT(run(replay(drive, {"--backend", "host"})).output,
                testing::AllOf(HasSubstr(" is cut "), HasSubstr("obey.scale is now 2")));
    EXPECT_GT(stats()["tasks"]["obey"]["runs"], 0);
}

}  // namespace
}  // namespace executor::test
