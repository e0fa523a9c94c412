#include <gtest/gtest.h>

#include "gen/messages.hpp"

namespace {

using executor::can::Frame;
using gen::bus::Awkward;

TEST(GeneratedMessage, CarriesOnlyWhatItsMultiplexorSelects) {
    Frame frame;
    ASSERT_TRUE(Awkward({.page = Awkward::Page::second, .class_ = -3, .n4wd = 1.5, .wide = 0xFFFF'FFFF'FFFF'FFFE})
                    .encode(frame));

    EXPECT_EQ(frame.id, 0x1234567U);
    EXPECT_TRUE(frame.extended && frame.fd);
    EXPECT_EQ(frame.data, (std::array<std::uint8_t, 64>{1, 0, 0, 0xC0, 0x3F, 0, 0, 0, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF,
                                                        0xFF, 0xFF, 0xFE}));
    const Awkward decoded = Awkward::decode(frame);
    EXPECT_EQ(decoded.class_, 0);
    EXPECT_EQ(decoded.n4wd, 1.5);
    EXPECT_EQ(decoded.wide, 0xFFFF'FFFF'FFFF'FFFE);
}

TEST(GeneratedMessage, StartsAtTheStartValuesOfItsDbc) { EXPECT_EQ(Awkward{}.class_, -1); }

}  // namespace
