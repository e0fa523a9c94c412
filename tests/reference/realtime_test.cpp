#include <csignal>

#include "gpu/backends.hpp"
#include "tests/reference/reference.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/threads.hpp"

namespace executor::test {
namespace {

using namespace std::chrono_literals;

TEST_F(ReferenceLive, StopsCleanlyOnCtrlCWithATableAndTheSubstitute) {
    Process system{light_replay({"--speed", "1", "--best-effort"})};
    ASSERT_TRUE(system.prints("is running"));
    ASSERT_TRUE(eventually([&] { return read_text(sent_).size() > 500; }));

    system.signal(SIGINT);

    EXPECT_THAT(system.wait(), ends_with(0, "received", "dropped", "host", "latency p50"));
    const auto sent = read_messages<Warning>(sent_);
    EXPECT_EQ(sent.back().state, Warning::State::degraded);
    EXPECT_EQ(stats()["channels"]["vehicle"]["sent"], sent.size());
}

TEST_F(ReferenceLive, KeepsToTheAllowListAndTakesNoPageFault) {
    ASSERT_THAT(run(light_replay({"--speed", "4", "--best-effort", "--strict"})), ends_with(0));
    EXPECT_GT(stats()["chains"]["warning"]["count"], 0);
    if (stats()["realtime"] == false) GTEST_SKIP() << "memory cannot be locked";
    for (const char* thread : {"vehicle", "radar", "control"}) EXPECT_EQ(stats()["page_faults"][thread], 0) << thread;
}

TEST_F(ReferenceLive, AllocatesOnNoChannelOrTaskThreadWithAnyBackend) {
    if (!AllocationWatch::is_possible()) GTEST_SKIP() << "a sanitizer has replaced the allocator";
    runtime::Options options = replaying(drive_, sent_);
    options.record = folder_ / "all.log";
    options.trace = folder_ / "trace.json";
    options.flight_folder = folder_ / "flights";
    options.speed = 4;
    must(options.set_parameter("predict.futures=64"));
    for (const auto backend : {gpu::GpuBackend::HOST, gpu::GpuBackend::OPENCL, gpu::GpuBackend::CUDA}) {
        if (!gpu::open_device(backend, {.pool_size = 256})) continue;
        options.backend = backend;
        const auto system = create(options);
        const AllocationWatch watch{{"vehicle", "radar", "control", "pool-0", "pool-1"}};

        const runtime::Stats stats = run_to_end(*system);

        EXPECT_THAT(watch.counts(), testing::IsEmpty()) << stats.gpus[0].backend;
        EXPECT_GT(named(stats.tasks, "warn").runs, 0U);
    }
}

TEST_F(ReferenceLive, SendsTheSameBytesWhileThePublishingThreadIsFrozenAndPublishesAgainAfterwards) {
    must(fcw::Drive::write(drive_, 120s));
    runtime::Options options = replaying(drive_, sent_);
    options.export_topics = true;
    must(options.set_parameter("predict.futures=64"));
    ASSERT_EQ(named(run_to_end(*create(options)).topics, "risk").exported, 2400U);
    const std::string undisturbed = read_text(sent_);

    // Frozen from about the 100th warning to the 1,200th.
    std::filesystem::remove(sent_);
    constexpr std::size_t line_length = 46;
    const auto system = create(options);
    std::optional<FrozenThread> frozen;
    const auto outcome = system->run([&] {
        const std::size_t warnings = std::filesystem::file_size(sent_) / line_length;
        if (warnings >= 1200) frozen.reset();
        if (warnings >= 100 && warnings < 1200 && !frozen) frozen.emplace("export");
        return false;
    });

    EXPECT_EQ(read_text(sent_), undisturbed);
    const runtime::TopicStats& risk = named(outcome.stats.topics, "risk");
    EXPECT_GE(risk.not_exported, 1000U);
    EXPECT_GE(risk.exported, 1000U);
    EXPECT_EQ(risk.written, 2400U);
}

}  // namespace
}  // namespace executor::test
