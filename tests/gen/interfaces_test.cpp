#include "tools/gen/interfaces.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/files.hpp"

namespace executor::gen {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class RosInterfaces : public testing::Test {
protected:
    /// Of one system for each type. Returns the error.
    std::string write(std::initializer_list<const char*> types) {
        model::Diagnostics diagnostics;
        std::vector<model::System> systems;
        for (const char* type : types) {
            const std::string yaml = fmt::format(
                "format: 1\nname: s\ntypes: {{T: {{{}}}}}\ntopics: {{x: {{type: T}}}}\n"
                "dds: {{interface: lo, package: mine, subscribe: {{x: {{name: /a/x}}}}}}",
                type);
            systems.push_back(
                model::read_system(folder_.write("s.yaml", yaml), test::source_folder() / "targets", diagnostics)
                    .value());
        }
        const auto written = write_interfaces(systems, folder_ / "out");
        return written ? "" : written.error().message;
    }

    [[nodiscard]] std::string text(const std::string& name) const { return test::read_text(folder_ / ("out/" + name)); }

    test::TempDir folder_;
};

TEST_F(RosInterfaces, AreAPackageAndIdlWithEachPartBeforeItsUse) {
    ASSERT_EQ(write({"in: 'i16[<=3]', ok: 'bool[2]'"}), "");
    EXPECT_THAT(text("mine/msg/T.msg"), testing::EndsWith("\nint16[<=3] in\nbool[2] ok\n"));
    EXPECT_THAT(text("mine/msg/TStamped.msg"),
                testing::EndsWith("\nstd_msgs/Header header\nbool valid true\nmine/T data\n"));
    EXPECT_THAT(text("mine/CMakeLists.txt"),
                HasSubstr("msg/T.msg\n    msg/TStamped.msg\n    DEPENDENCIES builtin_interfaces std_msgs)"));
    EXPECT_THAT(text("mine/package.xml"), HasSubstr("<depend>std_msgs</depend>"));
    const std::string idl = text("mine.idl");
    EXPECT_THAT(idl, AllOf(HasSubstr("rt/a/x  mine::msg::dds_::TStamped_"),
                           HasSubstr("sequence<short, 3> _in;\n    boolean ok[2];")));
    EXPECT_LT(idl.find("struct Time_"), idl.find("struct Header_"));
    EXPECT_LT(idl.find("struct T_"), idl.find("struct TStamped_"));
}

TEST_F(RosInterfaces, HaveAMessageOfRosOnlyAsIdl) {
    ASSERT_EQ(write({"ros: std_msgs/Header, bounds: {frame_id: 4}"}), "");
    EXPECT_THAT(text("mine.idl"), HasSubstr("string frame_id;"));
    EXPECT_FALSE(std::filesystem::exists(folder_ / "out/mine"));
}

TEST_F(RosInterfaces, RefuseTwoTypesOfOneNameAndReplaceOnlyTheirOwnFiles) {
    EXPECT_EQ(write({"x: u8", "x: u8"}), "");
    EXPECT_THAT(write({"x: u8", "y: u8"}), HasSubstr("two types would both be mine/msg/T"));
    EXPECT_EQ(write({"y: u8"}), "");
    folder_.write("out/mine/package.xml", "by hand");
    EXPECT_THAT(write({"z: u8"}), HasSubstr("package.xml"));
    EXPECT_EQ(text("mine/package.xml"), "by hand");
    EXPECT_THAT(text("mine/msg/T.msg"), HasSubstr("uint8 y"));
}

}  // namespace
}  // namespace executor::gen
