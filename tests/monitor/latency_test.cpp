#include "src/monitor/latency.hpp"

#include <gtest/gtest.h>

namespace executor::monitor {
namespace {

using namespace std::chrono_literals;

TEST(Latency, NeverUnderstatesAPercentileAndOverstatesLittle) {
    for (const Duration step : {1ns, 37ns, 1'000ns, 9'999'999ns}) {
        Latency latency;
        for (int i = 1; i <= 1000; ++i) latency.record(i * step);

        const LatencySummary summary = latency.summary();

        EXPECT_EQ(summary.count, 1000U);
        EXPECT_GE(summary.p50, 500 * step);
        EXPECT_LE(summary.p50, 508 * step);
        EXPECT_GE(summary.p99, 990 * step);
        EXPECT_LE(summary.p99, summary.max);
        EXPECT_EQ(summary.max, 1000 * step);
    }
}

TEST(Latency, TakesDurationsOutsideItsRange) {
    Latency latency;
    latency.record(-1s);
    latency.record(5h);

    EXPECT_EQ(latency.summary().p50, 0s);
    EXPECT_EQ(latency.summary().p99, 5h);
}

}  // namespace
}  // namespace executor::monitor
