#include "src/runtime/task/cpu_task.hpp"

#include <exception>
#include <string_view>

#include "src/core/hot_path.hpp"

namespace executor::runtime {

EXECUTOR_HOT Time CpuTask::step() noexcept {
    if (!outcome_) {
        const Time now = clock_.now();
        if (!ports_.begin(run_, now)) return ports_.due();
        if (!run_.is_in_mode) [[unlikely]] {
            ports_.finish(run_, now, TaskPorts::Outcome::skipped);
            return ports_.due();
        }
        if (stage_ != nullptr && worker_.spinners == 0) {
            // These misses then overlap with each other and with the task, instead of coming one by one after it.
            ports_.warm_up_outputs(run_);
            ports_.warm_up();
            worker_.warm_up();
        }
        outcome_ = run();
        if (timing_.hold(worker_, clock_, now + ports_.budget(), ports_.injected_end(run_))) return now;
    }
    const bool has_rung = stage_ != nullptr && ring_ahead();
    const Time ended = clock_.now();
    if (mode_.wanted && outcome_ == TaskPorts::Outcome::ran) [[unlikely]]
        ports_.request_mode(run_, *mode_.wanted, ended);
    ports_.finish(run_, ended, *outcome_);
    if (ports_.config().is_unprompted) worker_.unprompted_work += ended - run_.began;
    if (has_rung) stage_->catch_up();
    outcome_.reset();
    return ports_.due();
}

EXECUTOR_HOT bool CpuTask::ring_ahead() noexcept {
    const detail::OutputCell& cell = run_.outputs[stage_output_];
    return outcome_ == TaskPorts::Outcome::ran && cell.written == detail::Written::value &&
           stage_->ring_ahead(static_cast<std::byte*>(cell.payload));
}

EXECUTOR_HOT TaskPorts::Outcome CpuTask::run() noexcept {
    const auto keep = [&](std::string_view text) {
        if (has_failed_.load(std::memory_order_relaxed)) return;
        text.copy(first_failure_.data(), first_failure_.size() - 1);
        has_failed_.store(true, std::memory_order_release);
    };
    try {
        mode_ = {static_cast<std::uint8_t>(run_.mode.mode)};
        code_->run({run_.began, run_.inputs, run_.outputs, log_.get(), &mode_, faults_});
        return TaskPorts::Outcome::ran;
    } catch (const std::exception& error) {
        keep(error.what());
    } catch (...) {
        keep("an unknown exception");
    }
    return TaskPorts::Outcome::failed;
}

EXECUTOR_HOT void CpuTask::warm_up() const noexcept {
    ports_.warm_up();
    run_.warm_up();
    code_->warm_up();
}

TaskStats CpuTask::stats() const {
    TaskStats stats = ports_.stats();
    if (has_failed_.load(std::memory_order_acquire)) stats.first_failure = first_failure_.data();
    stats.log_lines_lost = log_->lines.lost();
    return stats;
}

}  // namespace executor::runtime
