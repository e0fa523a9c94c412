#include "can/codec/dbc.hpp"

#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include <executor/codec/frame.hpp>

#include "tests/support/files.hpp"

namespace executor::can::dbc {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

TEST(Dbc, ReadsMessagesWithTheirAttributesInAnyOrder) {
    const Database database = parse(
        "\xEF\xBB\xBF"
        "BA_ \"GenMsgCycleTime\" BO_ 2147483939 20;\r\n"
        "BO_ 2147483939 Wheel: 8 Node\r\n"
        " SG_ Speed : 7|16@0- (1E-002,-5) [0|1] \"km/h\" Node,Other\r\n"
        "CM_ SG_ 2147483939 Speed \"two\nlines, \\\"quoted\\\"; BO_ 1 Not: 8 X\";\r\n"
        "VAL_ 2147483939 Speed -1 \"Fault\" ;\r\n");

    ASSERT_EQ(database.messages.size(), 1U);
    const Message& wheel = database.messages[0];
    EXPECT_EQ(wheel.id, 0x123U);
    EXPECT_TRUE(wheel.extended);
    EXPECT_EQ(wheel.cycle_time, 20ms);
    ASSERT_EQ(wheel.signals.size(), 1U);
    EXPECT_EQ(wheel.signals[0].layout,
              (detail::SignalLayout{7, 16, detail::ByteOrder::big_endian, detail::Coding::signed_integer, 0.01, -5}));
    EXPECT_EQ(wheel.signals[0].choices.at(0).label, "Fault");
}

TEST(Dbc, KeepsAFlawToTheMessageThatHasIt) {
    const Database database = parse(
        "BO_ 1 Short: 1 X\n SG_ A : 4|8@1+ (1,0) [0|0] \"\" X\n"
        "BO_ 2 Garbled: 8 X\n SG_ A : 0|8@1+ (0,5,0) [0|0] \"\" X\n"
        "CM_ BO_ 2 \"never closed;\n"
        "BO_ 3 Good: 8 X\n SG_ A : 0|8@1+ (1,0) [0|0] \"\" X\n");

    ASSERT_EQ(database.messages.size(), 3U);
    EXPECT_THAT(database.messages[0].flaws.at(0).message, HasSubstr("outside"));
    EXPECT_EQ(database.messages[1].flaws.at(0).line, 4);
    EXPECT_TRUE(database.messages[2].flaws.empty());
    EXPECT_EQ(database.messages[2].signals.at(0).line, 7);
}

void expect_values(const Database& database, const nlohmann::json& expected) {
    const Message* message = database.find(expected["message"].get<std::string>());
    ASSERT_NE(message, nullptr);
    EXPECT_EQ(message->id, expected["id"]);
    EXPECT_EQ(message->extended, expected["extended"]);
    ASSERT_TRUE(message->flaws.empty()) << message->flaws[0].message;
    Frame frame;
    const auto hex = expected["data"].get<std::string>();
    for (std::size_t i = 0; i < hex.size() / 2; ++i)
        frame.data.at(i) = static_cast<std::uint8_t>(std::stoi(hex.substr(2 * i, 2), nullptr, 16));
    std::size_t present = 0;
    for (const Signal& signal : message->signals) {
        if (!message->carries(signal, frame.data.data())) continue;
        ++present;
        const double value = expected["signals"].at(signal.name);
        EXPECT_NEAR(detail::decode<double>(frame.data.data(), signal.layout), value, 1e-9 * (1 + std::abs(value)))
            << signal.name;
    }
    EXPECT_EQ(present, expected["signals"].size());
}

TEST(Dbc, DecodesRealFilesAsOtherToolsDo) {
    const auto folder = test::can_data() / "dbc";
    if (!exists(folder)) GTEST_SKIP() << "there are no DBC files in " << folder;
    int lines = 0;
    for (const auto& file : std::filesystem::directory_iterator{folder}) {
        if (file.path().extension() != ".dbc") continue;
        const Database database = parse(test::read_text(file));
        std::ifstream expected{std::filesystem::path{file}.replace_extension(".expected.jsonl")};
        for (std::string line; std::getline(expected, line) && !HasFailure(); ++lines) {
            SCOPED_TRACE(file.path().string() + ": " + line.substr(0, 120));
            expect_values(database, nlohmann::json::parse(line));
        }
    }
    EXPECT_GT(lines, 1000);
}

}  // namespace
}  // namespace executor::can::dbc
