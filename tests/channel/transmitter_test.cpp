#include "can/channel/transmitter.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <linux/can/error.h>

#include <thread>

#include "src/rt/loop.hpp"
#include "tests/channel/fake_bus.hpp"
#include "tests/support/process.hpp"

namespace executor::can {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

constexpr Frame frame_of(std::uint32_t id, char letter) {
    return {.id = id, .length = 1, .data = {static_cast<std::uint8_t>(letter)}};
}

void write(ipc::Topic& topic, const Frame& frame, Time now, bool valid = true) {
    new (topic.draft().payload) Frame{frame};
    topic.commit({.committed = now, .valid = valid});
}

/// Steps the transmitter only when it has asked for that, as a channel would. A sent frame reads "a@10": a letter, and
/// the time in milliseconds.
class Sending : public testing::Test, private IWaker {
protected:
    Sending() {
        bus_.on_send = [this](const Frame& frame) {
            if (answer_ == SendResult::sent) {
                frames_.push_back(frame);
                sent_.push_back(
                    fmt::format("{:c}@{}", static_cast<char>(frame.data[0]), clock_.now().time_since_epoch() / 1ms));
            }
            return answer_;
        };
    }

    void start(std::vector<detail::OutputConfig> configs) {
        configs_ = std::move(configs);
        for (auto& config : configs_) {
            config.sender = detail::Sender::writer;
            ipc::Topic& topic =
                topics_.emplace_back(ipc::detail::TopicConfig{.name = "", .size = sizeof(Frame), .slots = 5}, 0);
            transmitter_.add(config, topic, {});
        }
        transmitter_.start(Time{});
    }

    void run_until(Duration time) {
        while (due_ <= Time{time}) {
            clock_.advance_to(due_);
            due_ = transmitter_.step();
        }
        clock_.advance_to(Time{time});
    }

    void write_at(Duration time, char letter, std::size_t output = 0) {
        run_until(time);
        write(topics_[output], frame_of(configs_[output].id.id, letter), clock_.now(), letter != '?');
    }

    Route& add_route(std::span<const detail::MessageId> ids, detail::RouteConfig config) {
        config.ids = ids;
        route_configs_.emplace_back(config).sender = detail::Sender::writer;
        transmitter_.add(routes_.emplace_back(route_configs_.back()));
        return routes_.back();
    }

    void offer_at(Duration time, Route& route, std::uint32_t id, char letter) {
        run_until(time);
        Frame frame = frame_of(id, letter);
        frame.time = clock_.now();
        route.offer(frame);
    }

    [[nodiscard]] const Output& output() const { return *transmitter_.outputs()[0]; }

    Clock clock_{Time{}};
    FakeBus bus_;
    SendResult answer_ = SendResult::sent;
    std::vector<std::string> sent_;
    std::vector<Frame> frames_;
    Health health_{bus_, {}};
    Transmitter transmitter_{bus_, clock_, *this, nullptr, health_};

private:
    void wake() noexcept override { due_ = clock_.now(); }

    std::vector<detail::OutputConfig> configs_;
    std::deque<ipc::Topic> topics_;
    std::deque<detail::RouteConfig> route_configs_;
    std::deque<Route> routes_;
    Time due_{};
};

TEST_F(Sending, AnInitialValueOutlastsInvalidWritesUntilItsAgeIsUp) {
    static constexpr Frame initial = frame_of(1, 'i');
    start({{.name = "",
            .id = {1},
            .period = 10ms,
            .max_age = 25ms,
            .substitute = frame_of(1, 's'),
            .initial = &initial}});
    write_at(5ms, '?');
    run_until(35ms);
    EXPECT_THAT(sent_, ElementsAre("i@0", "i@10", "i@20", "s@30"));
}

TEST_F(Sending, SubstitutesBeforeTheFirstWriteAfterMaxAgeOnInvalidAndAtStop) {
    start(
        {{.name = "", .id = {1}, .on_write = true, .period = 100ms, .max_age = 150ms, .substitute = frame_of(1, 'S')}});
    write_at(120ms, 'a');
    write_at(300ms, 'b');
    write_at(310ms, '?');
    write_at(320ms, 'c');
    run_until(330ms);
    Transmitter::stop_all(std::array{&transmitter_});

    EXPECT_THAT(sent_, ElementsAre("S@0", "S@100", "a@120", "a@220", "S@270", "b@300", "S@310", "c@320", "S@330"));
    EXPECT_EQ(output().counters().substitutes.value(), 5U);
}

TEST_F(Sending, HaltsWithEverySubstituteFromInsideAChecksumFunctionThatHasTheTurn) {
    static Transmitter* crashing = nullptr;
    static constexpr detail::ProtectionConfig protection{
        .method = detail::Checksum::function, .checksum = {8, 8}, .function = [](const Frame& frame) -> std::uint64_t {
            if (frame.data[0] == 'x') Transmitter::halt_all(std::array{crashing});
            return 0;
        }};
    crashing = &transmitter_;
    start({{.name = "", .id = {1}, .on_write = true, .substitute = frame_of(1, 'A'), .protection = &protection},
           {.name = "", .id = {2}, .on_write = true, .substitute = frame_of(2, 'B'), .protection = &protection},
           {.name = "", .id = {3}, .on_write = true, .period = 10ms, .substitute = frame_of(3, 'C')}});
    write_at(5ms, 'x');
    run_until(1s);

    EXPECT_THAT(sent_, ElementsAre("A@0", "B@0", "C@0", "C@5", "B@5"));
}

TEST_F(Sending, HaltsAgainBehindAValueThatWasOnItsWay) {
    start({{.name = "", .id = {1}, .on_write = true, .substitute = frame_of(1, 'S')}});
    bus_.on_send = [&, note = bus_.on_send](const Frame& frame) {
        if (frame.data[0] == 'a') Transmitter::halt_all(std::array{&transmitter_});
        return note(frame);
    };
    write_at(5ms, 'a');
    for (int i = 0; i < 2; ++i) Transmitter::halt_all(std::array{&transmitter_});

    EXPECT_THAT(sent_, ElementsAre("S@0", "S@5", "a@5", "S@5"));
}

TEST_F(Sending, AQueueKeepsItsOrderOnAFullBusAndCountsEachFrameThatItLoses) {
    const detail::OutputConfig config{
        .name = "", .id = {1}, .on_write = true, .sender = detail::Sender::writer, .queue = 2};
    ipc::Topic topic{{.name = "", .size = 2 * sizeof(Frame), .slots = 6}, 0};
    transmitter_.add(config, topic, {});
    transmitter_.start(Time{});
    answer_ = SendResult::busy;
    for (const char* letters : {"ab", "cd", "ef", "gh"}) {
        new (topic.draft().payload) std::array{frame_of(1, letters[0]), frame_of(1, letters[1])};
        topic.commit({.valid = true, .frames = 2});
    }
    answer_ = SendResult::sent;
    run_until(1ms);

    EXPECT_THAT(sent_, ElementsAre("a@0", "b@0", "e@0", "f@0", "g@0", "h@0"));
    EXPECT_EQ(output().superseded(), 2U);
    EXPECT_TRUE(output().balances(4));
}

TEST_F(Sending, KeepsTheMinimumGapAndCountsWhatWasSuperseded) {
    start({{.name = "", .id = {1}, .on_write = true, .min_gap = 10ms}});
    write_at(1ms, 'a');
    write_at(2ms, 'b');
    write_at(3ms, 'c');
    run_until(1s);

    EXPECT_THAT(sent_, ElementsAre("a@1", "c@11"));
    EXPECT_EQ(output().superseded(), 1U);
}

TEST_F(Sending, CyclicKeepsItsPhaseAndWithoutASubstituteFallsSilent) {
    start({{.name = "", .id = {1}, .period = 10ms, .max_age = 20ms}});
    write_at(13ms, 'a');
    write_at(17ms, 'b');
    run_until(100ms);
    Transmitter::stop_all(std::array{&transmitter_});

    EXPECT_THAT(sent_, ElementsAre("b@20", "b@30"));
    EXPECT_EQ(output().superseded(), 0U);
}

TEST_F(Sending, AfterAFullQueueSendsInArbitrationOrderAndNothingStale) {
    start({{.name = "", .id = {0x300}, .on_write = true},
           {.name = "", .id = {0x100}, .on_write = true},
           {.name = "", .id = {0x200}, .on_write = true, .max_age = 5ms}});
    answer_ = SendResult::busy;
    write_at(1ms, 'c', 0);
    write_at(1ms, 'b', 2);
    write_at(2ms, 'a', 1);
    run_until(50ms);
    answer_ = SendResult::sent;
    run_until(60ms);

    EXPECT_THAT(sent_, ElementsAre(testing::StartsWith("a@5"), testing::StartsWith("c@5")));
    EXPECT_EQ(transmitter_.outputs()[1]->superseded(), 1U);
}

TEST_F(Sending, CountsFramesThatTheBusRefuses) {
    start({{.name = "", .id = {1}, .period = 10ms, .substitute = frame_of(1, 'S')}});
    answer_ = SendResult::failed;
    run_until(25ms);
    answer_ = SendResult::sent;
    run_until(30ms);

    EXPECT_THAT(sent_, ElementsAre("S@30"));
    EXPECT_EQ(output().counters().failed.value(), 3U);
}

TEST_F(Sending, ProtectsEveryFrameAndSkipsNoCounterForOneThatNeverLeft) {
    static constexpr detail::ProtectionConfig protection{
        .method = detail::Checksum::additive, .length = 3, .checksum = {16, 8}, .counter = {8, 2}, .counter_max = 3};
    start({{.name = "",
            .id = {1},
            .period = 10ms,
            .offset = 3ms,
            .substitute = Frame{.id = 1, .length = 3, .data = {'S'}},
            .protection = &protection}});
    run_until(20ms);
    health_.take_error_frame({.id = CAN_ERR_BUSOFF, .error = true}, clock_.now());
    run_until(40ms);
    health_.take_error_frame({.id = CAN_ERR_RESTARTED, .error = true}, clock_.now());
    run_until(70ms);

    EXPECT_THAT(sent_, ElementsAre("S@3", "S@13", "S@43", "S@53", "S@63"));
    EXPECT_EQ(output().counters().failed.value(), 2U);
    ProtectionChecker checker{protection};
    for (const Frame& frame : frames_) EXPECT_EQ(checker.check(frame), Verdict{});
}

constexpr std::array<detail::MessageId, 1> block{{{0x200, false, 0x700}}};

TEST_F(Sending, ForwardsUnderNewIdsAndAtMostAtTheRate) {
    Route& route = add_route(block, {.name = "",
                                     .ids = {},
                                     .new_id = detail::MessageId{0x10, true},
                                     .min_gap = 10ms,
                                     .burst = 2,
                                     .queue = 4,
                                     .max_age = 1s});
    start({});
    offer_at(1ms, route, 0x300, '-');
    for (const char letter : {'a', 'b', 'x'}) offer_at(1ms, route, 0x2FF, letter);
    offer_at(10ms, route, 0x200, 'x');
    offer_at(11ms, route, 0x200, 'c');

    EXPECT_THAT(sent_, ElementsAre("a@1", "b@1", "c@11"));
    EXPECT_EQ(frames_.at(0), (Frame{.time = Time{1ms}, .id = 0x10F, .length = 1, .extended = true, .data = {'a'}}));
    EXPECT_EQ(route.counters().matched.value(), 5U);
    EXPECT_EQ(route.counters().limited.value(), 2U);
}

TEST_F(Sending, MergesARouteWithItsOwnFramesByPriorityAndCountsWhatItLoses) {
    Route& route = add_route(block, {.name = "", .ids = {}, .queue = 3, .max_age = 30ms});
    start({{.name = "", .id = {0x100}, .on_write = true}, {.name = "", .id = {0x300}, .on_write = true}});
    answer_ = SendResult::busy;
    offer_at(1ms, route, 0x200, 'x');
    write_at(2ms, 'd', 1);
    offer_at(20ms, route, 0x202, 'b');
    offer_at(20ms, route, 0x201, 'c');
    offer_at(20ms, route, 0x200, 'x');
    write_at(21ms, 'a', 0);
    run_until(40ms);
    answer_ = SendResult::sent;
    run_until(50ms);

    std::string letters;
    for (const std::string& frame : sent_) letters += frame[0];
    EXPECT_EQ(letters, "abcd");
    EXPECT_EQ(route.counters().expired.value(), 1U);
    EXPECT_EQ(route.counters().overflows.value(), 1U);
}

TEST(Transmitter, AccountsForEveryWriteOfWritersThatRace) {
    constexpr std::uint64_t writes = 20'000;
    const Clock clock;
    FakeBus bus;
    std::uint64_t frames = 0;  // not atomic: only the thread that has the turn may send
    bus.on_send = [&](const Frame&) { return ++frames % 100 == 0 ? SendResult::busy : SendResult::sent; };
    const auto channel = test::must(rt::Loop::create("channel"));
    const Health health{bus, {}};
    Transmitter transmitter{bus, clock, *channel, nullptr, health};
    const detail::OutputConfig config{.name = "", .id = {1}, .on_write = true};
    detail::OutputConfig direct = config;
    direct.sender = detail::Sender::writer;
    std::deque<ipc::Topic> topics;
    for (const bool is_direct : {true, true, false}) {
        transmitter.add(is_direct ? direct : config,
                        topics.emplace_back(ipc::detail::TopicConfig{.name = "", .size = sizeof(Frame), .slots = 5}, 0),
                        {});
    }
    transmitter.start(clock.now());
    channel->start(transmitter);
    {
        std::vector<std::jthread> writers;
        writers.reserve(topics.size());
        for (ipc::Topic& topic : topics) {
            writers.emplace_back([&] {
                for (std::uint64_t i = 0; i < writes; ++i) write(topic, frame_of(1, 'a'), clock.now());
            });
        }
    }
    for (const auto& output : transmitter.outputs()) {
        EXPECT_TRUE(test::eventually([&] { return output->counters().sent.value() + output->superseded() == writes; }));
    }
    channel->stop();
}

}  // namespace
}  // namespace executor::can
