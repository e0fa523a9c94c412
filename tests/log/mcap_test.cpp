#include <fmt/core.h>

#include <random>

#include "src/recording/log_recorder.hpp"
#include "src/ros/msg_text.hpp"
#include "src/ros/sample_cdr.hpp"
#include "tests/log/ctl.hpp"
#include "tests/log/logs.hpp"
#include "tests/support/ends_with.hpp"
#include "tests/support/mcap.hpp"

namespace executor::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

class Mcap : public CtlTest {
protected:
    /// Every kind of frame, every second of them sent, in chunks of `per_chunk`. Returns the file's bytes.
    [[nodiscard]] std::string written(std::size_t per_chunk = 3) const {
        auto writer = must(can::LogWriter::create(file_));
        std::size_t count = 0;
        for (const std::string& line : every_kind_of_frame()) {
            can::LogEntry entry = must(can::parse_candump_line(line));
            entry.sent = ++count % 2 == 0;
            writer.append(entry);
            if (count % per_chunk == 0) must(writer.flush());
        }
        must(writer.finish());
        return read_text(file_);
    }

    [[nodiscard]] ReadLog read(std::string_view bytes) const {
        std::filesystem::remove(folder_ / "b.mcap");  // ext4 waits for the disk when a file is overwritten
        return read_log(folder_.write("b.mcap", bytes));
    }

    static std::string replaced(std::string bytes, std::string_view part, std::string_view other) {
        return bytes.replace(bytes.find(part), other.size(), other);
    }

    std::string file_ = folder_ / "a.mcap";
};

TEST_F(Mcap, KeepsEveryKindOfFrameAndItsDirection) {
    const ReadLog log = read(written());
    EXPECT_EQ(log.lines(), every_kind_of_frame());
    for (std::size_t i = 0; i < log.entries.size(); ++i) EXPECT_EQ(log.entries[i].sent, i % 2 == 1);
    EXPECT_EQ(log.error, "");
    EXPECT_THAT(log.warnings, IsEmpty());
}

TEST_F(Mcap, KeepsNanosecondsAndANameThatNoRosTopicMayHave) {
    const can::LogEntry entry{"2nd-bus", {.time = Time{1'700'000'000'123'456'789ns}}};
    auto writer = must(can::LogWriter::create(file_));
    writer.append(entry);
    must(writer.finish());
    EXPECT_EQ(read_log(file_).entries.at(0).frame, entry.frame);
    EXPECT_EQ(read_log(file_).entries.at(0).interface, "2nd-bus");
    EXPECT_THAT(read_text(file_), HasSubstr("/can/_2nd_bus"));
}

TEST_F(Mcap, GivesTheWholeChunksAndSaysSoWhereverItIsCut) {
    const std::string bytes = written();
    const std::vector<std::string> all = every_kind_of_frame();
    std::vector<std::size_t> counts;
    for (std::size_t size = 1; size < bytes.size(); ++size) {
        const ReadLog log = read(bytes.substr(0, size));
        const std::vector<std::string> lines = log.lines();
        ASSERT_TRUE(std::equal(lines.begin(), lines.end(), all.begin())) << size;
        ASSERT_THAT(log.warnings.empty() ? log.error : log.warnings[0], HasSubstr(" is cut ")) << size;
        if (counts.empty() || counts.back() != lines.size()) counts.push_back(lines.size());
    }
    EXPECT_THAT(counts, ElementsAre(0, 3, 6, 7));
}

TEST_F(Mcap, NoticesAChangeOfAnyByte) {
    const std::string bytes = written(100);
    for (std::size_t at = 0; at < bytes.size(); ++at) {
        std::string damaged = bytes;
        damaged[at] = static_cast<char>(damaged[at] ^ (1 << at % 8));
        const ReadLog log = read(damaged);
        ASSERT_FALSE(log.error.empty() && log.warnings.empty()) << at;
        if (log.error.empty() && log.entries.size() < 7) {
            ASSERT_THAT(log.warnings[0], Not(HasSubstr("no message is missing"))) << at;
        }
    }
}

TEST_F(Mcap, NamesWhatItCannotRead) {
    const std::string bytes = written();
    const std::size_t chunk = bytes.find("zstd");
    EXPECT_THAT(read("(1.0) can0 001#01\n").error, HasSubstr("this is no MCAP file"));
    EXPECT_THAT(read(replaced(bytes, "zstd", "lzma")).error, HasSubstr("packed with 'lzma'"));
    EXPECT_THAT(read(replaced(bytes, "format", {"format\1\0\0\0002", 11})).error,
                HasSubstr("format 2, and this release reads 1"));
    EXPECT_THAT(read(std::string{bytes}.replace(chunk - 8, 1, "!")).error, HasSubstr("a chunk's CRC is wrong"));
    EXPECT_THAT(read(std::string{bytes}.replace(chunk - 12, 1, "!")).error, HasSubstr("more than the limit of 512"));
    EXPECT_THAT(read(bytes + bytes).warnings, ElementsAre(HasSubstr("what follows its end")));
    EXPECT_EQ(read("").error, "");
}

TEST_F(Mcap, IsReadUnderAnUpperCaseNameAndPackedWithGzip) {
    const std::string file = folder_.write("A.MCAP", written());
    ASSERT_EQ(run({"/usr/bin/env", "gzip", "-k", file}).status, 0);
    EXPECT_EQ(read_log(file).lines(), every_kind_of_frame());
    EXPECT_EQ(read_log(file + ".gz").lines(), every_kind_of_frame());
    EXPECT_THAT(ctl({"stats", folder_.write("c.mcap", read_text(file + ".gz"))}), fails(1, "add .gz to its name"));
}

TEST_F(Mcap, ItsMakersLibraryReadsItByItsIndexAndAsAStream) {
    SKIP_IF(mcap_peer_obstacle());
    // So many chunks that their index waits in a file.
    auto writer = must(can::LogWriter::create(file_));
    for (std::uint32_t id = 0; id < 500; ++id) {
        writer.append({"can0", {.time = Time{id * 1s}, .id = id, .length = 1, .fd = true, .data = {7}}, true});
        must(writer.flush());
    }
    const std::string last =
        R"(/can/can0 499000000000 {"id":499,"extended":false,"remote":false,"error":false,"fd":true,)"
        R"("bit_rate_switch":false,"error_state":false,"sent":true,"data":[7]})";
    EXPECT_THAT(mcap_peer("streamed", file_), ends_with(0, last + "\ncut"));
    must(writer.finish());
    EXPECT_THAT(mcap_peer("streamed", file_), ends_with(0, last + "\nwhole"));
    EXPECT_THAT(mcap_peer("indexed", file_), ends_with(0, last + "\nexecutor format 1, profile 'ros2'"));
}

TEST_F(Mcap, ReadsWhatThatLibraryWritesAndSaysWhatAConversionLeavesOut) {
    SKIP_IF(mcap_peer_obstacle());
    for (const std::string way : {"chunked", "unchunked"}) {
        ASSERT_THAT(mcap_peer(way, file_), ends_with(0));
        const std::string copy = folder_ / (way + ".mcap");
        EXPECT_THAT(ctl({"convert", file_, copy}), AllOf(StartsWith("0"), HasSubstr("1 attachments")));
        EXPECT_THAT(messages_on("/notes", copy), ElementsAre(std::pair{Time{1500ms}, R"({"road":"wet"})"}));
        EXPECT_THAT(ctl({"convert", copy, folder_ / "a.log"}), HasSubstr("keeps more than frames: /notes"));
        EXPECT_EQ(read_text(folder_ / "a.log"),
                  "(0000000001.000000) body 1A5#0102\n(0000000002.000000) body 00000005##003\n");
    }
    ASSERT_THAT(mcap_peer("lz4", file_), ends_with(0));
    EXPECT_THAT(ctl({"stats", file_}), fails(1, "packed with 'lz4'"));
}

class McapSignals : public Mcap {
protected:
    std::string dbc_ = folder_.write("a.dbc", R"(BO_ 256 Paged: 2 A
 SG_ Page M : 0|8@1+ (1,0) [0|0] "" B
 SG_ Volts m0 : 8|8@1+ (0.5,0) [0|0] "V" B
 SG_ Heat m1 : 8|8@1- (1,0) [0|0] "" B
)");
    std::string log_ = folder_.write("a.log", "(1.0) can0 100#0003\n(2.0) can0 100#01FF\n(3.0) can0 200#00\n");
};

TEST_F(McapSignals, AConversionAddsThoseThatEachFrameHas) {
    ASSERT_EQ(ctl({"convert", log_, file_, "--dbc", dbc_}), "0: ");
    const auto decoded =
        ElementsAre(std::pair{Time{1s}, R"({"Page":0,"Volts":1.5})"}, std::pair{Time{2s}, R"({"Page":1,"Heat":-1})"});
    EXPECT_THAT(messages_on("/can/can0/Paged", file_), decoded);
    EXPECT_EQ(read_log(file_).lines(), read_log(log_).lines());

    const std::string copy = folder_ / "copy.mcap";
    EXPECT_EQ(ctl({"convert", file_, copy}), "0: ");
    EXPECT_THAT(messages_on("/can/can0/Paged", copy), decoded);
    EXPECT_THAT(ctl({"convert", file_, copy, "--dbc", dbc_}), StartsWith("0"));
    EXPECT_THAT(messages_on("/can/can0/Paged", copy), decoded);
    EXPECT_THAT(ctl({"convert", file_, copy, "--id", "200"}), HasSubstr("2 messages are left out"));
    EXPECT_THAT(ctl({"convert", file_, folder_ / "b.log", "--dbc", dbc_}), fails(1, "no room for the signals"));

    SKIP_IF(mcap_peer_obstacle());
    EXPECT_THAT(mcap_peer("indexed", file_),
                ends_with(0, R"(/can/can0/Paged 2000000000 {"Page":1,"Heat":-1})", "profile ''"));
}

TEST_F(Mcap, EveryToolForSignalsSeesALongJ1939Message) {
    const std::string dbc = folder_.write("a.dbc", R"(BO_ 2566852613 Tank: 9 A
 SG_ Level : 64|8@1+ (2,0) [0|0] "" B
BA_ "VFrameFormat" BO_ 2566852613 3;
)");
    const auto transfer = [&](const char* name, const char* last) {
        return folder_.write(name, std::string{"(1.0) can0 1CECFF05#20090002FF10FF00\n"
                                               "(1.05) can0 1CEBFF05#0100000000000000\n"} +
                                       last);
    };
    const std::string log = transfer("a.log", "(1.1) can0 1CEBFF05#020015FFFFFFFFFF\n");
    const std::string other = transfer("b.log", "(1.1) can0 1CEBFF05#020016FFFFFFFFFF\n");

    EXPECT_EQ(ctl({"table", log, "--dbc", dbc, "--id", "18FF1005"}), "0: time,Tank.Level\n1.000000,\n1.100000,42\n");
    EXPECT_THAT(ctl({"table", transfer("c.log", ""), "--dbc", dbc}), HasSubstr("1 transfers of J1939 are not whole"));
    EXPECT_THAT(ctl({"compare", log, other, "--dbc", dbc}), AllOf(StartsWith("1"), HasSubstr("42  44")));
    EXPECT_EQ(ctl({"convert", log, file_, "--dbc", dbc}), "0: ");
    EXPECT_THAT(messages_on("/can/can0/Tank_18FF1005", file_), ElementsAre(std::pair{Time{1100ms}, R"({"Level":42})"}));
    EXPECT_EQ(read_log(file_).lines(), read_log(log).lines());
    if (const std::string plot = ctl({"plot", log, "--dbc", dbc, "Level", "-o", folder_ / "a.html"});
        plot.find("libjs-dygraphs") == std::string::npos) {
        EXPECT_EQ(plot, "0: ");
        EXPECT_THAT(read_text(folder_ / "a.html"), HasSubstr("Tank.Level"));
    }
}

TEST(RosLayout, HasNamesThatRosAllowsAndListsOfItsOwnKind) {
    const std::array<ipc::detail::FieldConfig, 6> fields{{{"u8_list3", "count", "u32"},
                                                          {"u8_list3", "items", "u8", 4, 3, 0, true},
                                                          {"my_type", "leadGap_", "u8_list3", 0, 0, 8},
                                                          {"my_type", "lead_gap", "f64", 8},
                                                          {"my_type", "GPS", "Opaque", 16, 0, 2},
                                                          {"MyType", "_1", "i16", 0, 2}}};
    ros::Layouts layouts{"My-System", fields};
    const ros::Layout& layout = layouts.of("my_type", 24);
    EXPECT_EQ(ros::type_name(layouts.of("MyType", 4)), "my_system_msgs/msg/MyType2");
    EXPECT_EQ(ros::msg_text(layouts.of("MyType", 4)), "int16[2] x1\n");
    EXPECT_EQ(ros::msg_text_with_parts(layout), "uint8[<=3] lead_gap\nfloat64 lead_gap2\nmy_system_msgs/Opaque gps\n" +
                                                    std::string(80, '=') +
                                                    "\nMSG: my_system_msgs/Opaque\nuint8[2] data\n");

    std::array<std::byte, 24> sample{std::byte{200}};
    std::string message;
    ros::to_cdr(layout, sample.data(), message);
    EXPECT_TRUE(ros::from_cdr(layout, message, sample.data()));
    EXPECT_EQ(sample[0], std::byte{3});
    EXPECT_FALSE(ros::from_cdr(layout, message.substr(0, message.size() - 1), sample.data()));
    message[4] = 4;
    EXPECT_FALSE(ros::from_cdr(layout, message, sample.data()));
}

class McapRecorder : public Mcap {
protected:
    McapRecorder() { recorder_->follow(journal_, {.system = "car"}, {}); }

    void start() {
        must(recorder_->open_files());
        recorder_->start({clock_.now(), clock_.now()});
    }

    Clock clock_{Time{1s}};
    can::Journal journal_;
    std::unique_ptr<can::LogRecorder> recorder_ =
        must(can::LogRecorder::create(clock_, file_, {}, OldFile::is_set_aside));
};

TEST_F(McapRecorder, IsAtMost600msBehindAtAnyMoment) {
    can::Tap* tap = recorder_->tap("can0", can::LogRecorder::Direction::received);
    start();
    for (std::size_t frames = 1; frames <= 100; ++frames) {
        clock_.advance_to(clock_.now() + 20ms);
        tap->copy({.time = clock_.now()});
        recorder_->step();
        const ReadLog log = read_log(file_);
        ASSERT_EQ(log.error, "");
        ASSERT_GE(log.entries.size() + 600ms / 20ms, frames);
    }
}

TEST_F(McapRecorder, KeepsImagesWholeAndCountsThoseThatFindNoRoom) {
    const ipc::detail::TopicConfig camera{.name = "camera", .size = 5U << 20U, .type = "Image"};
    ipc::SampleTap* tap = recorder_->tap(camera);
    start();
    std::string image(camera.size, '\0');
    std::generate_n(image.begin(), 100'000, [random = std::minstd_rand{}]() mutable { return random(); });
    image.back() = 1;
    ipc::Slot slot{.payload = reinterpret_cast<std::byte*>(image.data()), .stamp = {}, .origins = {}};
    for (int i = 0; i < 19; ++i) {
        slot.stamp = {.committed = clock_.now(), .valid = i == 3};
        tap->copy(slot);
    }

    EXPECT_THAT(recorder_->finish().error().message, HasSubstr("3 samples of camera are missing"));
    EXPECT_EQ(messages_on("/camera/stamp", file_).size(), 16U);
    EXPECT_TRUE(messages_on("/camera", file_).at(0).second.substr(4) == image);
    EXPECT_EQ(messages_on("/executor/run", file_).back().second,
              can::encode(can::RunState{.has_ended = true, .system = "car", .missing = 3}));
}

TEST_F(McapRecorder, ItsLogLinesAreThoseOfRos) {
    SKIP_IF(mcap_peer_obstacle());
    start();
    journal_.note_log_line({.time = Time{1500ms}, .kind = can::Event::Kind::log, .name = "warn", .text = "close"});
    must(recorder_->finish());
    EXPECT_THAT(mcap_peer("indexed", file_),
                ends_with(0, R"(/rosout 1500000000 {"stamp":{"sec":1,"nanosec":500000000},"level":20,"name":"warn",)"
                             R"("msg":"close")"));
}

}  // namespace
}  // namespace executor::test
