#include <executor/executor.hpp>

#include "gpu/backends.hpp"
#include "tests/gpu/native_work.hpp"
#include "tests/runtime/testbed.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/threads.hpp"

namespace executor::runtime {
namespace {

using testing::ElementsAre;

TEST_F(Testbed, InVirtualTimeEachTaskTakesItsBudgetOnItsOwnThread) {
    command_at({0ms, 30ms, 110ms});

    const Stats stats = run();

    EXPECT_THAT(sent<Echo>(), ElementsAre("9999@1.4", "1@3", "2@33", "3@113", "9999@115"));
    EXPECT_THAT(sent<Pooled>(), ElementsAre("1@5", "2@35", "3@115"));
    EXPECT_THAT(sent<Squared>(), ElementsAre("1@1.4", "4@31.4", "9@111.4"));
    EXPECT_THAT(sent<Sampled>(), ElementsAre("2@50", "2@100"));
    EXPECT_EQ(named(stats.chains, "echo").latency.max, 3ms);
    EXPECT_EQ(named(stats.chains, "gpu").latency.max, 1400us);
    EXPECT_EQ(named(stats.chains, "sampled").latency.max, 20ms);
    EXPECT_EQ(named(stats.tasks, "sample").runs, 6U);
    EXPECT_EQ(named(stats.tasks, "fill").runs, 2U);
}

TEST_F(Testbed, SendsACyclicMessageThatNoTaskWritesWithItsStartValues) {
    command_at({0ms, 250ms});
    run();
    EXPECT_THAT(sent<Heartbeat>(), ElementsAre("42@25", "42@125", "42@225", "42@255"));
}

TEST_F(Testbed, ReplaysOnlyWhatItsFiltersPassButLastsAsLongAsTheLog) {
    folder_.write("in.log", "(1700000000.0) can0 7A1#00\n(1700000000.25) can0 7A1#00\n");
    EXPECT_EQ(run().channels[0].received, 0U);
    EXPECT_EQ(sent<Heartbeat>().back(), "42@250");
}

TEST_F(Testbed, CarriesATimeoutThroughEveryTaskToTheSubstitute) {
    command_at({0ms, 10ms, 900ms});

    const Stats stats = run();

    EXPECT_THAT(sent<Echo>(), ElementsAre("9999@1.4", "1@3", "2@13", "9999@513", "3@903", "9999@905"));
    EXPECT_THAT(values<Squared>(), ElementsAre(1, 4, 9));
    EXPECT_EQ(named(stats.tasks, "multiply").skipped, 1U);
    EXPECT_EQ(stats.channels[0].inputs[0].timeouts, 1U);
}

TEST_F(Testbed, ContainsAnExceptionAndDiscardsWhatThatRunWrote) {
    command_every(10ms, 3);
    must(options_.set_parameter("capture.throw_at=2"));
    must(options_.set_parameter("capture.scale=2.5"));

    const Stats stats = run();

    EXPECT_THAT(values<Echo>(), ElementsAre(9999, 2, 9999, 7, 9999));
    EXPECT_EQ(named(stats.tasks, "capture").failures, 1U);
    EXPECT_EQ(named(stats.tasks, "capture").first_failure, "say \"hi\"");
}

TEST_F(Testbed, CountsWhatATaskThatCannotKeepUpLoses) {
    command_every(3ms, 1000);  // the pool's task needs 4 ms for each

    const TaskStats pooled = named(run().tasks, "pooled");

    EXPECT_GT(pooled.dropped, 100U);
    EXPECT_EQ(pooled.runs + pooled.dropped, 1000U);
    EXPECT_EQ(values<Pooled>().back(), 1000U);
}

TEST_F(Testbed, StartsAChainsClockWhenItsFrameArrivesNotWhenItIsRead) {
    command_at({0ms, 1ms});  // the channel needs 3 ms for each

    EXPECT_EQ(named(run().chains, "echo").latency.max, 5ms);
}

TEST_F(Testbed, CountsASampleThatFailsOnTheWayAgainstItsChains) {
    command_every(10ms, 3);
    must(options_.set_parameter("capture.throw_at=2"));

    const ChainStats chain = named(run().chains, "gpu");

    EXPECT_EQ(chain.abandoned, 1U);
    EXPECT_EQ(chain.latency.count + chain.lost(), 3U);
}

TEST_F(Testbed, FinishesTheJobsOfItsPoolAtTheStopAndCountsThoseItRefused) {
    command_at({0ms});
    const auto system = test::create(options_);
    std::atomic<std::uint64_t> done{0};
    const auto job = [&done] {
        while (Executor::instance().get_async_executor_status().is_running) std::this_thread::sleep_for(1ms);
        ++done;
    };
    for (int i = 0; i < 300; ++i) static_cast<void>(Executor::instance().post(job));

    const Stats stats = test::run_to_end(*system);

    EXPECT_GE(done, 256U);
    EXPECT_EQ(done + stats.pool.refused, 300U);
}

TEST_F(Testbed, RecordsBothDirectionsInTimeOrder) {
    command_every(7ms, 100);
    options_.record = folder_ / "all.log";

    const Stats stats = run();

    const auto frames = test::read_frames(options_.record);
    EXPECT_EQ(frames.size(), stats.channels[0].received + stats.channels[0].sent);
    EXPECT_TRUE(std::ranges::is_sorted(frames, {}, &can::Frame::time));
}

TEST_F(Testbed, RunsStagesThatShareDeviceMemoryAsOnePass) {
    command_every(10ms, 3);
    must(options_.set_parameter("capture.probe=true"));
    for (const auto backend : {gpu::GpuBackend::HOST, gpu::GpuBackend::OPENCL, gpu::GpuBackend::CUDA}) {
        if (!gpu::count_devices(backend)) continue;
        options_.backend = backend;
        const Stats stats = run();
        EXPECT_THAT(values<Gathered>(), ElementsAre(4097, 2 * 4097, 3 * 4097));
        EXPECT_EQ(named(stats.chains, "fused").latency.max, 1300us);
        EXPECT_EQ(named(stats.tasks, "gather").runs, 3U);
        EXPECT_EQ(named(stats.tasks, "gather").stage.value().leader, "scatter");
    }
}

TEST_F(TestbedLive, FinishesFreesAndDeviceWideWaitsBesideItsGates) {
    command_at({0ms, 60s});
    for (const auto backend : {gpu::GpuBackend::HOST, gpu::GpuBackend::CUDA}) {
        if (!gpu::count_devices(backend)) continue;
        options_.backend = backend;
        const auto system = test::create(options_);
        auto job = std::async(std::launch::async, [&] {
            IGpuExecutor& gpu = *Executor::instance().get_gpu_executor("main");
            void* const pinned = gpu.allocate_host_memory(1U << 20U);
            gpu.free_host_memory(pinned);
#ifdef EXECUTOR_HAS_CUDA
            if (backend == gpu::GpuBackend::CUDA && !test::free_and_synchronize()) return false;
#endif
            return pinned != nullptr;
        });
        const auto outcome = system->run([&] { return job.wait_for(0s) == std::future_status::ready; });
        EXPECT_LT(outcome.stats.channels[0].received, 2U) << "it ended only with the log";
        EXPECT_TRUE(job.get());
    }
}

TEST_F(TestbedLive, CountsEverySampleOnRealThreadsWithEveryBackend) {
    options_.time_scale = busy_time_scale;
    command_every(1ms, 1000);
    must(options_.set_parameter("capture.probe=true"));
    for (const auto backend : {gpu::GpuBackend::HOST, gpu::GpuBackend::OPENCL, gpu::GpuBackend::CUDA}) {
        if (!gpu::count_devices(backend)) continue;
        options_.backend = backend;
        const Stats stats = run();
        SCOPED_TRACE(stats.gpus[0].backend);
        expect_every_sample_counted(stats, 1000);
        const TaskStats& scatter = named(stats.tasks, "scatter");
        EXPECT_EQ(scatter.runs + scatter.dropped, 1000U);
        // A GPU that other tests share may not get to the last ones before the stop.
        EXPECT_THAT(values<Gathered>().back(),
                    testing::AllOf(testing::Ge(4097 * scatter.runs), testing::Le(4097U * 1000)));
        EXPECT_EQ(named(stats.tasks, "multiply").stage.value().dispatch == gpu::Dispatch::armed,
                  backend != gpu::GpuBackend::OPENCL);
    }
}

TEST_F(Testbed, OffersItsGroupsAndItsTargetsPowerToPlacement) {
    command_at({0ms});
    const CoherentBuffer buffer{4, {.timeout = 60s, .map_shared_memory = false}};
    PlacementDecision decision;
    const auto count = [](const JobContext& job) { ++*job.data<int>(0); };
    const auto submit = [&] {
        return Executor::instance().submit_auto(
            {.buffers = {{buffer}}, .beta = 1, .async = false, .decision = &decision}, JobForm::on_gpu("all", count),
            JobForm::on_cpu(count));
    };
    for (int systems = 0; systems < 2; ++systems) {
        const auto system = test::create(options_);
        for (int i = 0; i < 3; ++i) submit().get();
        EXPECT_EQ(decision.chosen, "main");
        const PlacementOption& gpu = decision.options.at(0);
        EXPECT_NEAR(gpu.joules, 3 * std::chrono::duration<double>{gpu.move + gpu.run}.count(), 1e-9);
        buffer.evict();
    }
    EXPECT_EQ(buffer.read<int>()[0], 6);
    EXPECT_THROW(submit(), ExecutorError);
}

TEST_F(TestbedLive, SharesItsPoolAndItsGpuWithTheRunTimeApiWhileItRuns) {
    options_.time_scale = busy_time_scale;
    command_every(1ms, 500);
    Executor& shared = Executor::instance();
    for (const auto backend : {gpu::GpuBackend::HOST, gpu::GpuBackend::OPENCL, gpu::GpuBackend::CUDA}) {
        if (!gpu::count_devices(backend)) continue;
        options_.backend = backend;
        auto system = test::create(options_);
        EXPECT_THAT(shared.get_gpu_executor_names(), ElementsAre("main"));
        EXPECT_FALSE(shared.register_gpu_executor("main", {.backend = gpu::GpuBackend::HOST}));
        const auto round_trip = [&](std::uint32_t value) {
            IGpuExecutor& gpu = *shared.get_gpu_executor("main");
            void* block = gpu.allocate_device_memory(sizeof value);
            gpu.copy_to_device(block, &value, sizeof value, true);
            shared
                .submit_gpu("main",
                            [&]([[maybe_unused]] void* stream) {
#ifdef EXECUTOR_HAS_CUDA
                                if (backend == gpu::GpuBackend::CUDA)
                                    test::enqueue_unloaded_kernel(static_cast<CUstream_st*>(stream));
#endif
                            })
                .get();
            std::uint32_t back = 0;
            gpu.copy_to_host(&back, block, sizeof back);
            gpu.free_device_memory(block);
            return back;
        };
        std::uint32_t rounds = 0;

        const auto outcome = system->run([&] {
            ++rounds;
            EXPECT_EQ(shared.submit(round_trip, rounds).get(), rounds);
            return false;
        });

        expect_every_sample_counted(outcome.stats, 500);
        const gpu::GpuExecutorStatus status = shared.get_gpu_executor_status("main");
        EXPECT_EQ(status.backend, backend);
        EXPECT_EQ(status.completed_kernels, rounds);
        EXPECT_EQ(status.memory_used_bytes, outcome.stats.gpus[0].pool_used);
        EXPECT_EQ(status.memory_total_bytes, 1U << 20U);
        EXPECT_GE(shared.get_async_executor_status().completed_tasks,
                  named(outcome.stats.tasks, "pooled").runs + rounds);
        system.reset();
        EXPECT_EQ(shared.get_gpu_executor("main"), nullptr);
    }
}

TEST_F(TestbedLive, SendsItsSubstitutesWithoutWaitingForAJobThatHangs) {
    command_every(10ms, 3);
    const auto system = test::create(options_);
    const auto stop_frame_is_out = [this] {
        const auto echoes = values<Echo>();
        return echoes.size() > 3 && echoes.back() == 9999;
    };
    auto job = Executor::instance().submit([&] { return test::eventually(stop_frame_is_out); });
    test::run_to_end(*system);
    EXPECT_TRUE(job.get());
}

TEST_F(TestbedLive, CountsARunThatTakesLongerThanItsBudget) {
    command_every(20ms, 3);
    must(options_.set_parameter("capture.pause=2ms"));
    EXPECT_EQ(named(run().tasks, "capture").budget_overruns, 3U);
}

TEST_F(TestbedLive, SendsTheSameWhileThePublishingThreadIsFrozen) {
    options_.time_scale = busy_time_scale;
    command_every(1ms, 1100);
    const auto system = test::create(options_);
    const test::FrozenThread frozen{"export"};
    const Stats stats = test::run_to_end(*system);

    EXPECT_EQ(named(stats.topics, "number").not_exported, 1100U);
    EXPECT_EQ(named(stats.tasks, "echo").runs, 1100U);
    std::vector<std::uint32_t> echoes = values<Echo>();
    std::erase(echoes, 9999);  // whether the first one leaves depends on when the thread starts
    // Each of 1 to 1100, in order. On a busy machine, a write can replace one that waits for another thread's turn.
    ASSERT_EQ(echoes.size() + named(stats.channels[0].outputs, "Echo").superseded, 1100U);
    EXPECT_EQ(std::ranges::adjacent_find(echoes, std::greater_equal{}), echoes.end());
    EXPECT_GE(echoes.size(), 1000U);
    EXPECT_EQ(echoes.back(), 1100U);
}

TEST_F(TestbedLive, AllocatesOnNoThreadUnlessATaskDoes) {
    if (!test::AllocationWatch::is_possible()) GTEST_SKIP() << "a sanitizer has replaced the allocator";
    command_at({0ms, 10ms, 20ms, 700ms});  // with a timeout between
    const auto allocations = [&] {
        const auto system = test::create(options_);
        const test::AllocationWatch watch{
            {"bus", "control", "main", "host-multiply", "pool-0", "pool-1", "pool-timer", "outside"}};
        test::run_to_end(*system);
        return watch.counts();
    };
    EXPECT_THAT(allocations(), testing::IsEmpty());

    must(options_.set_parameter("capture.allocate=true"));
    EXPECT_THAT(allocations(), ElementsAre(testing::Pair("bus", 4)));
}

}  // namespace
}  // namespace executor::runtime
