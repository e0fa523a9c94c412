#include "can/channel/receiver.hpp"

#include <gmock/gmock.h>

#include <random>

#include "can/bus/simulated_bus.hpp"

namespace executor::can {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

struct Element {
    static Element decode(const Frame& frame) noexcept { return {static_cast<char>(frame.data[1])}; }
    char letter;
};

/// A scan of the ids 1, 2 and 3. Each frame has a counter and a letter.
class Scans : public testing::Test {
protected:
    void start() {
        receiver_.add(config_, topic_);
        receiver_.start(Time{});
    }

    void arrive(Duration at, std::uint32_t id, std::uint8_t counter, char letter) {
        ASSERT_TRUE(bus_.inject(
            {.time = Time{at}, .id = id, .length = 2, .data = {counter, static_cast<std::uint8_t>(letter)}}));
    }

    /// The thread wakes only now, however early the frames came. An invalid sample reads "-".
    std::vector<std::string> samples_at(Duration now) {
        clock_.advance_to(Time{now});
        while (receiver_.step() <= clock_.now()) continue;
        std::vector<std::string> samples;
        while (ipc::Slot* slot = samples_.take()) {
            samples.push_back(slot->stamp.valid ? std::string(reinterpret_cast<const char*>(slot->payload), 3) : "-");
            stamp_ = slot->stamp;
            slot->release();
        }
        return samples;
    }

    [[nodiscard]] const InputCounters& counters() const { return receiver_.inputs()[0].counters(); }

    static constexpr std::array<detail::MessageId, 3> ids{{{1}, {2}, {3}}};
    detail::InputConfig config_{.name = "scan",
                                .messages = ids,
                                .length = 2,
                                .decode = detail::decode_into<Element>,
                                .counter = detail::SignalLayout{0, 8},
                                .within = 30ms};
    Clock clock_{Time{}};
    WakerRelay nobody_;
    SimulatedBus bus_{clock_, nobody_};
    Receiver receiver_{bus_, clock_, nullptr};
    ipc::Topic topic_{{.name = "scan", .size = 3, .slots = 20}, 0};
    ipc::Subscription& samples_ = topic_.subscribe(16, nullptr);
    ipc::Stamp stamp_;
};

TEST_F(Scans, TakeFramesInAnyOrderAndAreJudgedByArrivalNotByWakeUp) {
    start();
    arrive(1ms, 3, 7, 'c');
    arrive(2ms, 1, 7, 'a');
    arrive(3ms, 1, 7, 'x');
    arrive(31ms, 2, 7, 'b');

    EXPECT_THAT(samples_at(500ms), ElementsAre("abc"));
    EXPECT_EQ(stamp_.first_frame, Time{1ms});
    EXPECT_EQ(stamp_.last_frame, Time{31ms});
    EXPECT_EQ(counters().repeated.value(), 1U);
}

TEST_F(Scans, NeverMixTwoCounters) {
    start();
    arrive(1ms, 1, 255, 'x');
    arrive(2ms, 2, 255, 'x');
    arrive(3ms, 3, 0, 'c');
    arrive(4ms, 3, 255, 'x');
    arrive(5ms, 1, 0, 'a');
    arrive(6ms, 2, 0, 'b');

    EXPECT_THAT(samples_at(10ms), ElementsAre("-", "abc"));
    EXPECT_EQ(counters().incomplete.value(), 1U);
}

TEST_F(Scans, TurnInvalidWhenAFrameDoesNotComeInTime) {
    start();
    arrive(1ms, 1, 7, 'a');
    EXPECT_THAT(samples_at(31ms), IsEmpty());
    EXPECT_THAT(samples_at(32ms), ElementsAre("-"));
}

TEST_F(Scans, WithoutACounterBeginAgainAtARepeatedFrame) {
    config_.counter.reset();
    config_.drop_incomplete = true;
    start();
    arrive(1ms, 1, 0, 'x');
    for (const char letter : {'a', 'b', 'c'}) arrive(2ms, static_cast<std::uint32_t>(letter - 'a' + 1), 0, letter);

    EXPECT_THAT(samples_at(5ms), ElementsAre("abc"));
    EXPECT_EQ(counters().incomplete.value(), 1U);
}

TEST_F(Scans, TimeOutOnceAfterTheGraceAndOnceAfterEachSilence) {
    config_.timeout = 100ms;
    start();
    EXPECT_THAT(samples_at(999ms), IsEmpty());
    EXPECT_THAT(samples_at(1500ms), ElementsAre("-"));
    for (std::uint32_t id = 1; id <= 3; ++id) arrive(2s, id, 1, 'z');

    EXPECT_THAT(samples_at(9s), ElementsAre("zzz", "-"));
    EXPECT_EQ(counters().timeouts.value(), 2U);
}

TEST_F(Scans, NeverMixOrRepeatHoweverFramesAreShuffledRepeatedOrDropped) {
    start();
    std::mt19937 random{7};
    for (int scan = 0; scan < 3000; ++scan) {
        std::vector<std::uint32_t> order;
        int present = 0;
        for (std::uint32_t id = 1; id <= 3; ++id) {
            const std::size_t copies = std::array{0U, 1U, 1U, 1U, 1U, 2U, 3U}[random() % 7];
            order.insert(order.end(), copies, id);
            present += copies > 0 ? 1 : 0;
        }
        std::ranges::shuffle(order, random);
        const char letter = static_cast<char>('a' + scan % 26);
        for (const std::uint32_t id : order) arrive(scan * 50ms, id, static_cast<std::uint8_t>(scan), letter);

        const std::vector<std::string> expected(present > 0 ? 1 : 0, present == 3 ? std::string(3, letter) : "-");
        ASSERT_EQ(samples_at(scan * 50ms + 40ms), expected) << scan;
    }
}

TEST_F(Scans, CountEachKindOfBadFrameByItsMessageAndTimeOutOnAFrozenCounter) {
    constexpr detail::ProtectedMessage counted{"", {.length = 2, .counter = {0, 8}, .counter_max = 99, .max_lost = 40}};
    static constexpr std::array protections{counted, counted, counted};
    config_.protections = protections;
    config_.timeout = 100ms;
    start();
    for (const int counter : {1, 4}) {
        for (std::uint32_t id = 1; id <= 3; ++id) arrive(0s, id, static_cast<std::uint8_t>(counter), 'a');
    }
    arrive(0s, 1, 3, 'x');
    arrive(0s, 2, 200, 'x');
    for (Duration time = 50ms; time < 1s; time += 50ms) arrive(time, 3, 4, 'x');

    EXPECT_THAT(samples_at(3s), ElementsAre("aaa", "aaa", "-"));
    const auto& guards = receiver_.inputs()[0].guards();
    EXPECT_EQ(guards[0].lost.value(), 2U);
    EXPECT_EQ(guards[0].late.value(), 1U);
    EXPECT_EQ(guards[1].corrupt.value(), 1U);
    EXPECT_EQ(guards[2].repeated.value(), 19U);
    EXPECT_EQ(guards[1].late.value() + guards[2].corrupt.value() + guards[0].repeated.value(), 0U);
}

TEST_F(Scans, MatchJ1939ByPgnAndPreferTheMessageThatNamesTheSource) {
    static constexpr std::array<detail::MessageId, 3> groups{
        {{0x0CF004FE, true, 0x03FFFF00}, {0x0CF00401, true, 0x03FFFFFF}, {0x18EF00FE, true, 0x03FF0000}}};
    config_.messages = groups;
    start();
    for (const auto& [id, letter] : {std::pair{0x18F00401U, 'b'}, {0x04F00437U, 'a'}, {0x1CEF2A05U, 'c'}}) {
        ASSERT_TRUE(
            bus_.inject({.id = id, .length = 2, .extended = true, .data = {1, static_cast<std::uint8_t>(letter)}}));
    }

    EXPECT_THAT(samples_at(1ms), ElementsAre("abc"));
}

TEST_F(Scans, IgnoreFramesThatOnlyLookLikeTheirs) {
    start();
    arrive(1ms, 1, 7, 'a');
    arrive(1ms, 2, 7, 'b');
    for (const Frame& frame :
         {Frame{.id = 3, .length = 1, .data = {7}}, Frame{.id = 3, .length = 2, .extended = true, .data = {7}},
          Frame{.id = 3, .length = 2, .remote = true, .data = {7}},
          Frame{.id = 3, .length = 8, .error = true, .data = {7}}}) {
        ASSERT_TRUE(bus_.inject(frame));
    }

    EXPECT_THAT(samples_at(5ms), IsEmpty());
    EXPECT_EQ(counters().too_short.value(), 1U);
    EXPECT_EQ(receiver_.health().counters().error_frames.value(), 1U);
    EXPECT_EQ(receiver_.received(), 6U);
}

}  // namespace
}  // namespace executor::can
