#include "src/runtime/stage_task.hpp"

#include <algorithm>
#include <thread>

#include "src/core/hot_path.hpp"
#include "src/rt/loop.hpp"

namespace executor::runtime {

using namespace std::chrono_literals;

StageTask::StageTask(TaskPorts& ports, gpu::Stage& stage, Threads threads, const Clock& clock)
    : ports_{ports},
      stage_{stage},
      threads_{threads},
      clock_{clock},
      payloads_(ports.config().inputs.size() + ports.config().outputs.size()) {
    threads.starter.add(starter_half_);
    threads.gpu.add(gpu_half_);
}

EXECUTOR_HOT bool StageTask::is_short() const noexcept {
    return ports_.budget() > 0ns && ports_.budget() <= short_budget;
}

EXECUTOR_HOT Time StageTask::start_sample() noexcept {
    if (handed_over_.load(std::memory_order_acquire)) return never;
    const Time now = clock_.now();
    if (!ports_.begin(now)) return ports_.due();
    if (failure() != nullptr || !ports_.inputs_valid()) {
        ports_.finish(now, TaskPorts::Outcome::skipped);
        return ports_.due();
    }
    if (ring() && await_in_place()) {
        finish();
        awaited_.add();
        rt::wake_after_step(threads_.gpu.waker);  // to arm another pass
        return ports_.due();
    }
    handed_over_.store(true, std::memory_order_release);
    threads_.gpu.waker.wake();
    return never;
}

EXECUTOR_HOT bool StageTask::ring() noexcept {
    const detail::Cells cells = ports_.cells();
    auto payload = payloads_.begin();
    for (const detail::InputCell& cell : cells.inputs) *payload++ = static_cast<const std::byte*>(cell.payload);
    for (const detail::OutputCell& cell : cells.outputs) *payload++ = static_cast<const std::byte*>(cell.payload);
    const bool awaited = stage_.ring(payloads_);
    if (!awaited && stage_.is_armed()) unarmed_.add();
    return awaited;
}

EXECUTOR_HOT bool StageTask::await_in_place() noexcept {
    if (!threads_.starter_may_spin || !is_short()) return false;
    // The wait is free time for fetching what the rest of the chain needs.
    ports_.warm_up();
    threads_.starter.warm_up();
    const Time limit = ports_.began() + ports_.budget();
    while (!stage_.done()) {
        if (monotonic_now() > limit) return false;
        cpu_relax();
    }
    return true;
}

Time StageTask::serve() noexcept {
    if (failure() == nullptr) note(stage_.top_up());
    const Time due = handed_over_.load(std::memory_order_acquire) ? poll_handed_over() : never;
    if (!stage_.is_armed() || failure() != nullptr) return due;
    return std::min(due, clock_.now() + Duration{gpu::gate_timeout_ns} / 2);  // replaces gates that have timed out
}

Time StageTask::poll_handed_over() noexcept {
    const Time budget_ends = ports_.began() + ports_.budget();
    if (clock_.is_virtual()) {
        if (clock_.now() < budget_ends) return budget_ends;
        await_in_virtual_time();
    }
    if (!stage_.done() && failure() == nullptr) {
        const Time now = clock_.now();
        if (now < budget_ends && threads_.gpu_may_spin && is_short()) return now;
        note(stage_.check());
        if (failure() == nullptr) {
            return now + (threads_.gpu_may_spin ? std::clamp<Duration>((now - ports_.began()) / 16, 20us, 1ms) : 5ms);
        }
    }
    finish();
    handed_over_.store(false, std::memory_order_release);
    threads_.starter.waker.wake();
    return clock_.now();  // to arm another pass
}

void StageTask::await_in_virtual_time() noexcept {
    const Time since = monotonic_now();
    while (!stage_.done() && failure() == nullptr) {
        const Duration waited = monotonic_now() - since;
        note(waited < 60s ? stage_.check() : Error{"the device gave no answer for 60 s"});
        std::this_thread::sleep_for(std::clamp<Duration>(waited / 16, 10us, 1ms));
    }
}

EXECUTOR_HOT void StageTask::finish() noexcept {
    for (detail::OutputCell& cell : ports_.cells().outputs) cell.written = detail::Written::value;
    ports_.finish(clock_.now(), stage_.done() ? TaskPorts::Outcome::ran : TaskPorts::Outcome::failed);
}

void StageTask::note(const Result<void>& result) {
    if (result) return;
    failure_ = result.error();
    failed_.store(true, std::memory_order_release);
}

TaskStats StageTask::stats() const {
    TaskStats stats = ports_.stats();
    stats.stage = {.armed = stage_.is_armed(), .unarmed = unarmed_.value(), .awaited_in_place = awaited_.value()};
    if (failure() != nullptr) stats.first_failure = failure_.message;
    return stats;
}

}  // namespace executor::runtime
