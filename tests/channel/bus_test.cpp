#include <fmt/core.h>
#include <gmock/gmock.h>
#include <linux/can/error.h>
#include <linux/net_tstamp.h>
#include <linux/sockios.h>
#include <net/if.h>

#include <random>

#include "can/bus/can_socket.hpp"
#include "can/bus/confirmations.hpp"
#include "can/bus/hardware_clock.hpp"
#include "can/bus/netlink.hpp"
#include "can/bus/socket_can_bus.hpp"
#include "can/channel/receiver.hpp"
#include "tests/channel/fake_bus.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace {
int stamp_requests = 0;
}  // namespace

// NOLINTBEGIN(*-reserved-identifier,*-identifier-naming): the linker's names
extern "C" int __real_ioctl(int descriptor, unsigned long request, void* argument);

/// Counts the requests that mttcan would grant.
extern "C" int __wrap_ioctl(int descriptor, unsigned long request, void* argument) {
    if (request != SIOCSHWTSTAMP) return __real_ioctl(descriptor, request, argument);
    const auto& config = *reinterpret_cast<const hwtstamp_config*>(static_cast<const ifreq*>(argument)->ifr_data);
    if (config.flags == 0 && config.tx_type == HWTSTAMP_TX_OFF && config.rx_filter == HWTSTAMP_FILTER_ALL)
        ++stamp_requests;
    return 0;
}
// NOLINTEND(*-reserved-identifier,*-identifier-naming)

namespace executor::can {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

/// What a task and the controller get reads "off@10": a word, and the time in milliseconds.
class BusFaults : public testing::Test {
protected:
    BusFaults() {
        health_.report_to(topic_);
        bus_.on_restart = [this] {
            note("restart");
            if (restart_works_) bus_.link_state = Link::up;
        };
        run_until(0ms);
    }

    void run_until(Duration time) {
        for (Time next = clock_.now(); next <= Time{time}; next = health_.due()) {
            clock_.advance_to(next);
            health_.check(next);
            take_samples();
        }
        clock_.advance_to(Time{time});
    }

    void report_at(Duration time, std::uint32_t classes, std::uint8_t controller = 0) {
        run_until(time);
        if (classes == CAN_ERR_BUSOFF) bus_.link_state = Link::no_carrier;
        if (classes == CAN_ERR_RESTARTED) bus_.link_state = Link::up;
        health_.take_error_frame(
            {.id = classes, .length = 8, .error = true, .data = {0, controller, 0, 0, 0, 0, 130, 7}}, clock_.now());
        take_samples();
    }

    void link_at(Duration time, Link link) {
        run_until(time);
        bus_.link_state = link;
        run_until(time);
    }

    std::vector<std::string> events_;
    BusStatus status_;
    bool restart_works_ = true;
    FakeBus bus_;
    Health health_{bus_, {.after = 100ms, .at_most = 400ms}};

private:
    void note(std::string_view word) {
        events_.push_back(fmt::format("{}@{}", word, clock_.now().time_since_epoch() / 1ms));
    }

    void take_samples() {
        while (ipc::Slot* slot = samples_.take()) {
            status_ = *reinterpret_cast<const BusStatus*>(slot->payload);
            note(name_of(status_.state));
            slot->release();
        }
    }

    Clock clock_{Time{}};
    ipc::Topic topic_{{.name = "status", .size = sizeof(BusStatus), .slots = 8}, 0};
    ipc::Subscription& samples_ = topic_.subscribe(4, nullptr);
};

TEST_F(BusFaults, TellTasksOfEachErrorFrameAndTheControllersState) {
    report_at(1ms, CAN_ERR_CRTL, CAN_ERR_CRTL_TX_WARNING);
    report_at(2ms, CAN_ERR_CRTL, CAN_ERR_CRTL_TX_PASSIVE);
    report_at(3ms, CAN_ERR_CRTL, CAN_ERR_CRTL_RX_OVERFLOW);
    EXPECT_TRUE(status_.on_bus());
    EXPECT_EQ(status_.transmit_errors, 130);
    report_at(4ms, CAN_ERR_CRTL, CAN_ERR_CRTL_ACTIVE);

    EXPECT_THAT(events_, ElementsAre("active@0", "warning@1", "passive@2", "passive@3", "active@4"));
    EXPECT_EQ(status_.error_frames, 4U);
    EXPECT_EQ(health_.counters().overruns.value(), 1U);
}

TEST_F(BusFaults, WaitLongerAfterEachBusOffUntilTheBusHasBeenSoundForAWhile) {
    for (const Duration time : {10ms, 120ms, 330ms, 740ms, 2000ms}) report_at(time, CAN_ERR_BUSOFF);
    run_until(9s);

    std::erase_if(events_, [](const std::string& event) { return !event.starts_with("active"); });
    EXPECT_THAT(events_,
                ElementsAre("active@0", "active@110", "active@320", "active@730", "active@1140", "active@2100"));
    EXPECT_EQ(health_.counters().bus_offs.value(), 5U);
}

TEST_F(BusFaults, StayOffAndKeepAskingWhileTheRestartFails) {
    restart_works_ = false;
    report_at(10ms, CAN_ERR_BUSOFF);
    report_at(800ms, CAN_ERR_RESTARTED);
    run_until(9s);

    EXPECT_THAT(events_, ElementsAre("active@0", "off@10", "restart@110", "restart@310", "restart@710", "active@800"));
}

TEST_F(BusFaults, FollowTheInterfaceDownAwayAndBack) {
    link_at(1ms, Link::no_carrier);
    link_at(2ms, Link::down);
    link_at(3ms, Link::unplugged);
    link_at(4ms, Link::down);
    link_at(500ms, Link::up);

    EXPECT_THAT(events_, ElementsAre("active@0", "off@1", "down@2", "unplugged@3", "down@4", "active@500"));
    EXPECT_EQ(health_.counters().link_losses.value(), 1U);
}

TEST(Flood, MakesAChannelRestAndThenReadAgain) {
    FakeBus bus;
    bus.on_receive = [](std::span<Frame> frames) { return frames.size(); };
    Clock clock{Time{1000s}};
    Receiver receiver{bus, clock, nullptr};
    const auto frames_read_after = [&](Duration pause) {
        clock.advance_to(clock.now() + pause);
        const std::uint64_t before = receiver.received();
        receiver.step();
        return receiver.received() - before;
    };
    ASSERT_GT(frames_read_after(0ns), 0U);
    ASSERT_GT(frames_read_after(0ns), 0U);  // its first window begins

    for (std::uint64_t rests = 1; rests <= 3; ++rests) {
        EXPECT_GT(frames_read_after(detail::flood_window - 1ns), 0U);
        EXPECT_EQ(frames_read_after(1ns), 0U);
        EXPECT_EQ(receiver.step(), clock.now() + detail::flood_rest);
        EXPECT_EQ(frames_read_after(detail::flood_rest - 1ns), 0U);
        EXPECT_GT(frames_read_after(1ns), 0U);
        EXPECT_EQ(receiver.rests(), rests);
    }
}

TEST(Confirmations, HoldFramesBackUntilOneHasLeftUnlessTheyAreLostOrUnread) {
    Confirmations confirmations{2};
    const auto send_at = [&](Duration time) {
        const bool has_room = confirmations.reserve(Time{time});
        if (has_room) confirmations.sent(Time{time});
        return has_room;
    };
    EXPECT_TRUE(send_at(1ms) && send_at(1ms));
    EXPECT_FALSE(send_at(2ms));
    confirmations.confirmed();
    EXPECT_TRUE(send_at(3ms));
    confirmations.note_read(Time{4ms}, true);
    EXPECT_FALSE(send_at(6ms)) << "a long task behind a read is no backlog";
    confirmations.note_read(Time{6ms}, true);
    EXPECT_TRUE(send_at(6ms));
    confirmations.note_read(Time{7ms}, false);
    EXPECT_FALSE(send_at(100ms));
    EXPECT_TRUE(send_at(107ms));
}

TEST(HardwareStamps, LoseTheKernelsJitterAndFollowDriftAndAReset) {
    HardwareClock clock;
    std::mt19937 random{1};
    for (int i = 0; i < 20'000; ++i) {
        const Time truth = Time{5s} + i * 1ms;
        const Duration hardware = (i < 10'000 ? 900s : -5s) + i * 999'950ns;  // 50 ppm slow
        const Time kernel = truth + (i % 50 == 0 ? 20us : 20us + static_cast<int>(random() % 900) * 1us);
        const Time stamp = clock.to_host(hardware, kernel);
        ASSERT_LE(stamp, kernel);
        ASSERT_LT(std::chrono::abs(stamp - truth - 20us), 11us) << i;
    }
}

TEST(Filters, PassEveryWantedFrameHoweverFewTheKernelTakes) {
    std::vector<detail::MessageId> wanted;
    wanted.reserve(1500);
    for (std::uint32_t i = 0; i < 1500; ++i) wanted.push_back({i % 2 == 0 ? i : i * 7919, i % 2 != 0});
    EXPECT_EQ(coarsen(wanted, 1500).size(), 1500U);

    const auto filters = coarsen(wanted, 512);

    EXPECT_THAT(filters.size(), testing::AllOf(testing::Le(512U), testing::Gt(128U)));
    for (const detail::MessageId& id : wanted) {
        const Frame frame{.id = id.id, .extended = id.extended};
        EXPECT_TRUE(std::ranges::any_of(filters, [&](const auto& filter) { return filter.matches(frame); }));
    }
}

TEST(Controller, UnderstandsARestart) {
    const char* name = std::getenv("EXECUTOR_SPARE_CONTROLLER");  // NOLINT(concurrency-mt-unsafe)
    if (name == nullptr) GTEST_SKIP() << "this runs in the SocketCAN test's machine, which has a spare controller";
    Netlink netlink = test::must(Netlink::open());
    const auto found = test::must(netlink.find(name));
    EXPECT_EQ(found.link, Link::up);
    EXPECT_EQ(netlink.restart(found.index), EBUSY);  // which only the check for bus-off answers
    EXPECT_EQ(test::must(netlink.find("absent0")).link, Link::unplugged);
}

TEST(Controller, IsActiveAgainThoughItsDriverDoesNotSaySo) {
    const char* name = std::getenv("EXECUTOR_SPARE_CONTROLLER");  // NOLINT(concurrency-mt-unsafe)
    if (name == nullptr) GTEST_SKIP() << "this runs in the SocketCAN test's machine, which has a spare controller";
    const auto bus = test::must(open_socket_can(name));
    Health health{*bus, {}};
    const auto reaches = [&](BusState state) {
        return test::eventually([&] {
            Frame frame;
            if (bus->receive({&frame, 1}) == 1 && frame.error) health.take_error_frame(frame, {});
            return health.state() == state;
        });
    };
    // This is only looped back, so the interface goes on saying that it is active.
    ASSERT_EQ(test::run({"cansend", name, "20000004#0020000000008000"}).status, 0);
    ASSERT_TRUE(reaches(BusState::passive));
    test::must(bus->maintain());
    EXPECT_TRUE(reaches(BusState::active));
}

TEST(Controller, IsAskedForHardwareStampsEachTimeThatItComesUp) {
    const char* name = std::getenv("EXECUTOR_SPARE_CONTROLLER");  // NOLINT(concurrency-mt-unsafe)
    if (name == nullptr) GTEST_SKIP() << "this runs in the SocketCAN test's machine, which has a spare controller";
    const auto bus = test::must(open_socket_can(name, {.hardware_timestamps = true}));
    for (const char* state : {"up", "down", "up"}) {
        ASSERT_EQ(test::run({"ip", "link", "set", name, state}).status, 0);
        test::must(bus->maintain());
    }
    EXPECT_EQ(stamp_requests, 2);
}

}  // namespace
}  // namespace executor::can
