#include <gtest/gtest.h>

#include <array>
#include <random>

#include <executor/codec/detail/signal.hpp>

namespace executor::can::detail {
namespace {

using Data = std::array<std::uint8_t, 64>;

/// Walks the frame a bit at a time, as the DBC format describes it.
std::uint64_t read_bitwise(const Data& data, const SignalLayout& layout) {
    std::uint64_t raw = 0;
    unsigned position = layout.start;
    for (unsigned i = 0; i < layout.bits; ++i) {
        const std::uint64_t bit = (std::uint64_t{data.at(position / 8)} >> (position % 8)) & 1U;
        if (layout.order == ByteOrder::little_endian) {
            raw |= bit << i;
            ++position;
        } else {
            raw = raw << 1U | bit;
            position = position % 8 == 0 ? position + 15 : position - 1;
        }
    }
    return raw;
}

TEST(Signal, ReadsAndWritesExactlyItsOwnBits) {
    std::mt19937_64 random{1};  // NOLINT(cert-msc*)
    for (int round = 0; round < 20'000; ++round) {
        const SignalLayout layout{static_cast<unsigned>(random() % 432), static_cast<unsigned>(1 + random() % 64),
                                  round % 2 == 0 ? ByteOrder::little_endian : ByteOrder::big_endian};
        Data original{};
        for (auto& byte : original) byte = static_cast<std::uint8_t>(random());
        const std::uint64_t before = read_raw(original.data(), layout);
        ASSERT_EQ(before, read_bitwise(original, layout));

        Data data = original;
        const std::uint64_t value = random();
        write_raw(data.data(), layout, value);
        ASSERT_EQ(read_bitwise(data, layout), value & low_bits(layout.bits));
        write_raw(data.data(), layout, before);
        ASSERT_EQ(data, original);
    }
}

template <class Value>
double through(const SignalLayout& layout, Value value) {
    Data data{};
    EXPECT_TRUE(encode(data.data(), layout, value));
    return decode<double>(data.data(), layout);
}

TEST(Signal, RoundsToNearestAndSaturates) {
    const SignalLayout tenths{4, 8, ByteOrder::little_endian, Coding::signed_integer, 0.1, 0};
    EXPECT_DOUBLE_EQ(through(tenths, 0.3), 0.3);  // 0.3 / 0.1 is just under 3
    EXPECT_DOUBLE_EQ(through(tenths, -0.26), -0.3);
    EXPECT_DOUBLE_EQ(through(tenths, 1e300), 12.7);
    EXPECT_DOUBLE_EQ(through(tenths, -HUGE_VAL), -12.8);
    EXPECT_EQ(through({0, 3}, std::uint8_t{200}), 7);
    EXPECT_EQ(through({0, 3, ByteOrder::little_endian, Coding::signed_integer}, std::int8_t{-100}), -4);
    EXPECT_EQ(through({0, 64}, 1e30), 0x1p64);
}

TEST(Signal, RefusesToTurnNanIntoANumber) {
    Data data{};
    EXPECT_FALSE(encode(data.data(), {0, 16}, std::nan("")));
    EXPECT_TRUE(std::isnan(through({0, 32, ByteOrder::little_endian, Coding::ieee_float}, std::nan(""))));
}

}  // namespace
}  // namespace executor::can::detail
