#include <gtest/gtest.h>

#include <array>
#include <random>

#include <executor/codec/detail/signal.hpp>

#include "can/codec/protection.hpp"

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

TEST(Signal, EncodesTheNearestValueThatItsBitsHold) {
    std::mt19937_64 random{2};  // NOLINT(cert-msc*)
    std::uniform_real_distribution<double> unit{-1, 1};
    for (int round = 0; round < 20'000; ++round) {
        const SignalLayout layout{static_cast<unsigned>(random() % 432),
                                  static_cast<unsigned>(1 + random() % 40),
                                  random() % 2 == 0 ? ByteOrder::little_endian : ByteOrder::big_endian,
                                  random() % 2 == 0 ? Coding::unsigned_integer : Coding::signed_integer,
                                  std::copysign(std::pow(1000, unit(random)), unit(random)),
                                  1000 * unit(random)};
        const auto physical = [&](auto raw) { return static_cast<double>(raw) * layout.factor + layout.offset; };
        const auto [lowest, highest] = std::minmax({physical(lowest_raw(layout)), physical(highest_raw(layout))});
        const double wanted = layout.offset + (highest - lowest) * unit(random);

        const double got = through(layout, wanted);
        ASSERT_NEAR(got, std::clamp(wanted, lowest, highest), 0.501 * std::abs(layout.factor));
        ASSERT_EQ(through(layout, got), got);
    }
}

TEST(Signal, RefusesToTurnNanIntoANumber) {
    Data data{};
    EXPECT_FALSE(encode(data.data(), {0, 16}, std::nan("")));
    EXPECT_TRUE(std::isnan(through({0, 32, ByteOrder::little_endian, Coding::ieee_float}, std::nan(""))));
}

using Kind = Verdict::Kind;

ProtectionConfig counted(unsigned bits, std::uint32_t counter_max) {
    return {.method = Checksum::crc8_h2f,
            .length = 8,
            .checksum = {56, 8},
            .counter = {3, bits},
            .counter_max = counter_max,
            .max_lost = (counter_max - 1) / 2};
}

Frame numbered(const ProtectionConfig& config, std::uint32_t counter) {
    Frame frame{.length = 8};
    protect(config, counter, frame);
    return frame;
}

/// A letter for each verdict, or the number of frames lost.
std::string verdicts(const ProtectionConfig& config, std::initializer_list<std::uint32_t> counters) {
    ProtectionChecker checker{config};
    std::string text;
    for (const std::uint32_t counter : counters) {
        const Verdict verdict = checker.check(numbered(config, counter));
        text += verdict.kind == Kind::lost ? std::to_string(verdict.lost)
                                           : std::string{". RLC"[static_cast<int>(verdict.kind)]};
    }
    return text;
}

TEST(Protection, TellsRepeatedLostAndLateFramesApart) {
    const ProtectionConfig config = counted(4, 14);
    EXPECT_EQ(verdicts(config, {13, 14, 0, 0, 3}), "...R2");
    EXPECT_EQ(verdicts(config, {13, 1, 14, 0, 0, 2}), ".2LLR.");
    EXPECT_EQ(verdicts(config, {0, 1, 2, 0, 1, 3}), "...RR.");
    EXPECT_EQ(verdicts(config, {0, 15, 1}), ".C.");
    EXPECT_EQ(verdicts(config, {0, 9, 9, 1}), ".LR.");
    EXPECT_EQ(verdicts(config, {0, 9, 10, 11}), ".L8.");
    EXPECT_EQ(verdicts(counted(32, UINT32_MAX), {UINT32_MAX - 1, UINT32_MAX, 1, 0}), "..1L");
}

TEST(Protection, AccountsForEveryFrameWhileCountersWrap) {
    std::mt19937 random{3};  // NOLINT(cert-msc*)
    for (const auto& config : {counted(4, 14), counted(4, 15), counted(6, 63), counted(8, 250)}) {
        ProtectionSender sender{config};
        ProtectionChecker checker{config};
        const auto send = [&] {
            Frame frame{.length = 8, .data = {0, 0, static_cast<std::uint8_t>(random())}};
            sender.fill(frame);  // as if the bus had refused it
            sender.fill(frame);
            sender.sent();
            return frame;
        };
        ASSERT_EQ(checker.check(send()), Verdict{});
        for (int round = 0; round < 1000; ++round) {
            const auto held_back = static_cast<std::uint32_t>(random() % 4);
            std::vector<Frame> missing(held_back);
            std::ranges::generate(missing, send);
            const Frame frame = send();
            Frame damaged = frame;
            damaged.data.at(random() % 8) ^= static_cast<std::uint8_t>(1U << (random() % 8));

            ASSERT_EQ(checker.check(damaged).kind, Kind::corrupt);
            ASSERT_EQ(checker.check(frame), (Verdict{held_back == 0 ? Kind::ok : Kind::lost, held_back}));
            ASSERT_EQ(checker.check(frame).kind, Kind::repeated);
            std::ranges::shuffle(missing, random);
            missing.resize(random() % (held_back + 1));
            for (const Frame& late : missing) ASSERT_EQ(checker.check(late).kind, Kind::late);
        }
    }
}

TEST(Protection, FollowsASenderThatRestartsAtAnyCounter) {
    for (const std::uint32_t highest : {1U, 2U, 3U, 14U, 255U}) {
        const ProtectionConfig config = counted(8, highest);
        for (std::uint32_t restart = 0; restart <= highest; ++restart) {
            ProtectionChecker checker{config};
            ASSERT_TRUE(checker.check(numbered(config, 0)).usable());
            std::uint32_t refused = 0;
            while (!checker.check(numbered(config, (restart + refused) % (highest + 1))).usable())
                ASSERT_LE(++refused, 10U);
        }
    }
}

TEST(Protection, CoversTheMessagesBytesAndNoPadding) {
    const ProtectionConfig config{.method = Checksum::additive, .length = 2, .checksum = {8, 8}};
    ProtectionChecker checker{config};
    EXPECT_EQ(checker.check({.length = 3, .data = {7, 7, 0xAA}}), Verdict{});
    EXPECT_EQ(checker.check({.length = 1}).kind, Kind::corrupt);
}

}  // namespace
}  // namespace executor::can::detail
