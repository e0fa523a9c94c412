#include "src/runtime/supervise/sentinel.hpp"

#include <fmt/core.h>

#include "src/support/text.hpp"

namespace executor::runtime {
namespace {

constexpr Duration stall_check_period = std::chrono::milliseconds{250};

/// A slow machine, or a stage on the host, may need many times the budget.
Duration longest_stall(const detail::TaskConfig& task) {
    Duration budget = std::max({task.budget, task.deadline, task.fallback_budget});
    for (const detail::StageOnBackend& row : task.backends) budget = std::max(budget, row.budget);
    return std::chrono::seconds{task.on_gpu ? 20 : 4} + 10 * budget;
}

}  // namespace

Result<std::unique_ptr<Sentinel>> Sentinel::create(Dataflow& dataflow, Hooks hooks) {
    std::unique_ptr<Sentinel> sentinel{new Sentinel{dataflow, std::move(hooks)}};
    auto loop = rt::Loop::create("sentinel");
    EXECUTOR_TRY(loop);
    sentinel->loop_ = std::move(*loop);
    return sentinel;
}

void Sentinel::start() {
    loop_->start(*this);
    guard_.emplace(dataflow_, *loop_);
}

void Sentinel::stand_down() {
    guard_.reset();
    loop_->stop();
}

Time Sentinel::step() noexcept {
    if (const std::string_view cause = CrashGuard::cause(); !cause.empty()) {
        if (!std::exchange(has_finished_, true)) hooks_.finish_recordings(std::string{cause});
        CrashGuard::let_go();
        return never;
    }
    if (!hooks_.on_stall) return never;
    look_for_stall();
    return monotonic_now() + stall_check_period;
}

/// It counts its own rounds, so that time at a breakpoint counts against no one.
void Sentinel::look_for_stall() {
    std::uint64_t iterations = 0;
    std::string_view running;
    for (const Worker& worker : dataflow_.workers()) {
        iterations += worker.iterations().value();
        running = worker.activity().value_or(running);
    }
    const auto tasks = dataflow_.config().tasks;
    const auto task = std::ranges::find(tasks, running, &detail::TaskConfig::name);
    const bool has_moved = std::exchange(iterations_, iterations) != iterations || task == tasks.end();
    stalled_ = has_moved ? Duration::zero() : stalled_ + stall_check_period;
    if (has_moved || stalled_ < longest_stall(*task) || stalled_ >= longest_stall(*task) + stall_check_period) return;
    hooks_.on_stall({fmt::format("task '{}' has not returned for {}", running, format_duration(stalled_)),
                     "look for a loop that never ends; if it is only slow, give it a budget that says so"});
}

}  // namespace executor::runtime
