#include <gmock/gmock.h>
#include <zlib.h>

#include "can/codec/log/limits.hpp"
#include "can/codec/log/log_file.hpp"
#include "src/recording/log_recorder.hpp"
#include "tests/log/logs.hpp"

namespace executor::can {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using test::every_kind_of_frame;
using test::must;
using test::read_log;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string rewritten(std::string_view line) {
    std::string text;
    append_candump_line(text, must(parse_candump_line(line)));
    return text;
}

TEST(Candump, WritesEveryKindOfFrameAsItWasRead) {
    for (const std::string frame : {"1A5#0102", "7FF#", "000001A5#FF", "0A6#R", "0A6#R4",
                                    "123##3000102030405060708090A0B", "20000040#0000000000000000"}) {
        const std::string line = "(1700000100.000900) can0 " + frame + "\n";
        EXPECT_EQ(rewritten(line), line);
    }
}

TEST(Candump, ReadsOtherSpellingsOfTheSameFrame) {
    EXPECT_EQ(rewritten("  (12.5)\tvcan0   1a5#0a0b T\r"), "(0000000012.500000) vcan0 1A5#0A0B\n");
    EXPECT_EQ(rewritten("(1.000000) can0 123#1122334455667788_F"), "(0000000001.000000) can0 123#1122334455667788\n");
}

TEST(Candump, RefusesWhatNoBusCouldCarry) {
    for (const std::string frame : {"800#00", "12#00", "123#0", "123#GG", "123#001122334455667788", "123#R9", "123##",
                                    "123", "123##0001122334455667788", "123#00 11", "FFFFFFFF#00"}) {
        EXPECT_FALSE(parse_candump_line("(1.0) can0 " + frame)) << frame;
    }
    EXPECT_FALSE(parse_candump_line("(1,5) can0 123#00"));
}

TEST(LogReader, GivesEverythingBeforeTheDamageAndNamesItsLine) {
    const test::TempDir folder;
    auto reader =
        must(LogReader::open(folder.write("a.log", "\xEF\xBB\xBF(1.0) can0 001#01\r\n\n# note\n(2.0) can0 002#0")));

    EXPECT_EQ(must(reader.next()).value().frame.id, 1U);
    EXPECT_THAT(reader.next().error().message, HasSubstr("a.log:4: cannot read '(2.0) can0 002#0'"));
}

TEST(LogReader, RefusesAnEndlessLineWithoutReadingOn) {
    EXPECT_THAT(must(LogReader::open("/dev/zero")).next().error().message, HasSubstr("longer than"));
}

TEST(LogWriter, ReportsAFullDisk) {
    auto writer = must(LogWriter::create("/dev/full"));
    writer.append({"can0"});
    EXPECT_THAT(writer.flush().error().report(), HasSubstr("No space left"));
}

class Logs : public testing::Test {
protected:
    [[nodiscard]] test::ReadLog read(std::string_view name, std::string_view bytes) const {
        fs::remove(folder_ / name);  // ext4 waits for the disk when a file is overwritten
        return read_log(folder_.write(name, bytes));
    }

    /// Without the zeros that lead the times. Damage ends the test.
    [[nodiscard]] std::string frames(std::string_view name, std::string_view bytes) const {
        const test::ReadLog log = read(name, bytes);
        if (!log.error.empty()) throw std::runtime_error{log.error};
        std::string text;
        for (const std::string& line : log.lines()) text += line.substr(std::min(line.find_first_not_of("(0"), 10UL));
        return text;
    }

    /// Without the file's name.
    [[nodiscard]] std::string warnings(std::string_view name, std::string_view bytes) const {
        std::string text;
        for (const std::string& line : read(name, bytes).warnings) text += line.substr(line.find(": ") + 2) + '\n';
        return text;
    }

    /// Flushes after each line, as a recorder might. Returns the file's bytes.
    [[nodiscard]] std::string written(std::string_view name, const std::vector<std::string>& lines) const {
        auto writer = must(LogWriter::create(folder_ / name));
        for (const std::string& line : lines) {
            writer.append(must(parse_candump_line(line)));
            must(writer.flush());
        }
        return test::read_text(folder_ / name);
    }

    test::TempDir folder_;
};

TEST_F(Logs, TakeTheirFormatFromTheExtensionAndAreCandumpOtherwise) {
    EXPECT_EQ(frames("a.txt", "(1.0) can0 001#01\n"), "1.000000) can0 001#01\n");
    EXPECT_EQ(frames("a.ASC", "1.0 1 1 Rx d 1 01\n"), "1.000000) can0 001#01\n");
    for (const std::string name : {"a.asc", "a.blf", "a.trc"})
        EXPECT_THAT(read(name, "(1.0) can0 001#01\n").error, HasSubstr(name + ":"));
    EXPECT_THAT(LogWriter::create(folder_ / "a.trc").error().message, HasSubstr("can only be read"));
    EXPECT_EQ(test::read_text(folder_ / "a.trc"), "(1.0) can0 001#01\n");
}

TEST_F(Logs, CountLinesAlikeWithEveryLineEnd) {
    for (const std::string end : {"\n", "\r\n", "\r"}) {
        // At some padding, a CRLF lies across two reads.
        for (std::size_t padding = 65530; padding < 65537; ++padding) {
            std::string text(padding, '#');
            for (const char* line : {"", "(1.0) can0 001#01", "", "bad"}) text.append(line).append(end);
            const auto log = read("a.log", text);
            EXPECT_EQ(log.entries.size(), 1U);
            EXPECT_THAT(log.error, HasSubstr("a.log:4: cannot read 'bad'"));
        }
    }
}

TEST_F(Logs, RefuseWhatIsPastTheLimitsOrNoUtf8) {
    EXPECT_THAT(read("a.asc", "//" + std::string(logs::longest_line, 'x') + "\n").error, HasSubstr("than 1 MiB"));
    EXPECT_THAT(read("a.log", std::string_view{"\xFF\xFE(\0", 4}).error, HasSubstr("UTF-16"));
    EXPECT_THAT(read("a.asc", "0.5 1 1 Rx d 0\n-0.5 1 1 Rx d 0\n").error,
                HasSubstr("a.asc:2: the frame's time is negative"));
    std::error_code refused;
    fs::resize_file(folder_ / "a.log", logs::largest_file + 1, refused);
    if (refused) GTEST_SKIP() << "this file system has no sparse files of 1 TiB";
    EXPECT_THAT(LogReader::open(folder_ / "a.log").error().message, HasSubstr("larger than the limit"));
}

TEST_F(Logs, TellACandumpLineThatWasCutBetweenBytesFromOneThatOnlyLacksItsEnd) {
    const std::string start = "(1.0) can0 001#0102\n(1.0) can1 001#01\n";
    EXPECT_THAT(read("a.log", start + "(2.0) can0 001#01").error, HasSubstr("a.log:3: "));
    for (const char* last : {"(2.0) can0 001#0102", "(2.0) can1 001#01", "(2.0) can0 002#", "(2.0) can0 001#01\n"})
        EXPECT_EQ(read("a.log", start + last).entries.size(), 3U) << last;
}

TEST_F(Logs, CandumpSkipsAndCountsDropsAndXlFrames) {
    const std::string text =
        "DROPCOUNT: dropped 1 CAN frame on 'can0' socket (total drops 1)\n(1.0) can0 001#01\n"
        "(1.5) can0 45123#81:00:12345678#1122 T\nDROPCOUNT: dropped 40 CAN frames on 'any' socket (total drops 41)\n"
        " (1.7)  can0  123 [0002] (45|81:00:12345678) 11 22\n(2.0) can0 002#\n";
    EXPECT_EQ(frames("a.log", text), "1.000000) can0 001#01\n2.000000) can0 002#\n");
    EXPECT_EQ(warnings("a.log", text), "its recorder dropped 41 frames\n2 CAN XL frames are left out\n");
}

TEST_F(Logs, CandumpsScreenIsReadInEveryView) {
    for (const auto& [line, frame] : std::initializer_list<std::pair<std::string, std::string>>{
             {"can0  07B   [2]  01 FE", "07B#01FE"},
             {"can0  7B  [0]", "07B#"},
             {"can0  0000007B   [1]  23   '#'", "0000007B#23"},
             {"can0       07B   [3]  20 5B 27   ' [''", "07B#205B27"},
             {"can0  07B   [5]  remote request", "07B#R5"},
             {"can0  07B  [01]  AA", "07B##0AA"},
             {"can0  TX B E  07B  [02]  AA BB", "07B##3AABB"},
             {"can0  RX - -  07B   [2]  00000001 11111110", "07B#01FE"},
             {"can0  07B   [3]  43`42`41   `CBA`", "07B#414243"},
             {"can0  07B   {C}  01 02 03 04 05 06 07 08", "07B#0102030405060708"},
             {"\033[1m\033[31mcan0\033[0m  07B   [1]  01\033[0m", "07B#01"},
             {"can0  20000044   [8]  00 04 00 00 00 00 00 00   "
              "ERRORFRAME\n\tcontroller-problem{rx-error-warning}\n\tbus-off",
              "20000044#0004000000000000"}}) {
        EXPECT_EQ(frames("a.log", " (001.500000)  " + line + "\n"), "1.500000) can0 " + frame + "\n");
        EXPECT_EQ(frames("a.log", "  " + line + "\n"), "0.000000) can0 " + frame + "\n");
    }
    EXPECT_TRUE(read("a.log", "can0  TX - -  07B   [0]\n").entries.at(0).sent);
    for (const char* line :
         {"can0 07B [2] 01\n", "can0 07B [1] 01 02\n", "can0 07B [9]\n", "can0 07B [1] 0", "bus-off\n",
          "can0 XYZ [0]\n", "(noon) can0 07B [0]\n", "(2023-02-30 00:00:00.0) can0 07B [0]\n"})
        EXPECT_THAT(read("a.log", std::string{"can0 001 [0]\n"} + line).error, HasSubstr("a.log:2: ")) << line;
}

TEST_F(Logs, CandumpsScreenHasDatesOrDistancesOrNoTimes) {
    EXPECT_EQ(frames("a.log", " (2001-09-09 01:46:40.250000)  can0  001   [0]\n(2001-09-09 01:46:41.0) can0 002#\n"),
              "1000000000.250000) can0 001#\n1000000001.000000) can0 002#\n");
    const auto stamped = [](const std::string& last) {
        return " (000.000000) can0 001 [0]\n (002.000000) can0 001 [0]\n (" + last + ") can0 001 [0]\n";
    };
    EXPECT_THAT(frames("a.log", stamped("003.000000")), HasSubstr("\n3.000000) "));
    EXPECT_THAT(frames("a.log", stamped("000.500000")), HasSubstr("\n2.500000) "));
    EXPECT_THAT(warnings("a.log", stamped("000.500000")), HasSubstr("-td"));
    EXPECT_THAT(warnings("a.log", "can0 001 [0]\ncan0 001 [0]\n"), StartsWith("2 frames have no time"));
}

TEST_F(Logs, AreUnpackedIfTheirNameEndsInGz) {
    const auto packed = [&](const std::string& bytes, int copies = 1) {
        gzFile file = ::gzopen((folder_ / "packed").c_str(), "wb");
        ::gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
        ::gzclose(file);
        const std::string member = test::read_text(folder_ / "packed");
        std::string members;
        for (int i = 0; i < copies; ++i) members += member;
        return members;
    };
    for (const std::string name : {"a.log", "a.asc", "a.blf"})
        EXPECT_EQ(read(name + ".GZ", packed(written(name, every_kind_of_frame()))).lines(), every_kind_of_frame());

    std::string twice = packed("(1.0) can0 001#01\n", 2);
    EXPECT_EQ(read("a.gz", twice).entries.size(), 2U);
    const auto cut = read("a.gz", twice.substr(0, twice.size() - 4));
    EXPECT_EQ(cut.entries.size(), 2U);
    EXPECT_THAT(cut.error, HasSubstr("a.gz: the packed data is cut short"));
    EXPECT_THAT(read("a.log", twice).error, HasSubstr("packed with gzip"));
    twice[twice.size() - 6] ^= 1;
    EXPECT_THAT(read("a.gz", twice).error, HasSubstr("is damaged"));
    EXPECT_THAT(read("a.gz", packed(std::string(logs::longest_line - 1, '#') + '\n', 400)).error,
                HasSubstr("200 times its size"));
}

TEST_F(Logs, AscTakesANamesIdFromTheEndOfItsRow) {
    const std::string text =
        "1.0 1 ACC1 Rx d 0 Length = 1 BitCount = 2 ID = 291\n2.0 1 AB Rx r 1 Length = 1 ID = 16x\n"
        "3.0 1 BEEFx Rx d 0 ID = 5\n4.0 1 100 Rx d 0 ID = 0\n5.0 1 FEED Rx d 0\n6.0 1 B4 Rx d 0 ID = 18";
    EXPECT_EQ(frames("a.asc", text),
              "1.000000) can0 123#\n2.000000) can0 00000010#R1\n3.000000) can0 005#\n4.000000) can0 100#\n"
              "5.000000) can0 0000FEED#\n6.000000) can0 0B4#\n");
    EXPECT_THAT(warnings("a.asc", text), StartsWith("1 ids have no x"));
}

TEST_F(Logs, AscCountsFromItsDate) {
    const auto time_after = [&](const std::string& header, const std::string& row = "-0.25") {
        const std::string frame = frames("a.asc", header + "\n" + row + " 1 1 Rx d 0\n");
        return frame.substr(0, frame.find(')'));
    };
    EXPECT_EQ(time_after("date Sun Sep 9 01:46:40 am 2001"), "999999999.750000");
    EXPECT_EQ(time_after("date Sun Sep 09 12:00:00.5 AM 2001"), "999993600.250000");
    EXPECT_EQ(time_after("date Sun Sep 9 12:00:01.000 pm 2001"), "1000036800.750000");
    for (const std::string march : {"Mar", "Mrz", "Mär", "M\xE4r"})
        EXPECT_EQ(time_after("date Don " + march + " 1 13:00:01 2001"), "983451600.750000");

    const std::string block = "date Sun Sep 9 01:46:40 2001\nBegin Triggerblock Sun Sep 9 01:46:50 2001\n";
    EXPECT_EQ(time_after(block, "10.0"), "1000000010.000000");
    EXPECT_EQ(time_after(block + "0.0 Start of measurement", "1.0"), "1000000011.000000");
    EXPECT_EQ(time_after(block + "1.0 1 1 Rx d 0\nEnd\nBegin Triggerblock Mon Sep 10 00:00:00 2001", "2.0"),
              "1000000001.000000");
    EXPECT_EQ(time_after(block, "1700000000.0"), "1700000000.000000");
    EXPECT_THAT(warnings("a.asc", "date the ninth\n1.0 1 1 Rx d 0\n"), StartsWith("its date cannot be read"));
}

TEST_F(Logs, ThatStartBeforeZeroWithNoDateAreMovedByWholeSeconds) {
    const std::string text = "-1.5 1 1 Rx d 0\n0.25 CANXL 1 Rx XLFF 1\n0.5 1 1 Rx d 0\n";
    EXPECT_EQ(frames("a.asc", text), "0.500000) can0 001#\n2.500000) can0 001#\n");
    EXPECT_THAT(warnings("a.asc", text), testing::AllOf(HasSubstr("2 s are added"), HasSubstr("1 CAN XL")));
}

TEST_F(Logs, AscGivesEveryKindOfFrameAndNoOtherEvent) {
    EXPECT_EQ(frames("a.asc", R"(date Don Jan 1 00:00:00.0 1970
base hex  no internal events logged
Begin Triggerblock Don Jan 1 00:00:00.0 1970
 0.000000 Start der Messung
 0.000000 CANFD Start of measurement
 0.0 CANFD 1 Statistic: D 0 R 0
 0.1 CAN 1 Status:chip status error active
 0.2 1  Statistic: D 0 R 0 XD 0 XR 0 E 0 O 0 B 0.00%
 0.3 SV: 5 0 1 ::Note = "a text
that goes on"
 0.4 1 J1939TP FECAp 6 0 0 - Rx d 9 01 02 03 04 05 06 07 08 09
 0.5 L1 2A Rx 1 FF checksum = 00
 0.6 1 77 TxRq d 0
 1.0 1 77 Tx d 2 0a FF Length = 1 BitCount = 2 ID = 119
 1,5 2 77x RX D E 01 02 03 04 05 06 07 08 Length = 1
 2.0 1 Gear Rx d 1 03 Length = 1 BitCount = 2 ID = 300x
 3.0 1 77 Rx r
 3.5 1 77 Rx r 6 Length = 1
 4.0 3 ErrorFrame ECC: 10100010
 5.0 CANFD 1 Rx 77 Gear 1 1 9 12 01 02 03 04 05 06 07 08 09 0A 0B 0C 9 9 7000 0 0 0 0 0
 6.0 CANFD 1 Rx 77 0 0 0 0 9 9 1000 0 0 0 0 0
 7.0 CANFD 1 Rx 77 0 0 1 1 55 9 9 200000 0 0 0 0 0
 8.0 CANFD 1 Rx 77 0 0 3 0 9 9 200010 0 0 0 0 0
 9.0 CANFD 2 Tx ErrorFrame Stuff Error
End TriggerBlock)"),
              R"(1.000000) can0 077#0AFF
1.500000) can1 00000077#0102030405060708
2.000000) can0 0000012C#03
3.000000) can0 077#R
3.500000) can0 077#R6
4.000000) can2 20000080#0000000000000000
5.000000) can0 077##30102030405060708090A0B0C
6.000000) can0 077##0
7.000000) can0 077#55
8.000000) can0 077#R3
9.000000) can1 20000080#0000000000000000
)");
}

TEST_F(Logs, AscMayBeDecimalWithTimesThatCountFromAnyRowAbove) {
    EXPECT_EQ(frames("a.asc",
                     "base dec timestamps relative\n1.0 1 256 Rx d 2 16 255\n0.5 1 Statistic: D 1\n"
                     "0.25 1 256x Rx d 0\n"),
              "1.000000) can0 100#10FF\n1.750000) can0 00000100#\n");
}

TEST_F(Logs, AscNamesADamagedRow) {
    for (const char* row :
         {"2.0 1 77 Rx d 2 01\n", "2.0 1 77 Rx d 1 GG\n", "2.0 1 77\n", "2.0 1 Gear Rx d 0\n", "2.0 1 77 Rx d 1 0",
          "2.0 CANF", "2.", "2.0 CANFD 1 Rx 77 0 0 f 65\n", "nonsense\n", "2.0 1? 77 Rx d 0\n",
          "2.0 CANFD 1 R?x 77 0 0 0 0\n", "2.0 1 FFFFFFFFx Rx d 0\n", "// note\n2?0 1 77 Rx d 0\n"}) {
        const auto log = read("a.asc", std::string{"base hex\n1.0 1 77 Rx d 0\n"} + row);
        EXPECT_EQ(log.entries.size(), 1U) << row;
        EXPECT_THAT(log.error, HasSubstr(row[0] == '/' ? "a.asc:4: " : "a.asc:3: ")) << row;
    }
}

TEST_F(Logs, TrcGivesTheFramesOfEveryVersion) {
    EXPECT_EQ(frames("a.trc",
                     ";no version\n1) 1000 0077 1 AB\n2) 1001 FFFFFFFF 4 00 00 00 08 BUSHEAVY\n"
                     "3) 1002 0008 4 ERROR 00 19 08 08\n4) 2000 00000077 3 RTR"),
              "1.000000) can0 077#AB\n2.000000) can0 00000077#R3\n");
    const auto dated = [&](const std::string& version, const std::string& rows) {
        return frames("a.trc", ";$FILEVERSION=" + version + "\n;$STARTTIME=25569,5\n" + rows);
    };
    EXPECT_EQ(dated("1.1", "1) 0.5 Rx 0077 1 AB\n2) 1.0 Warng FFFFFFFF 4\n"), "43200.000500) can0 077#AB\n");
    EXPECT_EQ(dated("1.2", "1) 0.5 2 Tx 0077 1 AB\n"), "43200.000500) can1 077#AB\n");
    EXPECT_EQ(dated("1.3", "1) 0.5 3 Rx 0077 - 2 RTR\n"), "43200.000500) can2 077#R2\n");
    EXPECT_EQ(dated("2.0", ";$COLUMNS=O,T,I,d,l,D\n0.5 FB 0077 Rx 1 AB\n1 ST Rx 00\n2 FE 0077 Rx 0\n"),
              "43200.000500) can0 077##1AB\n43200.002000) can0 077##2\n");
    EXPECT_EQ(dated("2.1",
                    "1 1 BI 2 0077 Rx - 9 01 02 03 04 05 06 07 08 09 0A 0B 0C\n2 2 EV 1 a note\n"
                    "3 3 DT 1 0077 Rx - 12 01 02 03 04 05 06 07 08\n4 4 RR 1 0077 Rx - 1\n"
                    "5 5 DT 1 1CFECA00 Rx - 9 01 02 03 04 05 06 07 08 09\n"),
              "43200.001000) can1 077##30102030405060708090A0B0C\n43200.003000) can0 077#0102030405060708\n"
              "43200.004000) can0 077#R1\n");
}

TEST_F(Logs, TrcOfVersion3CountsWhatIsNoClassicOrFdFrame) {
    const std::string text =
        ";$FILEVERSION=3.0\n1 1000 XL 1 077 Rx - 00 01 0000ABCD 0 0 1 11 22\n2 1000 PE 1 - Rx\n3 1000 OF 1 - Rx\n"
        "4 1000 EN 1 - Rx\n5 1000 ER 1 - Rx\n6 2000 FD 2 077 Tx - - - - - - 1 AB\n";
    EXPECT_EQ(frames("a.trc", text), "2.000000) can1 077##0AB\n");
    EXPECT_EQ(warnings("a.trc", text),
              "1 CAN XL frames are left out\n1 rows that report an error frame are left out\n");
}

TEST_F(Logs, TrcNamesADamagedRow) {
    for (const char* row : {"2 2 DT 1 0077 Rx - 2 AB\n", "2 2 DT 1", "2 2 ?? 1 0077 Rx - 0\n", ";$COLUMNS=N,D\n",
                            "2 2 FD 1 0077 Rx - 16\n", ";$STARTTIME=noon\n", ";$FILEVERSION=9.9\n"}) {
        const auto log = read("a.trc", std::string{";$FILEVERSION=2.1\n1 1 DT 1 0077 Rx - 0\n"} + row);
        EXPECT_EQ(log.entries.size(), 1U) << row;
        EXPECT_THAT(log.error, HasSubstr("a.trc:3: ")) << row;
    }
}

/// Little-endian.
std::string words(std::initializer_list<std::size_t> values) {
    std::string bytes;
    for (const std::size_t value : values) {
        for (unsigned shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(value >> shift);
    }
    return bytes;
}

const std::string blf_header = "LOGG" + words({144}) + std::string(136, '\0');

/// At `tens` times ten microseconds, with a header of version 2 if `longer`.
std::string blf_object(std::size_t type, std::size_t tens, const std::string& body, bool longer = false) {
    const std::size_t size = longer ? 40 : 32;
    return "LOBJ" + words({size + (longer ? 0x2'0000 : 0x1'0000), size + body.size(), type, 1, 0, tens, 0}) +
           std::string(size - 32, '\0') + body + std::string(body.size() % 4, '\0');
}

std::string blf_container(const std::string& contents, bool packed, std::size_t stated_size = 0) {
    std::string body(::compressBound(contents.size()), '\0');
    uLongf size = body.size();
    ::compress(reinterpret_cast<Bytef*>(body.data()), &size, reinterpret_cast<const Bytef*>(contents.data()),
               contents.size());
    body = packed ? body.substr(0, size) : contents;
    return "LOBJ" + words({0x1'0010, 32 + body.size(), 10, packed ? 2U : 0U, 0, stated_size, 0}) + body +
           std::string(body.size() % 4, '\0');
}

const std::string blf_frame = blf_object(1, 100'000, words({0x0100'0001, 0x77, 0xAB, 0}));

TEST_F(Logs, BlfGivesEveryKindOfFrameWhereverItsContainersEnd) {
    const std::string objects =
        blf_frame + blf_object(65, 0, "a text") +
        blf_object(86, 200'000, words({0x0F00'0002, 0x8000'0077, 0x0403'0201, 0x0807'0605, 0, 0}), true) +
        // It states 12 bytes, and stores 4 before its extension.
        blf_object(101, 300'000,
                   words({0x0C'0903, 0x77, 0, 0x3000, 0, 0, 0, 0, 76U << 24U, 0, 0x0403'0201, ~0U, ~0U})) +
        blf_object(101, 400'000, words({0x01'0101, 0x77, 0, 0, 0, 0, 0, 0, 0, 0, 0x55}));
    const std::string expected =
        "1.000000) can0 077#AB\n2.000000) can1 00000077#0102030405060708\n"
        "3.000000) can2 077##1010203040000000000000000\n4.000000) can0 077#55\n";

    EXPECT_EQ(frames("bare.blf", blf_header + objects), expected);
    for (std::size_t border = 0; border <= objects.size(); ++border) {
        const std::string containers =
            blf_container(objects.substr(0, border), true) + blf_container(objects.substr(border), false);
        ASSERT_EQ(frames("a.blf", blf_header + containers), expected) << border;
    }
}

TEST_F(Logs, BlfGivesNoTransmitRequestAndEveryErrorFrame) {
    const std::string bytes =
        blf_header + blf_object(1, 0, words({0x0002'0001, 0x77, 0, 0})) +
        blf_object(100, 0, words({0x0002'0001, 0x77}) + std::string(76, '\0')) +
        blf_object(101, 0, words({1, 0x77, 0, 0, 0, 0, 0, 0, 2U << 16U, 0})) + blf_object(2, 100'000, words({2, 0})) +
        blf_object(104, 200'000, words({0x0808'0803, 0})) + blf_object(139, 0, "") + blf_object(91, 0, "");
    EXPECT_EQ(frames("a.blf", bytes),
              "1.000000) can1 20000080#0000000000000000\n2.000000) can2 20000080#0000000000000000\n");
    EXPECT_EQ(warnings("a.blf", bytes), "1 CAN XL frames are left out\nits recorder lost frames in 1 places\n");
}

TEST_F(Logs, BlfGoesOnAfterAMarkerThatIsLongerThanItSays) {
    const std::string marker = blf_object(96, 0, "lap") + "the GLOBJECT of its text";
    const std::string objects = marker + blf_frame + marker;
    EXPECT_EQ(frames("bare.blf", blf_header + objects), "1.000000) can0 077#AB\n");
    for (std::size_t border = 0; border <= objects.size(); ++border) {
        const std::string containers =
            blf_container(objects.substr(0, border), true) + blf_container(objects.substr(border), false);
        ASSERT_EQ(frames("a.blf", blf_header + containers), "1.000000) can0 077#AB\n") << border;
    }
    // What could have been a frame is told, and behind a frame it is damage.
    const std::string spoilt = "X" + blf_frame.substr(1) + blf_frame;
    EXPECT_THAT(warnings("a.blf", blf_header + blf_object(96, 0, "") + spoilt), StartsWith("48 bytes belong to no"));
    EXPECT_THAT(read("a.blf", blf_header + blf_frame + spoilt).error, HasSubstr("no object starts here"));
}

TEST_F(Logs, BlfGivesWhatACutContainerStillHasAndNothingOfADamagedOne) {
    const std::string start = blf_header + blf_container(blf_frame, false);
    std::string container = blf_container(blf_frame + blf_frame, true);
    container.resize(static_cast<unsigned char>(container[8]));  // without its padding

    const auto cut = read("a.blf", start + container.substr(0, container.size() - 2));
    EXPECT_EQ(cut.entries.size(), 3U);
    EXPECT_THAT(cut.error, HasSubstr("after frame 3: the log is cut short"));

    container.back() ^= 1;
    const auto damaged = read("a.blf", start + container);
    EXPECT_EQ(damaged.entries.size(), 1U);
    EXPECT_THAT(damaged.error, HasSubstr("a.blf: byte 224, after frame 1: a container's packed data is damaged"));
}

TEST_F(Logs, BlfRefusesSizesThatCannotBe) {
    const auto error = [&](const std::string& body) { return read("a.blf", blf_header + body).error; };
    EXPECT_THAT(error("LOBJ" + words({0x1'0010, 0, 10})), HasSubstr("smaller than its header"));
    EXPECT_THAT(error("LOBJ" + words({0x1'0010, 0xFFFF'FFF0, 10})), HasSubstr("limit of 64 MiB"));
    EXPECT_THAT(error(blf_object(1, 0, "")), HasSubstr("too small for its frame"));
    EXPECT_THAT(error(blf_container(blf_frame, true, 1U << 30U)), HasSubstr("limit of 64 MiB"));
    EXPECT_THAT(error(blf_container(std::string(logs::largest_object + 1, '\0'), true)), HasSubstr("limit of 64 MiB"));

    const std::string filler = blf_container(blf_object(65, 0, std::string(1U << 20U, '\0')), true);
    std::string bomb;
    for (int i = 0; i < 1000; ++i) bomb += filler;
    EXPECT_THAT(error(bomb), HasSubstr("200 times its size"));
}

TEST_F(Logs, NumberChannelsByTheirNamesAndSayWhatReadsBackDifferently) {
    auto writer = must(LogWriter::create(folder_ / "a.blf"));
    writer.declare("body");
    for (const char* interface : {"can2", "vcan2", "vcan5", "body"})
        writer.append({interface, {.time = Time{1'700'000'000s}}});
    writer.append({"can2"});
    must(writer.flush());

    std::vector<std::string> names;
    for (const auto& entry : read_log(folder_ / "a.blf").entries) names.push_back(entry.interface);
    EXPECT_THAT(names, ElementsAre("can2", "can1", "can5", "can0", "can2"));
    EXPECT_THAT(writer.warnings(), ElementsAre(HasSubstr("body is channel 1"), HasSubstr("vcan2 is channel 2"),
                                               HasSubstr("reads back as can5"), HasSubstr("1 frames were stamped")));

    for (unsigned i = 0; i < logs::most_channels; ++i) writer.append({"bus" + std::to_string(i)});
    EXPECT_THAT(writer.flush().error().message, HasSubstr("more than 255 interfaces"));
}

TEST_F(Logs, KeepADateInTheirHeader) {
    const std::vector<std::string> lines{"(1700000000.123456) can0 001#\n"};
    EXPECT_THAT(written("a.asc", lines), StartsWith("date Tue Nov 14 10:13:20.123 pm 2023\n"));
    EXPECT_EQ(read_log(folder_ / "a.asc").lines(), lines);
    EXPECT_EQ(read("b.blf", written("a.blf", lines)).lines(), lines);
}

class EachFormat : public Logs, public testing::WithParamInterface<std::string> {
protected:
    std::string name_ = "a." + GetParam();
};

TEST_P(EachFormat, ReadsBackWhatWasWritten) {
    EXPECT_EQ(frames(name_, written(name_, {})), "");
    const auto log = read(name_, written(name_, every_kind_of_frame()));
    EXPECT_EQ(log.error, "");
    EXPECT_EQ(log.lines(), every_kind_of_frame());
}

TEST_P(EachFormat, GivesOnlyTrueFramesWhereverItIsCut) {
    std::vector<std::string> lines = every_kind_of_frame();
    const std::size_t first_half = written(name_, lines).size();
    for (const std::string& line : every_kind_of_frame()) lines.push_back(line);
    const std::string bytes = written(name_, lines);

    for (std::size_t size = first_half, most = lines.size() / 2; size < bytes.size(); ++size) {
        const auto log = read(name_, bytes.substr(0, size));
        const auto got = log.lines();
        if (GetParam() == "log" && log.error.empty() && bytes[size - 1] != '\n' && bytes[size] != '\n') {
            // Nothing shows that a remote frame has lost its length, or its R.
            ASSERT_THAT(lines[got.size() - 1], HasSubstr("#R")) << size;
            continue;
        }
        ASSERT_TRUE(got.size() >= most && std::equal(got.begin(), got.end(), lines.begin())) << size;
        most = got.size();
        if (GetParam() == "blf" && size + 8 < bytes.size()) {
            ASSERT_THAT(log.error, HasSubstr("cut short")) << size;
        }
    }
}

TEST_P(EachFormat, IsWholeAndAtMost100msBehindAtAnyMomentOfARecording) {
    Clock clock{Time{1s}};
    const auto recorder = must(LogRecorder::create(clock, folder_ / name_, {}, OldFile::is_set_aside));
    Tap* tap = recorder->tap("can0", LogRecorder::Direction::sent);
    must(recorder->open_files());

    Time due = clock.now();
    for (std::size_t frames = 1; frames <= 60; ++frames) {
        clock.advance_to(clock.now() + 5ms);
        tap->copy({.time = clock.now()});
        if (clock.now() >= due) due = recorder->step();
        const auto log = read_log(folder_ / name_);
        ASSERT_EQ(log.error, "");
        ASSERT_GE(log.entries.size() + 100ms / 5ms, frames);
    }
    must(recorder->finish());
    const auto log = read_log(folder_ / name_);
    ASSERT_EQ(log.entries.size(), 60U);
    EXPECT_EQ(log.entries[0].sent, GetParam() != "log");
}

TEST_P(EachFormat, TellsOfAFullDiskAtOnceAndAtTheEnd) {
    fs::create_symlink("/dev/full", folder_ / name_);
    const Clock clock;
    std::vector<std::string> told;
    const auto recorder = must(LogRecorder::create(clock, folder_ / name_, {}, OldFile::is_set_aside,
                                                   [&](const Error& error) { told.push_back(error.message); }));
    Tap* tap = recorder->tap("can0", LogRecorder::Direction::received);
    must(recorder->open_files());

    for (int i = 0; i < 2; ++i) {
        tap->copy({.time = clock.now() - 30ms});
        recorder->step();
    }

    EXPECT_THAT(told, ElementsAre(HasSubstr("No space left")));
    EXPECT_THAT(recorder->finish().error().message, HasSubstr("No space left"));
}

INSTANTIATE_TEST_SUITE_P(, EachFormat, testing::Values("log", "asc", "blf"),
                         [](const auto& test) { return test.param; });

void expect_frames_of(const fs::path& input, const fs::path& expected_log, Duration tolerance) {
    SCOPED_TRACE(input);
    const auto log = read_log(input);
    const auto expected = read_log(expected_log);
    EXPECT_EQ(log.error + expected.error, "");
    ASSERT_EQ(log.entries.size(), expected.entries.size());
    // Most of what is expected of ASC files counts from the start of the measurement, and not from 1970.
    const bool lacks_date = input.extension() == ".asc" && expected.entries.at(0).frame.time < Time{24h};
    const Duration start = lacks_date ? log.entries[0].frame.time - expected.entries[0].frame.time : 0s;
    ASSERT_EQ(start % 1ms, 0ms);
    for (std::size_t i = 0; i < log.entries.size(); ++i) {
        Frame frame = log.entries[i].frame;
        frame.time -= start;
        const auto& wanted = expected.entries[i];
        ASSERT_LE(std::chrono::abs(std::exchange(frame.time, wanted.frame.time) - wanted.frame.time), tolerance) << i;
        ASSERT_TRUE(frame == wanted.frame && log.entries[i].interface == wanted.interface) << log.lines()[i];
    }
}

TEST(RealLogs, GiveTheirExpectedFrames) {
    if (!fs::exists(test::can_data() / "logs")) GTEST_SKIP() << "there are no logs in " << test::can_data().string();
    int checked = 0;
    for (const auto& file : fs::recursive_directory_iterator{test::can_data()}) {
        const fs::path& path = file.path();
        const fs::path expected = path.filename().string().starts_with("input.")
                                      ? fs::path{path}.replace_filename("expected.log")
                                      : fs::path{path}.replace_extension(".expected.log");
        if (!file.is_regular_file() || !fs::exists(expected)) continue;
        // python-can, which made the expected values, adds up relative times in a double that holds the date, and
        // drifts by 8 us in 2 s. The test below has the true times.
        const bool is_relative = test::read_text(path).find("timestamps relative") != std::string::npos;
        expect_frames_of(path, expected, is_relative ? 20us : 2us);
        ++checked;
    }
    EXPECT_GT(checked, 0);
}

TEST(RealLogs, RelativeTimesAddUpToTheAbsoluteOnesExactly) {
    const fs::path log = test::can_data() / "logs/drive_relative.asc";
    if (!fs::exists(log)) GTEST_SKIP() << "there is no log " << log.string();
    expect_frames_of(log, test::can_data() / "logs/drive_log2asc.expected.log", 0us);
}

}  // namespace
}  // namespace executor::can
