#include "src/support/text.hpp"

#include <gmock/gmock.h>

#include "tests/support/files.hpp"

namespace executor {
namespace {

using namespace std::chrono_literals;
using test::must;
using testing::HasSubstr;

TEST(Text, AnInterfaceFlagNeedsAName) {
    const auto chosen = parse_interface_flag("radar=can1");
    ASSERT_TRUE(chosen);
    EXPECT_EQ(chosen->channel, "radar");
    EXPECT_EQ(chosen->interface, "can1");
    for (const char* wrong : {"can1", "radar=", ""}) EXPECT_FALSE(parse_interface_flag(wrong)) << wrong;
}

TEST(Text, ReadsQuantitiesAsPeopleTypeThem) {
    EXPECT_EQ(must(parse_duration("10ms")), 10ms);
    EXPECT_EQ(must(parse_duration(" 1.5 s ")), 1500ms);
    EXPECT_EQ(must(parse_duration("30µs")), 30us);
    EXPECT_EQ(must(parse_size("16 MiB")), 16U << 20U);
    EXPECT_EQ(must(parse_bitrate("500k")), 500'000U);
    EXPECT_EQ(must(parse_bitrate("500000")), 500'000U);
}

TEST(Text, RefusesAQuantityThatCouldBeMisread) {
    EXPECT_THAT(parse_duration("10").error().message, HasSubstr("no unit"));
    EXPECT_THAT(parse_duration("99999999999h").error().message, HasSubstr("too large"));
    for (const char* text : {"", "ms", "-5ms", "1,5s", "10 m", "1e3ms", "nan s"})
        EXPECT_FALSE(parse_duration(text)) << text;
}

TEST(Text, FormatsWithThreeDigits) {
    EXPECT_EQ(format_duration(14'240ns), "14.2 us");
    EXPECT_EQ(format_duration(999'700ns), "1000 us");
    EXPECT_EQ(format_size(3U << 19U), "1.5 MiB");
}

TEST(Text, SuggestsANearNameOrElseListsThem) {
    const std::vector<std::string> known{"priority", "cpu"};
    EXPECT_EQ(suggest("Priorty", known), "did you mean 'priority'?");
    EXPECT_EQ(suggest("banana", known), "choose from: priority, cpu");
}

}  // namespace
}  // namespace executor
