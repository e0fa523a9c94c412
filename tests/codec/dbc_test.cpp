#include "can/codec/dbc.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "can/codec/decoder.hpp"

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

/// A line that defines a signal, from what stands before its unit.
std::string signal(std::string_view head, std::string_view unit = "") {
    return fmt::format(" SG_ {} [0|0] \"{}\" X\n", head, unit);
}

const std::string one = "BO_ 1 One: 8 X\n" + signal("A : 0|8@1- (1,0)");
const std::string two = "BO_ 2 Two: 8 X\n" + signal("B : 0|8@1+ (1,0)");

/// The messages with their signals, and after "!" or "?" the lines of flaws and minor flaws.
std::string outline(const std::string& text) {
    const Database database = parse(text);
    std::string result;
    for (const Message& message : database.messages) {
        result += message.name + "(";
        for (const Signal& part : message.signals) result += part.name;
        for (const Flaw& flaw : message.flaws) result += fmt::format("!{}", flaw.line);
        for (const Flaw& flaw : message.minor_flaws) result += fmt::format("?{}", flaw.line);
        result += ")";
    }
    for (const Flaw& flaw : database.flaws) result += fmt::format("!{}", flaw.line);
    return result;
}

TEST(Dbc, LosesNothingToWhatStandsBetweenMessages) {
    for (const char* between : {
             "CM_ SG_ 1 \"no signal's name\";\n",
             "CM_ BO_ 1 \"never closed\n",
             "CM_ BO_ 1 \"a 2\" ball\";\n",
             "CM_ BO_ 1 \"C:\\\";\n",
             "CM_ BO_ 1 \"no semicolon\"\n",
             "CM_ BO_ 1 \"once it had\n SG_ Old : 8|8@1+ (1,0) [0|0] \\\"m\\\" X\nBO_ 9 Old: 8 X\";\n",
             "CM_\nSG_ 1 A \"on a line of its own\";\n",
             "NS_ :\n\tBO_\n\tSG_\n\tVAL_\n\tFILTER\n\tCM_\n",
             "// BO_ 9 Old: 8 X\n# SG_ Old : 8|8@1+ (1,0)\n",
             "EV_ Knob: 0 [0|1] \"\" 0 1 DUMMY_NODE_VECTOR0 X;\nVAL_ Knob 0 \"Off\";\nBO_TX_BU_ 1 : X,Y;\n",
             "BO_ 1073741824 VECTOR__INDEPENDENT_SIG_MSG: 0 X\n SG_ Spare : 0|8@1+ (1,0) [0|0] \"\" X\n",
             "\x1A\f\xEF\xBB\xBF\xC2\xA0",
         }) {
        EXPECT_EQ(outline(fmt::format("{}{}{}", one, between, two)), "One(A)Two(B)") << between;
    }
}

TEST(Dbc, TakesDefinitionsAsPeopleSpellThem) {
    EXPECT_EQ(outline("BO_\t0x1 One :8\nSG_ A:0|8@1 + ( .5 , +1e0 ) SG_ B :\n 8|8@1+(1,0) // \"note\n"), "One(AB)");
    const Message negative = parse("BO_ -2147483647 Flagged: 8 X\n").messages.at(0);
    EXPECT_TRUE(negative.extended && negative.id == 1);
    const Message unflagged = parse("BO_ 4096 Long: 8 X\nBA_ \"GenMsgCycleTime\" BO_ 2147487744 5;").messages.at(0);
    EXPECT_TRUE(unflagged.extended && unflagged.cycle_time == 5ms);
}

TEST(Dbc, NamesTheLineOfEachFlaw) {
    const std::string next = signal("B : 8|8@1+ (1,0)");
    EXPECT_EQ(outline(one + "BO 2 Two: 8 X\n" + next), "One(A)!3!4");
    EXPECT_EQ(outline(one + "bo_ 2 Two: 8 X\n" + next), "One(A)!3!4");
    EXPECT_EQ(outline(one + " SG B : 8|8@1+ (1,0)\n"), "One(A!3)");
    EXPECT_EQ(outline(one + signal("A : 8|8@1+ (1,0)")), "One(AA!3)");
    EXPECT_EQ(outline(one + signal("B m1 : 8|8@1+ (1,0)")), "One(AB!3)");
    EXPECT_EQ(outline(one + "SIG_VALTYPE_ 1 A : float;"), "One(A!3)");
    EXPECT_EQ(outline(one + next + "SG_MUL_VAL_ 1 A B 1-1;\nSG_MUL_VAL_ 1 B A 1-1;"), "One(AB!2!3)");
    EXPECT_EQ(outline(one + next + "SG_MUL_VAL_ 1 A B 2-1;"), "One(AB!4)");
    EXPECT_EQ(outline("BO_ 1 Transported: 1785 X\n"), "Transported(!1)");
    EXPECT_EQ(outline(one + "VAL_ 1 A 0 Off;\nVAL_ 1 Gone 0 \"Off\";\nVAL_ 1 A 300 \"Far\";"), "One(A?3?4?5)");
    EXPECT_EQ(outline(one + "BA_ \"GenMsgCycleTime\" BO_ 1 2,5;"), "One(A?3)");
    EXPECT_EQ(outline("BO_ 1 One: 8 X\r\r\n\r\r\nBO_ 1 Again: 8 X\r\r\n"), "One()Again(?3)");
    EXPECT_EQ(outline("CM_ \"a\rb\";\rBO_ One\r"), "(!3)!3");
}

TEST(Dbc, GivesItsTextsInUtf8) {
    const auto texts = [](const std::string& bytes) {
        const Signal found = parse(bytes).messages.at(0).signals.at(0);
        return fmt::format("{} {} {}", found.unit, found.choices.at(0).label, found.choices.at(1).label);
    };
    const auto file = [](std::string_view unit, std::string_view label) {
        return fmt::format("BO_ 1 M: 1 X\n{}VAL_ 1 A 0 \"{}\" 1 \"\\\"b\\\"\";", signal("A : 0|8@1+ (1,0)", unit),
                           label);
    };
    EXPECT_EQ(texts(file("°C", "Größe")), "°C Größe \"b\"");
    EXPECT_EQ(texts(file("\260C", "Gr\366\337e\200")), "°C Größe€ \"b\"");
    // The last character's second byte is a backslash.
    EXPECT_EQ(texts(file("\xB6\xC8", "\xB9\xD8\xB1\xD5\xD5\x5C")), "度 关闭誠 \"b\"");
    std::string utf16 = "\xFF\xFE";
    for (const char c : file("\xB5s", "a")) utf16 += {c, '\0'};
    EXPECT_EQ(texts(utf16), "µs a \"b\"");
}

TEST(Dbc, ReadsRawValuesHoweverToolsWriteThem) {
    const auto start = [](std::string_view layout, std::string_view value) {
        const Database database =
            parse(fmt::format("BO_ 1 M: 8 X\n SG_ A : {} (1,0)\nBA_ \"GenSigStartValue\" SG_ 1 A {};", layout, value));
        return database.messages.at(0).signals.at(0).start_raw;
    };
    for (const char* minus_two : {"-2", "254", "4294967294", "-2.0", "0xFE"})
        EXPECT_EQ(start("0|8@1-", minus_two), 0xFEU);
    EXPECT_EQ(start("0|64@1+", "18446744073709551614"), UINT64_MAX - 1);
    EXPECT_EQ(start("0|4@1+", "255"), 15U);

    const Signal labelled =
        parse(one + "VAL_ 1 A Shared;\nVAL_TABLE_ Shared 255 \"Fault\";\nBA_DEF_DEF_ \"GenSigStartValue\" 7;")
            .messages.at(0)
            .signals.at(0);
    EXPECT_EQ(label_of(labelled, {.data = {0xFF}}), "Fault");
    EXPECT_EQ(labelled.start_raw, 7U);
}

TEST(Dbc, TellsOverlapsThatCanMeetFromThoseThatCannot) {
    const Database database = parse("BO_ 1 M: 8 X\n" + signal("Top M : 0|8@1+ (1,0)") + signal("A m0 : 8|8@1+ (1,0)") +
                                    signal("B m1 : 8|8@1+ (1,0)") + signal("C m1 : 15|2@1+ (1,0)"));
    const auto flaws = sending_flaws(database.messages.at(0));
    ASSERT_EQ(flaws.size(), 1U);
    EXPECT_EQ(flaws[0].message, "signal 'C' overlaps 'B'");
}

std::string decoded(const Decoder& decoder, const Frame& frame) {
    const Message* message = decoder.find(frame);
    if (message == nullptr) return "unknown";
    std::string text = message->name;
    for_each_signal(*message, frame, [&](const Signal& part, Value value) {
        std::visit([&](auto number) { text += fmt::format(" {}={}", part.name, number); }, value);
    });
    return text;
}

TEST(Decoder, GivesWhatAFrameHoldsOfWhatSeveralFilesDescribe) {
    const Decoder decoder{{parse(one + signal("Outside : 60|8@1+ (1,0)") + signal("Half : 8|8@1+ (0.5,0)")),
                           parse("BO_ 2147483649 Wide: 8 X\n" + signal("W : 0|64@1+ (1,0)") +
                                 "BO_ 1 Shadowed: 8 X\nBO_ x Unreadable: 8 X\n")}};

    EXPECT_EQ(decoded(decoder, {.id = 1, .length = 8, .data = {0xFF, 3}}), "One A=-1 Half=1.5");
    EXPECT_EQ(decoded(decoder, {.id = 1, .length = 1, .data = {2}}), "One A=2");
    EXPECT_EQ(decoded(decoder, {.id = 1, .length = 8, .extended = true, .data = {1, 0, 0, 0, 0, 0, 0, 0x80}}),
              "Wide W=9223372036854775809");
    EXPECT_EQ(decoded(decoder, {.id = 1, .remote = true}), "unknown");
    EXPECT_EQ(decoded(decoder, {.id = 0}), "unknown");
}

TEST(Decoder, FollowsNestedMultiplexorsAndTheirRanges) {
    const Decoder decoder{
        {parse("BO_ 1 M: 3 X\n" + signal("Leaf m2 : 16|8@1+ (1,0)") + signal("Sub m1M : 8|8@1+ (1,0)") +
               signal("Top M : 0|8@1+ (1,0)") + "SG_MUL_VAL_ 1 Leaf Sub 2-3, 5 - 5;\nSG_MUL_VAL_ 1 Leaf Sub 9-9;")}};
    const auto with = [&](std::uint8_t top, std::uint8_t sub) {
        return decoded(decoder, {.id = 1, .length = 3, .data = {top, sub, 7}});
    };
    EXPECT_EQ(with(1, 3), "M Leaf=7 Sub=3 Top=1");
    EXPECT_EQ(with(1, 9), "M Leaf=7 Sub=9 Top=1");
    EXPECT_EQ(with(1, 4), "M Sub=4 Top=1");
    EXPECT_EQ(with(0, 3), "M Top=0");
}

TEST(Decoder, TakesOneNameInBranchesThatExcludeEachOther) {
    const std::string start = "BO_ 1 M: 8 X\n" + signal("Top M : 0|8@1+ (1,0)") + signal("A m0 : 8|8@1+ (1,0)");
    const Decoder decoder{{parse(start + signal("A m2 : 16|32@1+ (1,0)") + signal("A m4 : 16|8@1+ (2,0)") +
                                 "SG_MUL_VAL_ 1 A Top 4-5;\nSG_MUL_VAL_ 1 A Top 0-1;\nSIG_VALTYPE_ 1 A : 1;\n"
                                 "VAL_ 1 A 7 \"Seven\";\nBA_ \"GenSigStartValue\" SG_ 1 A 7;")}};
    const auto with = [&](std::uint8_t top) {
        return decoded(decoder, {.id = 1, .length = 8, .data = {top, 9, 0, 0, 0xC0, 0x3F}});
    };
    EXPECT_EQ(with(1), "M Top=1 A=9");
    EXPECT_EQ(with(2), "M Top=2 A=1.5");
    EXPECT_EQ(with(5), "M Top=5 A=0");
    const Signal& last = decoder.messages().at(0).signals.at(3);
    EXPECT_EQ(last.choices.at(0).label, "Seven");
    EXPECT_EQ(last.start_raw, 7U);

    EXPECT_EQ(outline(start + signal("A m0 : 16|8@1+ (1,0)")), "M(TopAA!4)");
    EXPECT_EQ(outline(start + signal("A : 16|8@1+ (1,0)")), "M(TopAA!4)");
}

TEST(Decoder, LeavesOutASignalOfMoreThan64Bits) {
    const std::string text = "BO_ 1 M: 16 X\n" + signal("Wide : 16|65@1+ (1,0)") + signal("Top M : 0|8@1+ (1,0)") +
                             signal("A m1 : 8|8@1+ (1,0)") + "BA_DEF_DEF_ \"GenSigStartValue\" 1;";
    EXPECT_EQ(outline(text), "M(TopA?2)");
    EXPECT_EQ(decoded(Decoder{{parse(text)}}, {.id = 1, .length = 16, .data = {1, 5}}), "M Top=1 A=5");
    EXPECT_THAT(decoding_flaws(parse(text).messages.at(0)).at(0).message, HasSubstr("'Wide' is left out"));
    EXPECT_EQ(outline(text + "\nSG_MUL_VAL_ 1 A Wide 1-1;"), "M(WideTopA!2)");
}

TEST(Decoder, KnowsAJ1939MessageByItsPgn) {
    const Decoder decoder{{parse("BO_ 0x0CF004FE Engine: 8 X\nBO_ 0x18EA00F9 Request: 8 X\nBO_ 0x18FF0001 Left: 8 X\n"
                                 "BO_ 0x18FEF100 Plain: 8 X\n"
                                 "BA_ \"ProtocolType\" \"J1939\";\nBA_ \"VFrameFormat\" BO_ 0x18FEF100 1;"),
                           parse("BO_ 0x18FF0002 Right: 8 X\nBO_ 0x0CF00401 Second: 8 X\n"
                                 "BA_DEF_DEF_ \"VFrameFormat\" \"J1939PG\";")}};
    const auto with = [&](std::uint32_t id) { return decoded(decoder, {.id = id, .extended = true}); };

    EXPECT_EQ(with(0x18F00400), "Engine");
    EXPECT_EQ(with(0x18F00401), "Second");
    EXPECT_EQ(with(0x0CF00500), "unknown");
    EXPECT_EQ(with(0x0DF00400), "unknown");  // the other data page
    EXPECT_EQ(with(0x18EAFF21), "Request");  // below 240, the PGN's low byte is a destination
    EXPECT_EQ(with(0x0CFF0002), "Right");
    EXPECT_EQ(with(0x18FF0003), "unknown");
    EXPECT_EQ(with(0x18FEF101), "unknown");
}

}  // namespace
}  // namespace executor::can::dbc
