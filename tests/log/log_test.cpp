#include <gmock/gmock.h>

#include "can/codec/log/log_file.hpp"
#include "tests/support/files.hpp"

namespace executor::can {
namespace {

using test::must;
using testing::HasSubstr;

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

}  // namespace
}  // namespace executor::can
