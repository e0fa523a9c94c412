#include "src/runtime/stage_task.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include "src/core/hot_path.hpp"
#include "src/rt/loop.hpp"

namespace executor::runtime {

using namespace std::chrono_literals;
using Outcome = TaskPorts::Outcome;

StageTask::StageTask(TaskPorts& ports, gpu::Stage& stage, gpu::Stage* fallback, Threads threads, const Clock& clock)
    : ports_{ports}, threads_{threads}, clock_{clock}, gpu_{stage, ports} {
    if (fallback != nullptr) fallback_.emplace(*fallback, ports);
    threads.starter.add(starter_half_);
    threads.gpu.add(gpu_half_);
}

EXECUTOR_HOT bool StageTask::is_short() const noexcept {
    return ports_.budget() > 0ns && ports_.budget() <= short_budget;
}

EXECUTOR_HOT Time StageTask::start() noexcept {
    const Time now = clock_.now();
    switch (phase_) {
        case Phase::none: return begin_sample(now);
        case Phase::unplaced: return place_sample(now);
        case Phase::handed_over: return watch_gpu(now);
        case Phase::on_fallback: return watch_fallback(now);
    }
    return never;
}

EXECUTOR_HOT Time StageTask::begin_sample(Time now) noexcept {
    if (!ports_.begin(now)) return ports_.due();
    if (!ports_.inputs_valid()) return conclude(Outcome::skipped);
    deadline_ = ports_.missed_at();
    gpu_deadline_ = fallback_ && deadline_ != never ? deadline_ - ports_.config().fallback_budget : deadline_;
    return place_sample(now);
}

EXECUTOR_HOT Time StageTask::place_sample(Time now) noexcept {
    phase_ = Phase::unplaced;
    if (gpu_.is_free() && now < gpu_deadline_) return run_on_gpu();
    if (now >= deadline_) return conclude(Outcome::late);
    if (fallback_ && fallback_->is_free()) {
        static_cast<void>(fallback_->ring());
        fallback_->note(fallback_->stage.top_up());  // on the host, this is only a wake-up
        phase_ = Phase::on_fallback;
        return deadline_;
    }
    // A lane that is only busy wakes this thread when it is done.
    const bool is_lost = gpu_.failure() != nullptr && (!fallback_ || fallback_->failure() != nullptr);
    return is_lost ? conclude(Outcome::skipped) : deadline_;
}

EXECUTOR_HOT Time StageTask::run_on_gpu() noexcept {
    rung_at_.store(ports_.began(), std::memory_order_relaxed);
    const bool awaited = gpu_.ring();
    if (!awaited && gpu_.stage.is_armed()) unarmed_.add();
    if (awaited && await_in_place()) {
        const Time due = conclude(Outcome::ran);
        awaited_.add();
        rt::wake_after_step(threads_.gpu.waker);  // to arm another pass
        return due;
    }
    phase_ = Phase::handed_over;
    open_.store(++sample_, std::memory_order_release);
    threads_.gpu.waker.wake();
    return gpu_deadline_;
}

EXECUTOR_HOT bool StageTask::await_in_place() noexcept {
    if (!threads_.starter_may_spin || !is_short()) return false;
    // The wait is free time for fetching what the rest of the chain needs.
    ports_.warm_up();
    threads_.starter.warm_up();
    const Time limit = std::min(ports_.began() + ports_.budget(), gpu_deadline_);
    while (!gpu_.stage.done()) {
        if (monotonic_now() > limit) return false;
        cpu_relax();
    }
    return true;
}

Time StageTask::watch_gpu(Time now) noexcept {
    std::uint64_t open = open_.load(std::memory_order_acquire);
    if (open == sample_) {
        if (now < gpu_deadline_ && gpu_.failure() == nullptr) return gpu_deadline_;
        if (open_.compare_exchange_strong(open, finished, std::memory_order_acq_rel)) {
            if (gpu_.stage.done()) return conclude(Outcome::ran);
            gpu_.abandon(now);
            abandoned_.add();
            rt::wake_after_step(threads_.gpu.waker);  // to watch for the device to be done with it
            return gpu_.failure() != nullptr && !fallback_ ? conclude(Outcome::failed) : place_sample(now);
        }
    }
    if (open == claimed) return never;  // the GPU's thread wakes this one afterwards
    phase_ = Phase::none;
    return begin_sample(now);
}

Time StageTask::watch_fallback(Time now) noexcept {
    if (fallback_->stage.done()) {
        fallbacks_.add();
        return conclude(Outcome::ran);
    }
    fallback_->note(fallback_->stage.check());
    if (now < deadline_ && fallback_->failure() == nullptr) return deadline_;
    fallback_->abandon(now);
    return conclude(fallback_->failure() != nullptr ? Outcome::failed : Outcome::late);
}

EXECUTOR_HOT Time StageTask::conclude(Outcome outcome) noexcept {
    finish(outcome);
    phase_ = Phase::none;
    return ports_.due();
}

EXECUTOR_HOT void StageTask::finish(Outcome outcome) noexcept {
    for (detail::OutputCell& cell : ports_.cells().outputs) cell.written = detail::Written::value;
    ports_.finish(clock_.now(), outcome);
}

Time StageTask::serve() noexcept {
    if (gpu_.failure() != nullptr) return never;
    gpu_.note(gpu_.stage.top_up());
    const Time due = poll_device();
    if (gpu_.failure() != nullptr) threads_.starter.waker.wake();
    if (!gpu_.stage.is_armed()) return due;
    return std::min(due, clock_.now() + Duration{gpu::gate_timeout_ns} / 2);  // replaces gates that have timed out
}

Time StageTask::poll_device() noexcept {
    // In this order: if the device is done, it is with this sample or a later one, and a later one fails the claim.
    std::uint64_t open = open_.load(std::memory_order_acquire);
    const Time abandoned_at = gpu_.abandoned_at();
    if (open == finished && (abandoned_at == never || abandoned_at == outlived_)) return never;
    const Time rung_at = rung_at_.load(std::memory_order_relaxed);
    if (clock_.is_virtual() && open != finished) {
        if (clock_.now() < rung_at + ports_.budget()) return rung_at + ports_.budget();
        await_in_virtual_time();
    }
    if (!gpu_.stage.done()) {
        const Time now = clock_.now();
        if (now < rung_at + ports_.budget() && threads_.gpu_may_spin && is_short()) return now;
        gpu_.note(gpu_.stage.check());
        return now + (threads_.gpu_may_spin ? std::clamp<Duration>((now - rung_at) / 16, 20us, 1ms) : 5ms);
    }
    outlived_ = abandoned_at;
    if (open != finished && open_.compare_exchange_strong(open, claimed, std::memory_order_acq_rel)) {
        finish(Outcome::ran);
        open_.store(finished, std::memory_order_release);
    }
    threads_.starter.waker.wake();
    return clock_.now();  // to arm another pass
}

void StageTask::await_in_virtual_time() noexcept {
    const Time since = monotonic_now();
    while (!gpu_.stage.done() && gpu_.failure() == nullptr) {
        const Duration waited = monotonic_now() - since;
        gpu_.note(waited < 60s ? gpu_.stage.check() : Error{"the device gave no answer for 60 s"});
        std::this_thread::sleep_for(std::clamp<Duration>(waited / 16, 10us, 1ms));
    }
}

Result<void> StageTask::health() const {
    const std::string_view name = ports_.config().name;
    const char* const meanwhile = fallback_ ? "its fallback stands in" : "its outputs are invalid";
    if (const Error* failure = gpu_.failure()) {
        return Error{fmt::format("stage '{}' lost its device: {}", name, failure->message),
                     fmt::format("{}; only a restart brings the device back", meanwhile)};
    }
    if (const Error* failure = fallback_ ? fallback_->failure() : nullptr) {
        return Error{fmt::format("stage '{}' lost its fallback: {}", name, failure->message),
                     "only a restart brings it back"};
    }
    const Time silent_since = gpu_.abandoned_at();
    if (silent_since == never || gpu_.stage.done() || monotonic_now() - silent_since < 1s) return {};
    return Error{fmt::format("stage '{}' has had no answer from its device for over a second", name),
                 fmt::format("{}; if a kernel hangs, only a restart brings the device back", meanwhile)};
}

TaskStats StageTask::stats() const {
    TaskStats stats = ports_.stats();
    stats.stage = {.armed = gpu_.stage.is_armed(),
                   .unarmed = unarmed_.value(),
                   .awaited_in_place = awaited_.value(),
                   .abandoned = abandoned_.value(),
                   .fallbacks = fallbacks_.value()};
    if (const Error* failure = gpu_.failure()) stats.first_failure = failure->message;
    return stats;
}

}  // namespace executor::runtime
