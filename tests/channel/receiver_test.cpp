#include "can/channel/receiver.hpp"

#include <gmock/gmock.h>

#include "can/channel/simulated_bus.hpp"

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
        topic_.allocate();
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
    ipc::Topic topic_{{.name = "scan", .size = 3}, 0};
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
    EXPECT_EQ(receiver_.error_frames(), 1U);
    EXPECT_EQ(receiver_.received(), 6U);
}

}  // namespace
}  // namespace executor::can
