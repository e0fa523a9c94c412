#include <gmock/gmock.h>

#include "can/codec/protection.hpp"
#include "tests/codec/program.hpp"
#include "tools/gen/emit.hpp"
#include "tools/gen/protection_literal.hpp"
#include "tools/model/yaml.hpp"

namespace executor::model {
namespace {

using testing::HasSubstr;

class ChannelKeys : public testing::Test {
protected:
    ChannelKeys() {
        folder_.write("a.dbc",
                      "BO_ 1 Same: 1 X\nBO_ 2 Clash: 1 X\nBO_ 0x0CF004FE Engine: 8 X\n"
                      "BA_DEF_DEF_ \"VFrameFormat\" \"J1939PG\";");
        folder_.write("b.dbc",
                      "BO_ 1 Same: 1 X\nBO_ 3 Clash: 1 X\n"
                      "BO_ 4 Broken: 1 X\n SG_ A : 0|9@1+ (1,0)\n"
                      "BO_ 5 Odd: 10 X\n SG_ A : 0|64@1+ (1,0)\nBA_ \"GenMsgCycleTime\" BO_ 5 10ms;");
    }

    std::optional<System> read(std::string_view keys, std::string_view files = "[a.dbc, b.dbc]") {
        diagnostics_ = {};
        const std::string yaml =
            fmt::format("format: 1\nname: test\nchannels:\n  bus: {{interface: can0, dbc: {}, {}}}", files, keys);
        return read_system(folder_.write("system.yaml", yaml), test::source_folder() / "targets", diagnostics_);
    }

    std::string mistake(std::string_view keys, std::string_view files = "[a.dbc, b.dbc]") {
        return read(keys, files) ? "accepted" : diagnostics_.text();
    }

    test::TempDir folder_;
    Diagnostics diagnostics_;
};

TEST_F(ChannelKeys, TakeMessagesFromSeveralFilesAndNameTheFileOfAFlaw) {
    const System system = read("receive: {Same: , Engine: , Odd: }").value();
    EXPECT_EQ(system.edges.at(2).messages.at(0)->id, 5U);
    EXPECT_THAT(diagnostics_.text(), HasSubstr("b.dbc:7: warning"));

    EXPECT_THAT(mistake("receive: {Broken: }"), HasSubstr("b.dbc:4: error"));
    EXPECT_THAT(mistake("receive: {Clash: }"), testing::ContainsRegex("a.dbc:2 and at .*b.dbc:2"));
    EXPECT_THAT(mistake("transmit: {Odd: }"), HasSubstr("b.dbc:7: error"));
    EXPECT_THAT(mistake("receive: {Same: }", "[]"), HasSubstr("names no file"));
    EXPECT_THAT(mistake("receive: {Same: }", "[gone.dbc, a.dbc]"), HasSubstr("gone.dbc"));
}

TEST_F(ChannelKeys, ShowErrorsHoweverManyWarningsComeFirst) {
    std::string battered;
    for (int i = 0; i < 200; ++i) battered += " SG_ Stray : 0|1@1+ (1,0)\n";
    folder_.write("a.dbc", battered + "BO_ 9 Unused: 1 X");
    EXPECT_THAT(mistake("receive: {Broken: }"), HasSubstr("b.dbc:4: error"));
}

TEST_F(ChannelKeys, TakeNoCyclesFromALogWithNoTimes) {
    folder_.write("screen.log", "can0 001 [0]\ncan0 001 [0]\ncan0 001 [0]\n");
    EXPECT_THAT(mistake("cycles_from: screen.log, receive: {Same: }"), HasSubstr("have no times"));
}

TEST_F(ChannelKeys, PadAFrameAndKeepAllBitsOfASubstitute) {
    const System system = read("transmit: {Odd: {period: 1s, substitute: {A: 9007199254740993}}}").value();
    const can::Frame frame = system.channels[0].outputs.at(0).substitute.value();
    EXPECT_EQ(frame.length, 12);
    EXPECT_EQ(can::detail::read_raw(frame.data.data(), {0, 64}), 9007199254740993U);
}

TEST_F(ChannelKeys, NarrowAJ1939MessageToOneSource) {
    const auto id_and_mask = [&](std::string_view keys) {
        const System system = read(keys).value();
        return fmt::format("{:X}/{:X}", system.edges.at(0).messages.at(0)->id, system.edges[0].messages[0]->id_mask);
    };
    EXPECT_EQ(id_and_mask("receive: {Engine: }"), "CF004FE/3FFFF00");
    EXPECT_EQ(id_and_mask("receive: {Engine: {source_address: 0x21}}"), "CF00421/3FFFFFF");
    EXPECT_THAT(mistake("receive: {Same: {source_address: 1}}"), HasSubstr("not a J1939 message"));
    EXPECT_THAT(mistake("receive: {Engine: }, transmit: {Engine: {source_address: 1}}"), HasSubstr("another address"));
}

class ProtectionKeys : public ChannelKeys {
protected:
    std::optional<Protection> protection(std::string_view keys, ScanPosition position = {}) {
        diagnostics_ = {};
        const Node node = Node::load(folder_.write("keys.yaml", fmt::format("{{{}}}", keys)), {}, diagnostics_);
        return read_protection(node, database_.messages.at(0), position);
    }

    /// The first frame that is sent with these keys.
    std::string first_frame(std::string_view keys) {
        const auto config = protection(keys).value().config;
        can::Frame frame{.id = 0x2E4, .length = 5, .data = {0xEE, 0x7F, 0xF0, 0x33, 0xEE}};
        can::ProtectionSender{config}.fill(frame);
        EXPECT_TRUE(can::ProtectionChecker{config}.check(frame).usable());
        return fmt::format("{:02X}", fmt::join(frame.data.begin(), frame.data.begin() + 5, ""));
    }

    can::dbc::Database database_ = can::dbc::parse(
        "BO_ 740 Steer: 5 X\n SG_ Count : 8|4@1+ (1,0)\n SG_ Torque : 16|16@1- (1,0)\n"
        " SG_ Sum : 39|8@0+ (1,0)\n SG_ Nibble : 32|4@1+ (1,0)");
};

TEST_F(ProtectionKeys, GiveTheBytesOfEachMethod) {
    EXPECT_EQ(first_frame("method: counter, counter: Count"), "EE70F033EE");
    EXPECT_EQ(first_frame("method: sum, checksum: Sum"), "EE7FF03390");
    EXPECT_EQ(first_frame("method: sum, checksum: Sum, include: [id, length], counter: Count"), "EE70F0336C");
    EXPECT_EQ(first_frame("method: sum, checksum: Nibble, include: id, initial: 7, invert: true"), "EE7FF033EF");
    EXPECT_EQ(first_frame("method: xor, checksum: Sum, initial: 0xFF"), "EE7FF033AD");
}

TEST_F(ProtectionKeys, GiveEachMessageOfAScanItsOwnDataId) {
    EXPECT_EQ(protection("method: e2e_p11, data_id: [0x10, 0x20]", {1, 2}).value().config.data_id, 0x20);
    EXPECT_EQ(protection("method: e2e_p11, data_id: 7", {1, 2}).value().config.data_id, 7);
}

TEST_F(ProtectionKeys, NameEachMistake) {
    constexpr std::array<std::array<const char*, 2>, 15> mistakes{{
        {"data_id: 1", "needs 'method'"},
        {"method: e2e_p5", "did you mean 'e2e_p05'?"},
        {"method: e2e_p01", "needs 'data_id'"},
        {"method: e2e_p01, data_id: 0x1000, data_id_mode: nibble", "from 0 to 4095"},
        {"method: e2e_p11, data_id: 1, data_id_mode: alt", "cannot be 'alt'"},
        {"method: e2e_p01, data_id: [1, 2]", "entries is 2"},
        {"method: e2e_p02, data_id_list: [1, 2]", "needs 16 bytes"},
        {"method: e2e_p05, data_id: 1, offset: 3", "too few"},
        {"method: e2e_p05, data_id: 1", "cut into the signal 'Torque'"},
        {"method: counter, counter: Cont", "did you mean 'Count'?"},
        {"method: counter, counter: Count, counter_max: 16", "from 1 to 15"},
        {"method: xor, checksum: Sum, max_lost: 1", "needs a counter"},
        {"method: xor, checksum: Sum, counter: Nibble", "bits of their own"},
        {"method: crc16_arc, checksum: Sum", "16 bits in whole bytes"},
        {"method: function, checksum: Sum, function: f(); g", "not the name of a C++ function"},
    }};
    for (const auto& [keys, cause] : mistakes) {
        EXPECT_FALSE(protection(keys)) << keys;
        EXPECT_THAT(diagnostics_.text(), HasSubstr("keys.yaml:1:"));
        EXPECT_THAT(diagnostics_.text(), HasSubstr(cause));
    }
}

TEST(Protection, HandsTheUsersFunctionTheCounterAndNoOldChecksum) {
    const can::detail::ProtectionConfig config{
        .method = can::detail::Checksum::function,
        .length = 2,
        .checksum = {8, 8},
        .counter = {0, 4},
        .function = [](const can::Frame& frame) -> std::uint64_t { return 0x700U + frame.data[0] + frame.data[1]; }};
    can::Frame frame{.length = 2, .data = {0x10, 0x55}};
    can::protect(config, 3, frame);
    EXPECT_EQ(frame.data, (std::array<std::uint8_t, 64>{0x13, 0x13}));
}

TEST_F(ProtectionKeys, CompileBesideMessagesOfAnyName) {
    folder_.write("a.dbc",
                  "BO_ 1 M_PI: 2 X\n SG_ ERANGE : 0|8@1+ (1,0)\n SG_ frame : 8|8@1+ (0.5,-40)\n"
                  "VAL_ 1 ERANGE 1 \"default\" 2 \"50 %\" 3 \"errno\";\nVAL_ 1 frame 255 \"Not available\";\n"
                  "BO_ 2 wire: 0 X\nBO_ 3 decode: 1 X\n SG_ decode : 0|1@1+ (1,0)\nBO_ 4 4WD: 0 X");
    const System system = read("receive: {M_PI: , wire: , decode: , 4WD: }", "a.dbc").value();
    folder_.write("messages.hpp", gen::emit_messages(system, gen::Names{system}));
    std::string source = R"(
        #include <cstdio>
        #include <executor/codec/detail/protection.hpp>
        #include "messages.hpp"
        using gen::bus::M_PI_;
        static_assert(M_PI_::ERANGE_::default_ == 1 && M_PI_::ERANGE_::n50 == 2 && M_PI_::Frame::not_available == 87.5);
        static_assert(gen::bus::wire_::frame_id == 2 && gen::bus::decode_::frame_id == 3 && gen::bus::n4WD::frame_id == 4);
        namespace wire = executor::can::detail;
        namespace my { std::uint8_t sum(const executor::can::Frame& frame) { return frame.length; } })";
    const auto define = [&](std::string_view name, std::string_view keys) {
        source += fmt::format("\nconstexpr auto {} = {};", name, gen::protection_literal(protection(keys).value()));
    };
    define("own", "method: function, function: my::sum, checksum: Sum, counter: Count, counter_max: 9, max_lost: 2");
    define("sum", "method: sum, checksum: Sum, include: [id, length], initial: 3, invert: true");
    define("one", "method: e2e_p01, data_id: 0x123, data_id_mode: nibble");
    define("two", "method: e2e_p02, data_id_list: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 0xFF]");
    source += R"(
        static_assert(own.length == 5 && own.counter.start == 8 && own.counter_max == 9 && own.max_lost == 2);
        static_assert(sum.method == wire::Checksum::additive && sum.checksum.order == wire::ByteOrder::big_endian);
        static_assert(sum.include_id && sum.include_length && sum.invert && sum.initial == 3);
        static_assert(one.data_id == 0x123 && one.data_id_mode == wire::DataIdMode::nibble && one.data_id_nibble.start == 12);
        static_assert(two.method == wire::Checksum::e2e_profile_2 && two.data_id_list[15] == 0xFF);
        int main() { std::printf("%d", int(own.function({.length = 6}))); })";

    EXPECT_EQ(test::compile_and_run(folder_, source), "6");
}

}  // namespace
}  // namespace executor::model
