#include "tools/gen/generate.hpp"

#include <gmock/gmock.h>

#include "tests/support/process.hpp"

namespace executor::gen {
namespace {

using testing::HasSubstr;

TEST(GeneratedNames, AreWhatUsersProgramsAreWrittenAgainst) {
    EXPECT_EQ(snake_case("LeadDistance"), "lead_distance");
    EXPECT_EQ(snake_case("WHEEL_SPEED_FL"), "wheel_speed_fl");
    EXPECT_EQ(snake_case("ABSWarning2"), "abs_warning2");
    EXPECT_EQ(snake_case("Not available!"), "not_available");
    EXPECT_EQ(identifier("class"), "class_");
    EXPECT_EQ(identifier("4wd"), "n4wd");
    EXPECT_EQ(portable_identifier("global"), "global_");
}

TEST(GeneratedText, StaysText) {
    EXPECT_EQ(string_literal("a\"b\\\n\xB0"), R"("a\"b\\\n\260")");
    EXPECT_EQ(comment_text("m/s\\\n#error"), "m/s#error");
}

class Generator : public testing::Test {
protected:
    std::string program_ = test::build_folder() / "bin/executor-gen";
    std::string reference_ = test::source_folder() / "config/collision_warning/system.yaml";
    test::TempDir folder_;
};

TEST_F(Generator, GivesTheSameTextEachTimeAndLeavesUnchangedFilesAlone) {
    ASSERT_EQ(test::run({program_, "generate", reference_, "-o", folder_ / "a"}).status, 0);
    const auto written = std::filesystem::last_write_time(folder_ / "a/gen/tables.cpp");

    ASSERT_EQ(test::run({program_, "generate", reference_, "-o", folder_ / "a"}).status, 0);
    ASSERT_EQ(test::run({program_, "generate", reference_, "-o", folder_ / "b"}).status, 0);

    EXPECT_EQ(std::filesystem::last_write_time(folder_ / "a/gen/tables.cpp"), written);
    EXPECT_EQ(test::read_text(folder_ / "a/gen/tables.cpp"), test::read_text(folder_ / "b/gen/tables.cpp"));
    EXPECT_THAT(test::read_text(folder_ / "a/generated.d"), HasSubstr("radar.dbc"));
}

// After a change that is meant, copy each file of gen/ over its golden one, and read the diff.
TEST_F(Generator, WritesTheStartersCodeAsTheGoldenFilesHaveIt) {
    const auto source = test::source_folder();
    ASSERT_EQ(test::run({program_, "generate", source / "tools/gen/starter/system.yaml", "-o", folder_ / ""}).status,
              0);

    for (const std::string name : {"types.h", "messages.hpp", "system.hpp", "tables.cpp", "main.cpp"}) {
        EXPECT_EQ(test::read_text(folder_ / ("gen/" + name)),
                  test::read_text(source / "tests/gen/starter" / (name + ".golden")));
    }
}

TEST_F(Generator, RefusesAProgramNameThatAShellWouldRun) {
    for (const char* name : {"a;reboot", "$(id)", "a b", "../a", "-a", "a\nb"})
        EXPECT_EQ(test::run({program_, "generate", reference_, "-o", folder_ / "a", "--program", name}).status, 2);
}

TEST_F(Generator, GivesTypesAndFieldsNamesThatCompile) {
    const std::string file = folder_.write("a.yaml", R"(format: 1
name: a
types:
  time: {index: u8, uint8_t: u8, time: f32}
  index: {time: time}
  FILE: {index: index, main: u16}
  uint8_t: {a: u8}
  Point: {x: f32}
  Line: {Point: Point, end: Point, Line: u8}
topics:
  a: {type: FILE, receive: wait, from: other}
)");
    ASSERT_EQ(test::run({program_, "generate", file, "-o", folder_ / ""}).status, 0);
    const std::string user =
        folder_.write("user.cpp", "#include \"gen/tables.cpp\"\nfloat x = Line{}.Point.x + time_{}.time;");
    const test::Finished compiled = test::run(
        {"c++", "-std=c++20", "-fsyntax-only", "-I", folder_ / "", "-I", test::source_folder() / "include", user});
    EXPECT_EQ(compiled.status, 0) << compiled.output;
}

TEST_F(Generator, NamesWhatOnlyLooksLikeANumberAndReadsHexadecimalOnes) {
    const auto with = [&](const std::string& keys) {
        const std::string file =
            folder_.write("a.yaml", "format: 1\nname: a\ntasks:\n  t: {class: T, runs_on: pool, " + keys + "}\n");
        return test::run({program_, "generate", file, "-o", folder_ / ""}).output;
    };
    EXPECT_THAT(with("period: 10\u00A0ms"), HasSubstr("a no-break space"));
    EXPECT_THAT(with("period:\u00A010ms"), HasSubstr("a no-break space"));
    EXPECT_THAT(with("period: 10ms, parameters: {gain: \u22125}"), HasSubstr("a Unicode minus"));
    EXPECT_THAT(with("period: 10ms, parameters: {gain: !include x}"), HasSubstr("the tag '!include'"));
    EXPECT_THAT(with("period: 10ms, parameters: {id: 0x64, down: -0x10, text: \"0x64\"}"),
                testing::Not(HasSubstr("error")));
    EXPECT_THAT(test::read_text(folder_ / "gen/system.hpp"),
                testing::AllOf(HasSubstr("uint32_t id"), HasSubstr("int32_t down"), HasSubstr("string_view text")));
}

TEST_F(Generator, TellsFineFromBadInputFromWrongUsage) {
    EXPECT_EQ(test::run({program_, "check", reference_}).status, 0);
    EXPECT_EQ(test::run({program_, "check", reference_, folder_.write("empty.yaml", "")}).status, 1);
    EXPECT_EQ(test::run({program_, "generate", folder_ / "missing.yaml", "-o", folder_ / "out"}).status, 1);
    EXPECT_EQ(test::run({program_, "generate", reference_}).status, 2);
    EXPECT_EQ(test::run({program_}).status, 2);
    EXPECT_FALSE(std::filesystem::exists(folder_ / "out"));
}

}  // namespace
}  // namespace executor::gen
