#include <fmt/core.h>
#include <gmock/gmock.h>

#include "src/ros/msg_text.hpp"
#include "tests/support/files.hpp"
#include "tools/model/wire_types.hpp"

namespace executor::model {
namespace {

using testing::HasSubstr;
using KeysAndErrors = std::initializer_list<std::pair<const char*, const char*>>;

class DdsKeys : public testing::Test {
protected:
    DdsKeys() {
        folder_.write("bus.dbc", "BO_ 1 In: 8 X\nBO_ 2 Out: 8 X\n");
        std::filesystem::create_directories(folder_ / "share/other/msg");
    }

    /// Returns the diagnostics.
    std::string read(std::string_view types, std::string_view dds, std::string_view topic = "") {
        Diagnostics diagnostics;
        const std::string yaml = fmt::format(
            "format: 1\nname: s\ntypes: {{{}}}\ntopics: {{x: {{type: T{}}}}}\ndds: {{interface: lo, {}}}\nchannels: "
            "{{bus: "
            "{{interface: can0, dbc: bus.dbc, receive: {{In: {{}}}}, transmit: {{Out: {{period: 1s}}}}}}}}",
            types, topic, dds);
        system_ = read_system(folder_.write("s.yaml", yaml), test::source_folder() / "targets", diagnostics);
        return diagnostics.text();
    }

    std::string read_msg(std::string_view text, std::string_view bounds = "") {
        folder_.write("M.msg", text);
        return read(fmt::format("T: {{ros: p/msg/M, search: ., bounds: {{{}}}}}", bounds),
                    "subscribe: {x: {name: /x}}");
    }

    [[nodiscard]] std::string on_the_wire() const {
        const System& system = system_.value();
        WireTypes types{system};
        return ros::msg_text_with_parts(types.of(*system.edges[system.imports.at(0).edge].subscription).message());
    }

    test::TempDir folder_;
    std::optional<System> system_;
};

TEST_F(DdsKeys, NameEachMistake) {
    for (const auto& [keys, message] :
         KeysAndErrors{{"domain: 1", "carries nothing"},
                       {"cpu: -1", "from 0 to 1023"},
                       {"package: My_Msgs", "cannot be a package"},
                       {"config: none.xml", "cannot read"},
                       {"subscribe: {x: {name: x}}", "cannot be a topic"},
                       {"subscribe: {x: {name: /a//b}}", "cannot be a topic"},
                       {"subscribe: {x: {name: /a}}, publish: {bus.In: {name: /a}}", "has this name too"},
                       {"subscribe: {x: {name: /a, period: 1s, timeout: 1s}}", "not longer than 'period'"},
                       {"subscribe: {bus.In: {name: /a}}", "cannot come from DDS"},
                       {"subscribe: {bus.Out: {name: /a}}", "would be sent for ever"},
                       {"publish: {bus.Out: {name: /a}}", "cannot be published"},
                       {"publish: {bus.Inn: {name: /a}}", "did you mean 'bus.In'"}}) {
        EXPECT_THAT(read("T: {x: u8}", keys), HasSubstr(message));
    }
    EXPECT_THAT(read("T: {x: 'u8[17000000]'}", "subscribe: {x: {name: /x}}"), HasSubstr("at most 16 MiB"));
    EXPECT_THAT(read("T: {x: u8}", "cpu: 1, publish: {x: {name: /x}}", ", receive: poll, cpu: 1"),
                HasSubstr("'x' is polled on cpu 1"));
}

TEST_F(DdsKeys, AMessageKeepsItsDeclarationsWhateverElseItsFileHas) {
    folder_.write("Part.msg", "float32[] values\n");
    folder_.write("Empty.msg", "# nothing\n");
    ASSERT_EQ(
        read_msg(
            "\xEF\xBB\xBF# a = b\r\nstd_msgs/Header header  # c = d\r\nint8 LOW = -3 # e\r\nstring NAME=\"a#b\"\r\n"
            "\tfloat64[2]\tv [1, 2]\r\nstring<=4 s \"x=y\"\r\nstring<=5[<=3] names\r\nPart[] parts\r\nEmpty e#f",
            "header.frame_id: 8, parts: 2, parts.values: 3"),
        "");
    EXPECT_THAT(
        on_the_wire(),
        testing::StartsWith(
            "std_msgs/Header header\nfloat64[2] v\nstring<=4 s\nstring<=5[<=3] names\np/Part[] parts\np/Empty e\n="));
    EXPECT_THAT(on_the_wire(), HasSubstr("MSG: p/Empty\nuint8 structure_needs_at_least_one_member\n"));
    const Type& type = *std::ranges::find(system_->types, "T", &Type::name);
    EXPECT_EQ(type.size, 128U);
    ASSERT_EQ(type.constants.size(), 1U);
    EXPECT_EQ(std::stod(type.constants[0].literal), -3);
}

TEST_F(DdsKeys, NameEachMistakeInAMessage) {
    for (const auto& [text, message] : KeysAndErrors{{"bool a\nwstring<=3 w", "M.msg:2"},
                                                     {"time t", "ROS 1"},
                                                     {"Header header", "ROS 1"},
                                                     {"bool a\n---\nbool b", "a service"},
                                                     {"float32[0] x", "declares no field"},
                                                     {"float x", "no type 'float'"},
                                                     {"bool Big", "cannot be a field's name"},
                                                     {"bool a\nint8 a", "given twice"},
                                                     {"uint8 A=256", "is no uint8"},
                                                     {"float32 A=1e39", "is no float32"},
                                                     {"M[<=2] more", "in a circle"},
                                                     {"bool[999999999999] x", "is larger than"},
                                                     {"string[] s", R"(bounds: {"s[]": 32, s: 32})"}}) {
        EXPECT_THAT(read_msg(text), HasSubstr(message));
    }
    EXPECT_THAT(read_msg("string<=4 s", "s: 5"), HasSubstr("from 1 to 4"));
    EXPECT_THAT(read_msg("string name", "nmae: 5"), HasSubstr("did you mean 'name'"));
}

TEST_F(DdsKeys, AFileStandsForNoMessageOfAnotherPackage) {
    folder_.write("Header.msg", "uint8 mine");
    EXPECT_THAT(read_msg("other/Header h"), HasSubstr("'other/Header' was not found"));

    folder_.write("share/other/msg/Header.msg", "uint8 theirs");
    ASSERT_EQ(read_msg("other/Header a\nHeader b\nstd_msgs/Header c", "c.frame_id: 1"), "");
    EXPECT_THAT(on_the_wire(), testing::AllOf(HasSubstr("other/Header\nuint8 theirs"),
                                              HasSubstr("p/Header\nuint8 mine"), HasSubstr("string frame_id")));
}

TEST_F(DdsKeys, AnOwnTypeIsDeclaredAsItIsEncoded) {
    folder_.write("M.msg", "string<=8 s");
    ASSERT_EQ(
        read("M: {ros: p/M, search: .}, T: {isOk: bool, l: 'bool[<=4]', m: 'f32[2][3]', s: string8, t: 'string8[<=2]'}",
             "subscribe: {x: {name: /x}}"),
        "");
    EXPECT_THAT(on_the_wire(), HasSubstr("bool is_ok\nbool[<=4] l\nfloat32[6] m\nstring<=8 s\nstring<=8[<=2] t\n"));
}

}  // namespace
}  // namespace executor::model
