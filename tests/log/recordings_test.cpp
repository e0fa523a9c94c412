#include <fmt/core.h>

#include "can/codec/protection.hpp"
#include "tests/log/ctl.hpp"
#include "tests/log/logs.hpp"
#include "tools/ctl/watch.hpp"

namespace executor::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view car_dbc = R"(BO_ 256 Car: 3 X
 SG_ Speed : 0|16@1+ (0.1,0) [0|0] "km/h" X
 SG_ Gear : 16|8@1+ (1,0) [0|0] "" X
BO_ 257 Pages: 2 X
 SG_ Page M : 0|8@1+ (1,0) [0|0] "" X
 SG_ Cell m0 : 8|8@1+ (1,0) [0|0] "" X
 SG_ Cell m1 : 8|8@1+ (2,0) [0|0] "" X
BO_ 258 Safe: 3 X
 SG_ Crc : 0|8@1+ (1,0) [0|0] "" X
 SG_ Alive : 8|4@1+ (1,0) [0|0] "" X
 SG_ Torque : 16|8@1+ (1,0) [0|0] "" X
BO_ 259 Odometer: 8 X
 SG_ Ticks : 0|64@1+ (1,0) [0|0] "" X
BO_ 2364540158 Engine: 8 X
 SG_ Load : 0|8@1+ (1,0) [0|0] "" X
VAL_ 256 Gear 1 "First" ;
BA_ "VFrameFormat" BO_ 2364540158 3;
)";

class Recordings : public CtlTest {
protected:
    /// What `convert` makes of these arguments, without the zeros that lead the times.
    [[nodiscard]] std::string converted(std::vector<std::string> arguments) const {
        std::filesystem::remove(folder_ / "out.log");
        arguments.insert(arguments.begin(), "convert");
        arguments.push_back(folder_ / "out.log");
        std::string text = ctl(arguments);
        if (!text.starts_with('0')) return text;
        for (const std::string& line : read_log(folder_ / "out.log").lines())
            text += line.substr(line.find_first_not_of("(0"));
        return text;
    }

    /// `command LOG --dbc car.dbc FLAG...`
    [[nodiscard]] std::string on_log(const char* command, std::string_view log,
                                     std::vector<std::string> flags = {}) const {
        flags.insert(flags.begin(), {command, folder_.write("in.log", log), "--dbc", dbc_});
        return ctl(flags);
    }

    [[nodiscard]] std::string compared(std::string_view a, std::string_view b,
                                       std::vector<std::string> flags = {}) const {
        flags.insert(flags.begin(), folder_.write("b.log", b));
        return on_log("compare", a, flags);
    }

    /// Frames of Safe, 10 ms apart, that `spoil` may change or drop.
    static std::string protected_log(can::detail::ProtectionConfig config, bool (*spoil)(int, can::Frame&)) {
        config.length = 3;
        config.checksum = {0, 8};
        config.counter = {8, 4};
        std::string log;
        for (int i = 0; i < 200; ++i) {
            can::Frame frame{
                .time = Time{i * 10ms}, .id = 258, .length = 3, .data = {0, 0, static_cast<std::uint8_t>(i)}};
            can::protect(config, static_cast<std::uint32_t>(i) % (config.counter_max + 1), frame);
            if (spoil(i, frame)) can::append_candump_line(log, {"can0", frame});
            if (i == 150) can::append_candump_line(log, {"can0", frame});
        }
        return log;
    }

    std::string dbc_ = folder_.write("car.dbc", car_dbc);
    std::string log_ = folder_.write(
        "a.log",
        "(10.0) can0 100#01\n(11.0) can1 00000100#02\n(12.0) can0 1FF#03\n(13.0) can0 20000080#0000000000000000\n");
};

TEST_F(Recordings, AreCutByOffsetsOrStamps) {
    const std::string middle = "0: 11.000000) can1 00000100#02\n";
    EXPECT_EQ(converted({log_, "--from", "1s", "--to", "2000ms"}), middle);
    EXPECT_EQ(converted({log_, "--from", "10.5", "--to", "12"}), middle);
    EXPECT_THAT(converted({log_, "--from", "2"}), HasSubstr("warning: --from is before the first frame"));
    EXPECT_THAT(converted({log_, "--to", "2"}), fails(1, "its stamps are 10.000000 to 13.000000, on can0, can1"));
    EXPECT_FALSE(std::filesystem::exists(folder_ / "out.log"));
    EXPECT_THAT(converted({log_, "--to", "soon"}), fails(2, "is not a time"));
}

TEST_F(Recordings, AreFilteredByIdAndInterface) {
    EXPECT_EQ(converted({log_, "--id", "0x100"}), "0: 10.000000) can0 100#01\n");
    EXPECT_EQ(converted({log_, "--id", "00000100,101..1FF"}),
              "0: 11.000000) can1 00000100#02\n12.000000) can0 1FF#03\n");
    EXPECT_EQ(converted({log_, "--interface", "can1=body"}), "0: 11.000000) body 00000100#02\n");
    EXPECT_THAT(converted({log_, "--id", "100", "--id", "80"}), HasSubstr("--id 80 selects no frame"));
    EXPECT_THAT(converted({log_, "--id", "2..1"}), fails(2, "neither an id nor"));
    EXPECT_THAT(converted({log_, "--interface", "can0=a b"}), fails(2, "is not an interface"));
}

TEST_F(Recordings, AreMergedByTimeAndNoneIsLost) {
    const std::string other = folder_.write("b.asc", "9.0 3 1 Rx d 0\n10.0 3 2 Rx d 0\n10.5 3 3 Rx d 0\n");
    EXPECT_EQ(converted({log_, other, "--to", "2s"}),
              "0: 9.000000) can2 001#\n10.000000) can0 100#01\n10.000000) can2 002#\n10.500000) can2 003#\n");
    EXPECT_THAT(converted({folder_.write("cut.log", "(9.0) can0 001#\n(9"), log_}), fails(1, "has the 5 frames"));
    EXPECT_THAT(ctl({"convert", log_, other, other}), fails(1, "would overwrite the input"));

    // As in `convert *.log`.
    const std::string said = ctl({"convert", log_, other, folder_.write("c.log", "(1.0) can0 7FF#\n")});
    const std::size_t name = said.rfind("'c-") + 1;
    ASSERT_NE(name, 0U) << said;
    EXPECT_EQ(read_text(folder_ / said.substr(name, said.rfind('\'') - name)), "(1.0) can0 7FF#\n");
}

TEST_F(Recordings, StatsGivePeriodsGapsAndLoad) {
    std::string log = "(0.0) can0 7FF#\n(0.0) can0 20000080#0000000000000000\n";
    for (int i = 0; i <= 400; ++i) {
        if (i < 100 || i >= 150) log += fmt::format("({:.3f}) can0 100#000000\n", i * 0.01);
        if (i <= 100) log += fmt::format("({:.3f}) can1 00000001#0000000000000000\n", i * 0.01 + (i % 2) * 0.001);
    }
    const std::string json = on_log("stats", log, {"--json", "--bitrate", "can1=100k"});
    EXPECT_THAT(json, StartsWith(R"(0: {"can0":{"frames":353,"error_frames":1,)"));
    EXPECT_THAT(json,
                HasSubstr(R"("100":{"count":351,"first":0.000000,"last":4.000000,"message":"Car","period_ms":10,)"
                          R"("jitter_ms":0,"shortest_ms":10,"longest_ms":510,"longest_from":0.990000,"gaps":1})"));
    EXPECT_THAT(json, HasSubstr(R"("7FF":{"count":1,"first":0.000000,"last":0.000000,"period_ms":null})"));
    // Such a frame has at most 160 bits.
    EXPECT_THAT(json, HasSubstr(R"("bitrate_assumed":false,"load_percent":4.040,"peak_load_percent":16.000,)"));
    EXPECT_THAT(json, HasSubstr(R"("period_ms":10,"jitter_ms":1,)"));
    const std::string text = on_log("stats", log + "(4");
    EXPECT_THAT(text, HasSubstr("00000001 is silent for the last 3 s"));
    EXPECT_THAT(text, HasSubstr("at 500 kbit/s (assumed"));
    EXPECT_THAT(text, fails(1, "in.log:455: "));
    EXPECT_THAT(on_log("stats", ""), fails(1, "has no frames"));
}

TEST_F(Recordings, StatsCountFaultsByTheRuleThatFitsOrThatASystemDeclares) {
    using can::detail::Checksum;
    const auto spoil = [](int i, can::Frame& frame) {
        if (i == 0 || i == 90) frame.data[2] ^= 0x40U;
        return i != 40 && i != 41;
    };
    EXPECT_THAT(on_log("stats", protected_log({.method = Checksum::crc8_h2f, .counter_max = 9}, spoil), {"--json"}),
                HasSubstr(R"("lost":2,"repeated":1,"late":0,"corrupt":2,"method":"crc8_h2f")"));

    // No trying finds a data id. A system drops a corrupt frame, so its counter is lost too.
    const std::string log =
        protected_log({.method = Checksum::e2e_profile_1, .counter_max = 14, .data_id = 0x123}, spoil);
    EXPECT_THAT(on_log("stats", log, {"--json"}), HasSubstr(R"("lost":2,"repeated":1,"late":0,"not_judged":"Crc")"));
    const std::string system =
        folder_.write("system.yaml",
                      "{format: 1, name: a, channels: {car: {interface: can0, bitrate: 250k, dbc: car.dbc, "
                      "receive: {Safe: {protection: {method: e2e_p01, data_id: 0x123}}}}}}");
    const std::string declared = ctl({"stats", folder_ / "in.log", "--system", system, "--json"});
    EXPECT_THAT(declared, HasSubstr(R"("lost":3,"repeated":1,"late":0,"corrupt":2})"));
    EXPECT_THAT(declared, HasSubstr(R"("bitrate":250000,)"));
}

TEST_F(Recordings, StatsBlameNoFrameByARuleThatFitsOnePayloadByChance) {
    std::string log;
    for (int i = 0; i < 40; ++i) log += fmt::format("({}.0) can0 102#{}\n", i, i % 10 == 5 ? "A70002" : "010001");
    EXPECT_THAT(on_log("stats", log), HasSubstr("102 is not judged by Alive, Crc"));
}

TEST_F(Recordings, TableHoldsEachSignalsLatestValue) {
    const std::string log = "(1.0) can0 100#0A0001\n(1.15) can0 101#0003\n(1.2) can0 100#140002\n(1.3) can0 101#0103\n";
    EXPECT_EQ(on_log("table", log, {"Cell", "Car.S*"}),
              "0: time,Pages.Cell,Car.Speed\n1.000000,,1\n1.100000,,1\n1.200000,3,2\n1.300000,6,2\n");
    EXPECT_EQ(on_log("table", log, {"--every", "90ms", "--from", "100ms", "--max-age", "100ms"}),
              "0: time,Car.Speed,Car.Gear,Pages.Page,Pages.Cell\n1.100000,1,1,,\n1.190000,,,0,3\n1.280000,2,2,,\n");
    EXPECT_THAT(on_log("table", log, {"Gear", "Ticks"}), HasSubstr("warning: no frame has 'Ticks'"));
    EXPECT_THAT(on_log("table", log, {"Sped"}), fails(1, "did you mean 'Speed'?"));
    EXPECT_THAT(on_log("table", log, {"--from", "1s"}), fails(1, "--from is after"));
    EXPECT_THAT(on_log("table", log, {"--every", "0s"}), fails(2, "at least 10 us"));
    EXPECT_THAT(on_log("table", log + "(1700000000.0) can0 001#\n"), fails(1, "in.log:5: the time jumps"));
}

TEST_F(Recordings, TableKeepsInterfacesAndSendersApartAndWritesNoFormula) {
    const std::string log =
        "(1.0) can0 100#000001\n(1.0) =a 100#000002\n(1.0) can0 0CF00400#03\n(1.0) can0 0CF00401#04\n(1.0) can0 "
        "18F00401#05\n";
    EXPECT_EQ(on_log("table", log, {"Gear", "Load"}),
              "0: time,\"'=a.Car.Gear\",can0.Car.Gear,Engine@0CF00400.Load,Engine@0CF00401.Load\n1.000000,2,1,3,5\n");
    EXPECT_EQ(on_log("table", log, {"can0.Car.Gear", "Engine@*01.Load"}),
              "0: time,can0.Car.Gear,Engine@0CF00401.Load\n1.000000,1,5\n");
}

TEST_F(Recordings, CompareValuesWithinTheirTolerance) {
    const std::string a = "(1.0) can0 100#E80301\n(1.1) can0 100#E80301\n(1.1) can0 555#01\n";
    const std::string b = "(7.0) can0 100#E80301\n(7.1) can0 100#E90301\n";
    EXPECT_THAT(compared(a, a),
                StartsWith("0: 2 signals in 2 frames of A and 2 of B: no difference\nnot compared: 1 "));
    EXPECT_THAT(compared(a, b), HasSubstr("Car.Speed             1     1       0.1   0.100000 s  100  100.1\n"));
    EXPECT_THAT(compared(a, b, {"--json"}), StartsWith(R"(1: {"equal":false,"frames":[2,2],"not_compared":[1,0],)"
                                                       R"("messages":{},"signals":{"Car.Speed":{"differ":[1,1],)"));
    for (const char* flag : {"--tolerance=0.1", "--tolerance=Speed=0.1%", "--ignore=Sp*", "Gear"})
        EXPECT_THAT(compared(a, b, {flag}), StartsWith("0")) << flag;
    for (const char* flag : {"--tolerance=0.09", "--tolerance=Gear=5", "--tolerance=0.09%"})
        EXPECT_THAT(compared(a, b, {flag}), fails(1, "Car.Speed")) << flag;
    EXPECT_THAT(compared("(1.0) can0 103#FEFFFFFFFFFFFFFF\n", "(1.0) can0 103#FFFFFFFFFFFFFFFF\n"), fails(1, "Ticks"));
    EXPECT_THAT(compared("(1.0) can0 101#0002\n", "(1.0) can0 101#0101\n", {"Cell"}), fails(1, "Pages.Cell"));
    EXPECT_THAT(compared(a, b, {"--tolerance=-1"}), fails(2, "is not a tolerance"));
    EXPECT_THAT(compared(a, b, {"--tolerance=Sped=1"}), fails(1, "no signal 'Sped'"));
}

TEST_F(Recordings, CompareTimesAndNeverPassWhatWasNotSeen) {
    const std::string start = "(1.0) can0 100#000001\n";
    const std::string a = start + "(1.100) can0 100#000002\n";
    EXPECT_THAT(compared(a, start + "(1.101) can0 100#000002\n"), StartsWith("0"));
    EXPECT_THAT(compared(a, start + "(1.105) can0 100#000002\n"), fails(1, "only in B"));
    EXPECT_THAT(compared(a, start + "(1.105) can0 100#000002\n", {"--within", "5ms"}), StartsWith("0"));
    EXPECT_THAT(compared(start, a, {"--json"}),
                HasSubstr(R"({"Car":{"frames":[1,2],"alone":[0,1],"first_after":0.100000}})"));
    EXPECT_THAT(compared(start, "(1.5) can0 100#000001\n", {"--same-clock"}), fails(1, "only in A"));
    EXPECT_THAT(compared(a, ""), fails(1, "has no frames"));
    EXPECT_THAT(compared(a, a + "(2"), fails(1, "b.log:3: "));
    EXPECT_THAT(compared("(1.0) can0 555#01\n", "(1.0) can0 555#02\n"), fails(1, "no frame has the id"));
    std::string timeless;
    for (int i = 0; i < 5000; ++i) timeless += start;
    EXPECT_THAT(compared(timeless, start), fails(1, "more than 4096 frames of Car"));
}

/// Has these frames waiting, and has lost three.
class WaitingFrames final : public can::IBus {
public:
    explicit WaitingFrames(std::vector<can::Frame> frames) : frames_{std::move(frames)} {}

    std::size_t receive(std::span<can::Frame> frames) noexcept override {
        if (taken_ == frames_.size()) return 0;
        frames[0] = frames_[taken_++];
        return 1;
    }
    can::SendResult send(const can::Frame& /*frame*/) noexcept override { std::abort(); }
    [[nodiscard]] std::uint64_t overflows() const noexcept override { return 3; }

private:
    std::vector<can::Frame> frames_;
    std::size_t taken_ = 0;
};

TEST_F(Recordings, WatchShowsTheLatestValuesAndWhatWasMissed) {
    const std::string log = folder_.write("bus.log",
                                          "(1.0) can0 100#0A0003\n(1.0) can0 100#5A0000\n(1.0) can0 100#140001\n(1.0) "
                                          "can0 555#\n(1.0) can0 20000080#0000000000000000\n");
    const auto views = [&](bool json) {
        ctl::Console console;
        std::string text;
        const ctl::OpenBus open = [&](const std::string& /*name*/) {
            return std::make_unique<WaitingFrames>(read_frames(log));
        };
        const ctl::WriteText write = [&](std::string_view view) {
            text += view;
            return Result<void>{};
        };
        must(ctl::watch({.interfaces = {"can0"}, .dbc_files = {dbc_}, .every = 10ms, .count = 2, .json = json}, open,
                        write, console));
        return text;
    };
    EXPECT_THAT(views(false),
                testing::ContainsRegex("can0 +up +4 +1 +1 +3\n.*Car.Speed +2 +km/h +1 +9 .*Car.Gear +1 +First +0 +3 "));
    const std::string json = views(true);
    EXPECT_THAT(json, HasSubstr(R"("missed":3}},"signals":{"Car.Speed":{"value":2,"lowest":1,"highest":9,"count":3,)"));
    EXPECT_EQ(std::ranges::count(json, '\n'), 2);
    EXPECT_THAT(ctl({"watch", "--dbc", dbc_, "--interface", "nosuchcan"}), fails(1, "no CAN interface 'nosuchcan'"));
}

}  // namespace
}  // namespace executor::test
