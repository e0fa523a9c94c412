#include "src/runtime/task/stage_task.hpp"

#include <algorithm>

#include "src/core/hot_path.hpp"
#include "src/rt/loop.hpp"

namespace executor::runtime {

StageTask::StageTask(TaskPorts& ports, gpu::Stage& stage, gpu::Stage* fallback, Threads threads, const Clock& clock,
                     const IWorkTiming& timing)
    : ports_{ports},
      stage_{stage},
      threads_{threads},
      clock_{clock},
      is_device_asynchronous_{timing.are_devices_asynchronous()},
      pipeline_{ports, stage, fallback, clock, timing} {
    threads.starter.add(starter_half_, ports.config().name);
    threads.gpu.add(gpu_half_, ports.config().name);
}

EXECUTOR_HOT Time StageTask::start() noexcept {
    const Time now = clock_.now();
    pipeline_.launch(now);
    bool rung = pipeline_.take_rung();
    if (const auto wait = pipeline_.wait(); rung && wait && now < wait->spin_until && threads_.planned.starter_spins) {
        await_in_place(*wait);
    } else {
        pipeline_.publish_finished(clock_.now());
    }
    rung = pipeline_.take_rung() || rung;
    const bool changed = hand_over();
    if ((changed || rung) && watched_.load(std::memory_order_relaxed) != nothing) {
        threads_.gpu.waker.wake();
    } else if ((rung || changed) && stage_.dispatch() != gpu::Dispatch::resident) {
        rt::wake_after_step(threads_.gpu.waker);  // to arm another pass
    }
    return pipeline_.due();
}

EXECUTOR_HOT void StageTask::await_in_place(const StagePipeline::Wait& wait) noexcept {
    // The wait is free time for fetching what the rest of the chain needs.
    pipeline_.warm_up_outputs();
    pipeline_.warm_up();
    threads_.starter.warm_up();
    // Trying to publish is what polls, which keeps that code warm too.
    for (Time now = clock_.now();; now = clock_.now()) {
        if (pipeline_.publish_finished(now)) {
            if (now <= wait.spin_until) awaited_.add();
            return;
        }
        if (now > wait.spin_until) return;
    }
}

EXECUTOR_HOT bool StageTask::hand_over() noexcept {
    const auto wait = pipeline_.wait();
    const std::int64_t sequence = wait ? wait->sequence : nothing;
    if (sequence == watched_.load(std::memory_order_relaxed)) return false;
    if (wait) watched_since_.store(wait->since, std::memory_order_relaxed);
    watched_.store(sequence, std::memory_order_release);
    return true;
}

Time StageTask::serve() noexcept {
    StageDevice& device = pipeline_.gpu();
    if (device.failure() != nullptr) return never;
    if (ports_.is_to_lose_device()) device.note(Error{"the fault was injected"});
    device.note(stage_.top_up());
    const Time due = is_device_asynchronous_ ? poll_device() : never;
    if (device.failure() != nullptr) threads_.starter.waker.wake();
    if (stage_.dispatch() == gpu::Dispatch::launch) return due;
    // To replace gates that have timed out.
    return std::min(due, clock_.from_monotonic(clock_.to_monotonic(clock_.now()) + gpu::detail::gate_timeout / 2));
}

Time StageTask::poll_device() noexcept {
    const std::int64_t watched = watched_.load(std::memory_order_acquire);
    if (watched == nothing) return never;
    const Time now = clock_.now();
    if (!stage_.done(static_cast<std::uint32_t>(watched))) {
        const Duration waited = now - watched_since_.load(std::memory_order_relaxed);
        if (waited < ports_.budget() && threads_.planned.gpu_thread_spins) return now;
        pipeline_.gpu().note(stage_.check());
        return now + (threads_.polls ? detail::polling_pause(waited) : detail::checking_pause);
    }
    threads_.starter.waker.wake();  // which wakes this thread again if it is needed
    return never;
}

EXECUTOR_HOT void StageTask::warm_up() const noexcept {
    prefetch(this, sizeof *this);
    pipeline_.warm_up();
    stage_.warm_up();
}

TaskStats StageTask::stats() const {
    TaskStats stats = pipeline_.stats();
    stats.stage->awaited_in_place = awaited_.value();
    return stats;
}

}  // namespace executor::runtime
