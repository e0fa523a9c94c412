#include "src/runtime/stage_task.hpp"

#include <algorithm>

#include "src/core/hot_path.hpp"
#include "src/rt/loop.hpp"

namespace executor::runtime {

using namespace std::chrono_literals;

StageTask::StageTask(TaskPorts& ports, gpu::Stage& stage, gpu::Stage* fallback, Threads threads, const Clock& clock)
    : ports_{ports}, stage_{stage}, threads_{threads}, clock_{clock}, flights_{ports, stage, fallback, clock} {
    threads.starter.add(starter_half_, ports.config().name);
    threads.gpu.add(gpu_half_, ports.config().name);
}

EXECUTOR_HOT bool StageTask::is_short() const noexcept {
    return ports_.budget() > 0ns && ports_.budget() <= detail::short_budget;
}

// The commit wakes the starter, which makes up for anyone who is turned away here.
EXECUTOR_HOT bool StageTask::ring_ahead(std::byte* payload) noexcept {
    if (!turn_.take()) return false;
    if (flights_.ring_ahead(payload)) return true;
    static_cast<void>(turn_.end());
    return false;
}

EXECUTOR_HOT void StageTask::catch_up() noexcept {
    flights_.launch(clock_.now());
    static_cast<void>(turn_.end());
}

EXECUTOR_HOT Time StageTask::start() noexcept {
    if (!turn_.take()) return never;  // the GPU's thread wakes this one afterwards
    Time now = clock_.now();
    flights_.launch(now);
    bool rung = flights_.take_rung();
    if (const auto wait = flights_.wait();
        rung && wait && now < wait->spin_until && threads_.starter_may_spin && is_short()) {
        now = await_in_place(*wait);
    } else {
        flights_.land(now = clock_.now());
    }
    rung = flights_.take_rung() || rung;
    const Time due = flights_.due();
    const bool changed = hand_over();
    const bool needs_gpu = (changed || rung) && watched_.load(std::memory_order_relaxed) != nothing;
    const bool turned_away = turn_.end();

    if (needs_gpu) {
        threads_.gpu.waker.wake();
    } else if ((rung || changed) && stage_.dispatch() != gpu::Dispatch::resident) {
        rt::wake_after_step(threads_.gpu.waker);  // to arm another pass
    }
    return turned_away ? now : due;
}

EXECUTOR_HOT Time StageTask::await_in_place(const StageFlights::Wait& wait) noexcept {
    // The wait is free time for fetching what the rest of the chain needs.
    flights_.warm_up_outputs();
    flights_.warm_up();
    threads_.starter.warm_up();
    // Trying to land is what polls, which keeps that code warm too.
    for (Time now = clock_.now();; now = clock_.now()) {
        if (flights_.land(now)) {
            if (now <= wait.spin_until) awaited_.add();
            return now;
        }
        if (now > wait.spin_until) return now;
    }
}

EXECUTOR_HOT bool StageTask::hand_over() noexcept {
    const auto wait = flights_.wait();
    const std::int64_t sequence = wait ? wait->sequence : nothing;
    if (sequence == watched_.load(std::memory_order_relaxed)) return false;
    if (wait) watched_since_.store(wait->since, std::memory_order_relaxed);
    watched_.store(sequence, std::memory_order_release);
    return true;
}

Time StageTask::serve() noexcept {
    StageLane& lane = flights_.gpu();
    if (lane.failure() != nullptr) return never;
    if (ports_.is_to_lose_device()) lane.note(Error{"the fault was injected"});
    lane.note(stage_.top_up());
    const Time due = clock_.is_virtual() ? never : poll_device();
    if (lane.failure() != nullptr) threads_.starter.waker.wake();
    if (stage_.dispatch() == gpu::Dispatch::launch) return due;
    return std::min(due, clock_.from_monotonic(monotonic_now() + Duration{gpu::detail::gate_timeout_ns} /
                                                                     2));  // replaces gates that timed out
}

Time StageTask::poll_device() noexcept {
    const std::int64_t watched = watched_.load(std::memory_order_acquire);
    if (watched == nothing) return never;
    const Time now = clock_.now();
    if (!stage_.done(static_cast<std::uint32_t>(watched))) {
        const Duration waited = now - watched_since_.load(std::memory_order_relaxed);
        if (waited < ports_.budget() && threads_.gpu_may_spin && is_short()) return now;
        flights_.gpu().note(stage_.check());
        return now + (threads_.gpu_may_spin ? detail::polling_pause(waited) : 5ms);
    }
    if (!turn_.take()) return never;  // the starter then takes another, and wakes this thread if it is needed
    flights_.land(clock_.now());
    hand_over();
    static_cast<void>(turn_.end());
    threads_.starter.waker.wake();
    return now;  // to arm another pass
}

EXECUTOR_HOT void StageTask::warm_up() const noexcept {
    prefetch(this, sizeof *this);
    flights_.warm_up();
    stage_.warm_up();
}

TaskStats StageTask::stats() const {
    TaskStats stats = flights_.stats();
    stats.stage->awaited_in_place = awaited_.value();
    return stats;
}

}  // namespace executor::runtime
