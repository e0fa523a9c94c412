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
