#include <fmt/core.h>

#include <thread>

#include <executor/executor.hpp>

#include "src/core/clock.hpp"
#include "tools/bench/comparison.hpp"

#ifdef EXECUTOR_HAS_CUDA
#include "gpu/cuda/cuda_api.hpp"
#include "tools/bench/plain_cuda.hpp"
#include "tools/bench/risk_cuda.hpp"
#endif

namespace executor::bench {
namespace {

using namespace std::chrono_literals;

/// Of one cadence.
struct Measured {
    std::optional<Comparison> call;
    std::optional<Comparison> call_without_spinning;
    std::optional<Comparison> synchronous;
    std::optional<Comparison> asynchronous;
    std::optional<Comparison> asynchronous_without_spinning;
    std::optional<Comparison> memory;
    std::optional<Comparison> memory_of_changing_size;
};

#ifdef EXECUTOR_HAS_CUDA

/// A block of samples: `sample` returns one, and is called back to back or once in each `cadence`.
template <class Sample>
std::function<void(Samples&)> paced(Duration cadence, const Sample& sample) {
    return [cadence, sample](Samples& samples) {
        std::this_thread::sleep_for(3ms);  // the other side's threads have gone to sleep by then
        sample();
        Time next = monotonic_now();
        for (int i = 0; i < (cadence > 0ns ? 100 : 1000); ++i) {
            if (cadence > 0ns)
                std::this_thread::sleep_until(next = std::max(next, monotonic_now() - cadence / 2) + cadence);
            samples.push_back(sample());
        }
    };
}

template <class Action>
auto timed(const Action& action, int repeats = 1) {
    return [action, repeats] {
        const Time began = monotonic_now();
        for (int i = 0; i < repeats; ++i) action();
        return (monotonic_now() - began) / repeats;
    };
}

/// Times the call alone, and then waits.
template <class Submit>
auto call_of(const Submit& submit) {
    return [submit] {
        const Time began = monotonic_now();
        std::future<void> done = submit();
        const Duration taken = monotonic_now() - began;
        done.get();
        return taken;
    };
}

template <class Submit>
auto round_trip_of(const Submit& submit) {
    return timed([submit] { submit().get(); });
}

Measured measure(Executor& executor, Duration cadence) {
    IGpuExecutor& gpu = *executor.get_gpu_executor("gpu");
    auto* counter = static_cast<int*>(gpu.allocate_device_memory(sizeof(int)));
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    const gpu::cuda::Stream owner{stream};
    PlainWorker worker;

    const auto bare = [=] {
        launch_tiny(stream, counter);
        check(cudaStreamSynchronize(stream));
    };
    const auto plain = [&] { return worker.submit(bare); };
    const auto ours = [&](std::string name, bool async) {
        return [&executor, counter, async, name = std::move(name)] {
            return executor.submit_gpu(name, [counter](cudaStream_t own) { launch_tiny(own, counter); },
                                       {.async = async});
        };
    };
    std::size_t size = 4096;
    const auto pooled = [&] {
        void* block = gpu.allocate_device_memory(size);
        if (block == nullptr) throw std::runtime_error{gpu.get_status().last_error_message};
        gpu.free_device_memory(block);
    };
    const auto stream_ordered = [&] {
        void* block = nullptr;
        check(cudaMallocAsync(&block, size, stream));
        check(cudaFreeAsync(block, stream));
    };
    const auto resized = [&size](auto action) {
        return [&size, action] {
            size = size % 65536 + 4096;
            action();
        };
    };
    const auto compare = [&](const auto& our_sample, const auto& baseline_sample) {
        return alternate(20, paced(cadence, our_sample), paced(cadence, baseline_sample));
    };
    const int repeats = cadence > 0ns ? 1 : 20;  // back to back, one pair takes no longer than reading the clock
    return {compare(call_of(ours("gpu", true)), call_of(plain)),
            compare(call_of(ours("sleepy", true)), call_of(plain)),
            compare(round_trip_of(ours("gpu", false)), timed(bare)),
            compare(round_trip_of(ours("gpu", true)), round_trip_of(plain)),
            compare(round_trip_of(ours("sleepy", true)), round_trip_of(plain)),
            compare(timed(pooled, repeats), timed(stream_ordered, repeats)),
            compare(timed(resized(pooled), repeats), timed(resized(stream_ordered), repeats))};
}

std::string describe(const IGpuExecutor& gpu) {
    return fmt::format("a one-thread kernel; {}, {}; {}", gpu.get_device_info().name, UsualCuda::driver(),
                       describe_cpu());
}

#else

Measured measure(Executor& /*executor*/, Duration /*cadence*/) { return {}; }
std::string describe(const IGpuExecutor& /*gpu*/) { return {}; }

#endif

void report_cadence(const Report& report, const Measured& measured, bool tight, const std::string& note) {
    const auto figure = [&](const char* name, const char* baseline) {
        return Figure{.name = fmt::format("{}, {}", name, tight ? "tight loop" : "every 1 ms"),
                      .baseline_name = baseline,
                      .note = note};
    };
    constexpr auto p50 = &LatencySummary::p50;
    const Goal quick =
        tight ? Goal{p50, "under 1 us", [](Duration ours, Duration) { return ours < 1us; }}
              : Goal{&LatencySummary::p99, "under 10 us", [](Duration ours, Duration) { return ours < 10us; }};
    const char* const worker = "plain queue and worker";
    report_latency(report, figure("the submit_gpu call", worker), measured.call,
                   tight ? std::vector{quick} : std::vector{quick, at_most(p50, 1)});
    report_latency(report, figure("the call with spin_time_us 0", worker), measured.call_without_spinning, {});
    report_latency(report, figure("to ready, async = false", "bare launch and sync"), measured.synchronous,
                   {at_most(p50, 1.3)});
    report_latency(report, figure("to ready, async = true, spinning", "that worker, asleep"), measured.asynchronous,
                   {});
    report_latency(report, figure("to ready with spin_time_us 0", worker), measured.asynchronous_without_spinning,
                   {at_most(p50, 1)});
    report_latency(report, figure("pool allocate + free", "cudaMallocAsync + FreeAsync"), measured.memory,
                   {at_most(p50, 0.1)});
    report_latency(report, figure("the same, a new size each time", "cudaMallocAsync + FreeAsync"),
                   measured.memory_of_changing_size, {});
}

}  // namespace

Result<void> run_gpu_suite(const Settings& /*settings*/, const Report& report) {
    Executor executor;
    ExecutorResult registered = executor.register_gpu_executor_ex("gpu", {.memory_pool_size = 64U << 20U});
    if (registered) registered = executor.register_gpu_executor_ex("sleepy", {.spin_time_us = 0});
    const std::string note = registered ? describe(*executor.get_gpu_executor("gpu")) : registered.message;
    for (const Duration cadence : {Duration{0ms}, Duration{1ms}}) {
        report_cadence(report, registered ? measure(executor, cadence) : Measured{}, cadence == 0ms, note);
    }
    return {};
}

}  // namespace executor::bench
