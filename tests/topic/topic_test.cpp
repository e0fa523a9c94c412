#include "src/topic/topic.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <thread>
#include <utility>

#include "src/iceoryx/exporter.hpp"
#include "tests/support/process.hpp"

namespace executor::ipc {
namespace {

using Words = std::array<std::uint64_t, 32>;
constexpr detail::TopicConfig config{
    .name = "words",
    .size = sizeof(Words),
    .slots = detail::slots_for_writer + detail::slots_for_reader(3) + detail::slots_for_reader(1),
    .exported = true};

void write(Topic& topic, std::uint64_t value) {
    reinterpret_cast<Words*>(topic.draft().payload)->fill(value);
    topic.commit({.valid = true});
}

bool is_whole(const Slot& slot) {
    return std::ranges::count(*reinterpret_cast<const Words*>(slot.payload), slot.sequence) == std::tuple_size_v<Words>;
}

/// One writer runs against a quick and a slow reader, which must only ever see whole samples, in order.
void race(Topic& topic, std::array<Subscription*, 2> subscriptions, std::uint64_t samples) {
    std::atomic<bool> written{false};
    const auto read = [&](Subscription& subscription, bool slow) {
        std::uint64_t taken = 0;
        std::uint64_t last = 0;
        while (!written || !subscription.empty()) {
            Slot* slot = subscription.take();
            if (slow || slot == nullptr) std::this_thread::yield();
            if (slot == nullptr) continue;
            EXPECT_TRUE(is_whole(*slot));
            EXPECT_GT(slot->sequence, std::exchange(last, slot->sequence));
            slot->release();
            ++taken;
        }
        EXPECT_EQ(taken + subscription.dropped(), samples);
    };
    const std::jthread quick{read, std::ref(*subscriptions[0]), false};
    const std::jthread slow{read, std::ref(*subscriptions[1]), true};
    for (std::uint64_t value = 1; value <= samples; ++value) {
        write(topic, value);
        if (value % 16 == 0) std::this_thread::yield();
    }
    written = true;
}

TEST(Topic, DropsTheOldestSampleOfAReaderThatIsBehind) {
    Topic topic{config, 0};
    Subscription& subscription = topic.subscribe(2, nullptr);
    write(topic, 1);
    const Slot* held = subscription.take();

    for (std::uint64_t value = 2; value <= 100; ++value) write(topic, value);

    EXPECT_TRUE(held->sequence == 1 && is_whole(*held));
    EXPECT_EQ(subscription.dropped(), 97U);
    EXPECT_EQ(subscription.take()->sequence, 99U);
}

TEST(Topic, NeverTearsOrLosesASampleUncounted) {
    Topic topic{config, 0};
    const std::array subscriptions{&topic.subscribe(3, nullptr), &topic.subscribe(1, nullptr)};
    race(topic, subscriptions, 100'000);
}

TEST(TopicLive, KeepsAChunkPinnedWhileItIsReadAndGivesReadersTheChunkItself) {
    SKIP_IF(test::iceoryx_obstacle());
    const auto topic = std::make_shared<Topic>(config, 0);
    const std::array subscriptions{&topic->subscribe(3, nullptr), &topic->subscribe(1, nullptr)};
    // No chunk to spare, so that each is used again as soon as it may be.
    const detail::ChunkPoolConfig pool{detail::pool_size_for(config.size, config.alignment),
                                       detail::chunks_for(topic->config().slots)};
    const auto exporter = test::must(Exporter::open("topic-test", {topic}, {&pool, 1}, Exporter::Pace::lockstep));

    race(*topic, subscriptions, 5'000);

    EXPECT_EQ(exporter->counts(*topic).published, 5'000U);
    write(*topic, 5'001);
    const std::byte* payload = subscriptions[0]->take()->payload;
    EXPECT_TRUE(exporter->segment().data() <= payload &&
                payload < exporter->segment().data() + exporter->segment().size());
}

}  // namespace
}  // namespace executor::ipc
