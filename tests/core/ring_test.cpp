#include <gtest/gtest.h>

#include <array>
#include <thread>
#include <utility>

#include "src/core/evicting_ring.hpp"
#include "src/core/slab.hpp"
#include "src/core/spsc_ring.hpp"

namespace executor {
namespace {

constexpr std::size_t many = 100'000;

TEST(SpscRing, RefusesWhenFullAndKeepsWhatItHas) {
    SpscRing<int> ring{2};
    ASSERT_TRUE(ring.try_push(1));
    ASSERT_TRUE(ring.try_push(2));

    EXPECT_FALSE(ring.try_push(3));

    EXPECT_EQ(ring.try_pop(), 1);
    EXPECT_EQ(ring.try_pop(), 2);
    EXPECT_EQ(ring.try_pop(), std::nullopt);
}

TEST(SpscRing, KeepsOrderBetweenThreads) {
    SpscRing<std::size_t> ring{256};
    const std::jthread producer{[&] {
        for (std::size_t i = 0; i < many; ++i) {
            while (!ring.try_push(i)) std::this_thread::yield();
        }
    }};
    std::size_t out_of_order = 0;
    for (std::size_t expected = 0; expected < many; ++expected) {
        while (ring.front() == nullptr) std::this_thread::yield();
        if (ring.try_pop() != expected) ++out_of_order;
    }
    EXPECT_EQ(out_of_order, 0U);
}

TEST(EvictingRing, GivesEachPointerToExactlyOneSide) {
    std::vector<int> takers(many);
    EvictingRing<int> ring{3};
    std::atomic<bool> pushed{false};
    std::thread producer{[&] {
        for (int& value : takers) {
            if (int* evicted = ring.push(&value)) ++*evicted;
        }
        pushed = true;
    }};
    const int* last = nullptr;
    while (!pushed || !ring.empty()) {
        int* value = ring.pop();
        if (value == nullptr) continue;
        EXPECT_GT(value, std::exchange(last, value));
        ++*value;
    }
    producer.join();

    EXPECT_EQ(last, &takers.back());
    EXPECT_EQ(std::ranges::count(takers, 1), many);
}

TEST(EvictingRing, IsNeverEmptyWhileItsOnlyValueIsReplaced) {
    int value = 0;
    EvictingRing<int> ring{1};
    ASSERT_EQ(ring.push(&value), nullptr);
    std::atomic<bool> pushed{false};
    const std::jthread producer{[&] {
        for (std::size_t i = 0; i < 10 * many; ++i) static_cast<void>(ring.push(&value));
        pushed = true;
    }};

    std::size_t times_empty = 0;
    while (!pushed) times_empty += ring.empty() ? 1U : 0U;

    EXPECT_EQ(times_empty, 0U);
    EXPECT_TRUE(ring.full());
}

TEST(IndexRing, CarriesEachValueOfASlabOnceAmongManyThreads) {
    Slab<std::size_t> slab{4};
    IndexRing ring{4};
    std::vector<int> seen(many);
    std::atomic<std::size_t> next{0};
    std::atomic<std::size_t> taken{0};
    const auto produce = [&] {
        for (std::size_t value = next++; value < many; value = next++) {
            auto index = slab.take();
            for (; !index; index = slab.take()) std::this_thread::yield();
            slab[*index] = value;
            ring.push(*index);
        }
    };
    const auto consume = [&] {
        for (; taken < many; std::this_thread::yield()) {
            while (const auto index = ring.pop()) {
                ++seen[slab[*index]];
                slab.give_back(*index);
                ++taken;
            }
        }
    };
    {
        const std::array threads{std::jthread{produce}, std::jthread{produce}, std::jthread{produce},
                                 std::jthread{consume}, std::jthread{consume}, std::jthread{consume}};
    }
    EXPECT_EQ(std::ranges::count(seen, 1), many);
    EXPECT_EQ(slab.taken(), many);
    EXPECT_TRUE(ring.empty());
}

}  // namespace
}  // namespace executor
