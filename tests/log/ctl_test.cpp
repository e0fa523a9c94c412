#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <numeric>

#include "tests/log/ctl.hpp"
#include "tests/log/logs.hpp"

namespace executor::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr std::string_view engine_dbc = R"(BO_ 256 Engine: 4 X
 SG_ Speed : 0|16@1+ (0.5,0) [0|0] "km/h, true" X
 SG_ Gear : 16|8@1- (1,0) [0|0] "" X
BO_ 2147483904 Wide: 8 X
 SG_ Count : 0|64@1+ (1,0) [0|0] "" X
BO_ 257 Real: 4 X
 SG_ Ratio : 0|32@1- (1,0) [0|0] "" X
VAL_ 256 Gear -1 "Reverse" ;
SIG_VALTYPE_ 257 Ratio : 1;
)";

std::string joined(const std::vector<std::string>& lines) {
    return std::accumulate(lines.begin(), lines.end(), std::string{});
}

class Ctl : public CtlTest {
protected:
    [[nodiscard]] std::string converted(std::string_view name) const {
        const std::string input = folder_.write("every.log", joined(every_kind_of_frame()));
        EXPECT_EQ(ctl({"convert", input, folder_ / name}), "0: ");
        return folder_ / name;
    }

    std::string dbc_ = folder_.write("engine.dbc", engine_dbc);
    std::string log_ = folder_.write("a.log", "(1.5) can0 100#0300FF00\n(2.0) can0 555#00\n(2.0) can0 100#R4\n");
};

TEST_F(Ctl, ConvertKeepsTheChangesInALogsCommentsOrSaysSo) {
    const auto frame = [](int second) { return "(000000000" + std::to_string(second) + ".000000) can0 100#01\n"; };
    const std::string changed = "# (2.500000) tune a.b [1, 2]\n" + frame(3) + "# (3.500000) hold ready\n";
    const std::string whole = frame(1) + "# (1.200000) tune a.b 1\n# (1.500000) switched off\n" + frame(2) + changed;
    const std::string log = folder_.write("changes.log", "# (a remark)\n" + whole);
    const std::string copy = folder_ / "copy.log";
    EXPECT_EQ(ctl({"convert", log, copy}), "0: ");
    EXPECT_EQ(read_text(copy), whole);
    EXPECT_EQ(ctl({"convert", log, copy, "--from", "1s", "--to", "1.4s"}), "0: ");
    EXPECT_EQ(read_text(copy), "# (2.000000) mode off\n# (2.000000) tune a.b 1\n" + frame(2));
    EXPECT_EQ(ctl({"convert", log, folder_ / "copy.mcap"}), "0: ");
    EXPECT_THAT(ctl({"convert", folder_ / "copy.mcap", copy}),
                testing::AllOf(HasSubstr("4 messages"), HasSubstr("/executor/mode, /executor/parameters")));
    EXPECT_THAT(ctl({"convert", log, folder_ / "copy.blf"}),
                HasSubstr("4 changes of modes and parameters are left out"));
    EXPECT_THAT(ctl({"convert", folder_.write("flight.log", "# (1.0) fail a\n# (2.0) link a off\n" + frame(1)), copy}),
                HasSubstr("2 faults and samples are left out"));
}

TEST_F(Ctl, DecodesIntoATableJsonOrCsv) {
    EXPECT_EQ(ctl({"decode", "--dbc", dbc_, log_}),
              "0:              time  interface       id  message  signal         value\n"
              "         1.500000  can0           100  Engine   Speed            1.5 km/h, true\n"
              "         1.500000  can0           100  Engine   Gear              -1 (Reverse)\n");
    EXPECT_EQ(ctl({"decode", "--dbc", dbc_, "--json", log_}),
              R"(0: {"time":1.500000,"interface":"can0","id":256,"extended":false,"message":"Engine",)"
              R"("signals":{"Speed":1.5,"Gear":-1}})"
              "\n");
    EXPECT_EQ(ctl({"decode", "--csv", "--dbc", dbc_, log_}),
              "0: time,interface,id,extended,message,signal,value,unit\n"
              "1.500000,can0,256,false,Engine,Speed,1.5,\"km/h, true\"\n1.500000,can0,256,false,Engine,Gear,-1,\n");
}

TEST_F(Ctl, WritesValidJsonForAnyValueAndName) {
    const std::string log =
        folder_.write("b.log", "(1.0) a\"\xE9\xC3\xA9 00000100#FFFFFFFFFFFFFFFF\n(1.0) b 101#0000C07F\n");
    const std::string output = ctl({"decode", "--dbc", dbc_, "--json", log});
    EXPECT_THAT(output, HasSubstr("\"interface\":\"a\\\"\uFFFDé\",\"id\":256,\"extended\":true"));
    EXPECT_THAT(output, HasSubstr(R"({"Count":18446744073709551615})"));
    EXPECT_THAT(output, HasSubstr(R"({"Ratio":null})"));
}

TEST_F(Ctl, DecodesEachInterfaceByItsOwnFilesFirst) {
    const std::string radar = folder_.write("radar.dbc", "BO_ 256 Track: 4 X\n");
    const std::string log = folder_.write("b.log", "(1.0) can0 100#00000000\n(1.0) can1 100#00000000\n");

    const std::string both = ctl({"decode", "--dbc", dbc_, "--dbc", "can1=" + radar, "--csv", log});
    EXPECT_THAT(both, testing::AllOf(HasSubstr("can0,256,false,Engine"), HasSubstr("can1,256,false,Track,,,\n")));
    EXPECT_THAT(ctl({"decode", "--dbc", dbc_, "--interface", "can1", log}),
                testing::AllOf(HasSubstr("can1"), testing::Not(HasSubstr("can0"))));
    EXPECT_THAT(ctl({"decode", "--dbc", dbc_, "--interface", "can2", log}), fails(1, "only on can0, can1"));
}

TEST_F(Ctl, DecodesWhatItCanAndSaysWhatItCouldNot) {
    const std::string log = folder_.write("b.log", "(1.0) can0 100#0300\n(2.0) can0 100#03000000\n");
    EXPECT_THAT(ctl({"decode", "--dbc", dbc_, "--json", log}),
                testing::AllOf(HasSubstr(R"({"Speed":1.5})"), HasSubstr("warning: 1 frames were shorter")));
    EXPECT_THAT(ctl({"decode", "--dbc", dbc_, folder_.write("b.log", read_text(log_) + "(3.0) ca")}),
                testing::AllOf(HasSubstr("Engine"), fails(1, "b.log:4: ")));
    EXPECT_THAT(ctl({"decode", "--dbc", dbc_, folder_.write("b.log", "(1.0) can0 555#\n")}),
                HasSubstr("warning: none"));
    EXPECT_THAT(ctl({"decode", "--dbc", log_, log_}), fails(1, "defines no message"));
    EXPECT_THAT(ctl({"decode", "--dbc", dbc_, log_}, [] { ::dup2(::open("/dev/full", O_WRONLY), STDOUT_FILENO); }),
                fails(1, "No space left"));
}

TEST_F(Ctl, SaysWhatALogLacks) {
    const std::string log =
        folder_.write("b.log", "DROPCOUNT: dropped 2 CAN frames on 'can0' socket (total drops 2)\n");
    const auto says_both = testing::AllOf(HasSubstr("dropped 2 frames"), HasSubstr("has no frames"));
    EXPECT_THAT(ctl({"decode", "--dbc", dbc_, log}), says_both);
    EXPECT_THAT(ctl({"convert", log, folder_ / "b.asc"}), says_both);
}

TEST_F(Ctl, RefusesWrongUsageWithStatusTwo) {
    EXPECT_THAT(ctl({}), fails(2, "subcommand"));
    EXPECT_THAT(ctl({"decode", log_}), fails(2, "--dbc"));
    EXPECT_THAT(ctl({"decode", "--dbc", dbc_, "--json", "--csv", log_}), fails(2, "excludes"));
    EXPECT_THAT(ctl({"play", "--speed", "0", log_}), fails(2, "--speed takes"));
    EXPECT_THAT(ctl({"play", "--interface", "can0=", log_}), fails(2, "LOGGED=NAME"));
    EXPECT_THAT(ctl({"record", "--interface", "nosuchcan", "--duration", "5", log_}), fails(2, "has no unit"));
    EXPECT_THAT(ctl({"record", "--interface", "nosuchcan", "--interface", "nosuchcan", log_}), fails(2, "twice"));
}

TEST_F(Ctl, LeavesTheUsersFilesAloneWhenItCannotStart) {
    const std::string precious = read_text(log_);
    fs::create_hard_link(log_, folder_ / "link.blf");

    EXPECT_THAT(ctl({"convert", log_, folder_ / "link.blf"}), fails(1, "would overwrite the input"));
    EXPECT_THAT(ctl({"convert", folder_ / "gone.asc", log_}), fails(1, "No such file"));
    EXPECT_THAT(ctl({"convert", dbc_, log_}), fails(1, "engine.dbc:1: "));
    EXPECT_THAT(ctl({"record", "--interface", "nosuchcan", log_}), fails(1, "no CAN interface 'nosuchcan'"));
    EXPECT_THAT(ctl({"play", "--interface", "can0=nosuchcan", log_}), fails(1, "--interface can0=NAME"));

    EXPECT_EQ(read_text(log_), precious);
}

TEST_F(Ctl, SaysWhenAFormatCannotKeepABusOff) {
    const std::string log = folder_.write("off.log", "(1.0) can0 20000040#0000000000000000\n");
    for (const char* name : {"off.asc", "off.blf"}) {
        const auto finished = test::run({test::build_folder() / "bin/executor-ctl", "convert", log, folder_ / name});
        EXPECT_THAT(finished.output, testing::HasSubstr("1 error frames, such as bus-off"));
    }
}

TEST_F(Ctl, ConvertsEverythingBeforeTheDamage) {
    const std::string damaged = folder_.write("b.log", read_text(log_) + "nonsense\n");
    EXPECT_THAT(ctl({"convert", damaged, folder_ / "b.blf"}), fails(1, "has the 3 frames before"));
    EXPECT_EQ(read_frames(folder_ / "b.blf"), read_frames(log_));
}

TEST_F(Ctl, ShowsProgressOnATerminal) {
    const UniqueFd terminal{::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK)};
    std::array<char, 256> text{};
    if (!terminal || ::unlockpt(terminal.get()) != 0 || ::ptsname_r(terminal.get(), text.data(), text.size()) != 0)
        GTEST_SKIP() << "there are no pseudo-terminals here";
    const std::string endless = folder_ / "endless.log";
    ASSERT_EQ(::mkfifo(endless.c_str(), 0600), 0);
    const Process feeder{{"sh", "-c", "exec yes '(1.0) can0 001#' >\"$0\"", endless}};
    const Process converter{{program(), "convert", endless, "/dev/null"},
                            [&] { ::dup2(::open(text.data(), O_WRONLY | O_NOCTTY), STDERR_FILENO); }};

    text = {};
    ASSERT_TRUE(eventually([&] { return ::read(terminal.get(), text.data(), text.size() - 1) > 0; }));
    EXPECT_THAT(text.data(), testing::ContainsRegex("^\r[0-9]+ frames"));
}

TEST_F(Ctl, WritesWhatPythonCanReads) {
    // Debian's own Python, and isolated, since this project has a folder named can.
    const std::vector<std::string> python{"env", "TZ=UTC", "/usr/bin/python3", "-I", "-c"};
    std::vector<std::string> command = python;
    command.emplace_back("import can");
    if (run(command).status != 0) GTEST_SKIP() << "python-can is not installed (python3-can)";
    command.back() = R"(import can, sys
for name in sys.argv[1:]:
    for m in can.LogReader(name):
        data = "R%d" % m.dlc if m.is_remote_frame else m.data.hex().upper()
        flags = "#%d" % (m.bitrate_switch + 2 * m.error_state_indicator) if m.is_fd else ""
        frame = "%0*X#%s%s" % (8 if m.is_extended_id else 3, m.arbitration_id, flags, data)
        rest = "can1 20000080#" + "0" * 16 if m.is_error_frame else "can%s %s" % (str(m.channel)[-1], frame)
        print("(%017.6f) %s" % (m.timestamp, rest)))";
    for (const char* name : {"b.log", "b.asc", "b.blf"}) command.push_back(converted(name));

    EXPECT_EQ(run(command).output, joined(std::vector(3, joined(every_kind_of_frame()))));
}

TEST_F(Ctl, WritesWhatCanUtilsRead) {
    if (run({"asc2log", "-?"}).status == 127) GTEST_SKIP() << "asc2log is not installed (can-utils)";
    ASSERT_EQ(run({"asc2log", "-I", converted("b.asc"), "-O", folder_ / "from-asc.log"}).status, 0);
    ASSERT_EQ(run({"log2asc", "-I", converted("b.log"), "-O", folder_ / "from-log.asc", "can0", "can1"}).status, 0);

    for (const char* name : {"from-asc.log", "from-log.asc"}) {
        const auto lines = read_log(folder_ / name).lines();
        const auto expected = every_kind_of_frame();
        ASSERT_EQ(lines.size(), expected.size()) << name;
        // Each has its own start of time, and asc2log its own error frame, which is the last.
        for (std::size_t i = 0; i + 1 < lines.size(); ++i) EXPECT_EQ(lines[i].substr(20), expected[i].substr(20));
    }
}

TEST_F(Ctl, WritesNoFormulaIntoATable) {
    const std::string dbc = folder_.write("a.dbc",
                                          "BO_ 1 M: 2 X\n SG_ A : 0|8@1- (1,0) [0|0] \"=1+1\" X\n"
                                          " SG_ B : 8|8@1+ (1,0) [0|0] \"-\" X\n");
    EXPECT_THAT(ctl({"decode", "--csv", "--dbc", dbc, folder_.write("a.log", "(1.000000) @can 001#FF02\n")}),
                testing::AllOf(HasSubstr(",\"'@can\",1,false,M,A,-1,\"'=1+1\"\n"), HasSubstr(",B,2,-\n")));
}

TEST_F(Ctl, SaysWhereTwoDbcFilesDisagree) {
    const std::string log = folder_.write("a.log", "(1.000000) can0 001#00\n");
    const std::string first = folder_.write("a.dbc", "BO_ 1 M: 1 X\n SG_ A : 0|8@1+ (1,0) [0|0] \"\" X\n");
    const std::string other = folder_.write("b.dbc", "BO_ 1 M: 1 X\n SG_ A : 0|8@1+ (2,0) [0|0] \"\" X\n");
    EXPECT_THAT(ctl({"decode", "--dbc", first, "--dbc", other, log}), HasSubstr("b.dbc:1: 'M' is ignored"));
    EXPECT_THAT(ctl({"decode", "--dbc", first, "--dbc", first, "--dbc", "can0=" + other, log}),
                testing::Not(HasSubstr("warning")));
}

}  // namespace
}  // namespace executor::test
