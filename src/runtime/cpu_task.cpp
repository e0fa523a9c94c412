#include "src/runtime/cpu_task.hpp"

#include <exception>
#include <string_view>

#include "src/core/hot_path.hpp"

namespace executor::runtime {

EXECUTOR_HOT Time CpuTask::step() noexcept {
    if (!outcome_) {
        const Time now = clock_.now();
        if (!ports_.begin(run_, now)) return ports_.due();
        if (stage_ != nullptr) {
            // These misses then overlap with each other and with the task, instead of coming one by one after it.
            ports_.warm_up_outputs(run_);
            ports_.warm_up();
            worker_.warm_up();
        }
        outcome_ = run();
        if (clock_.is_virtual()) {
            worker_.hold_until(now + ports_.budget());
            return now;
        }
    }
    const bool has_rung = stage_ != nullptr && ring_ahead();
    ports_.finish(run_, clock_.now(), *outcome_);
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
        if (first_failure_[0] == '\0') text.copy(first_failure_.data(), first_failure_.size() - 1);
    };
    try {
        code_->run(run_.cells());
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
    stats.first_failure = first_failure_.data();
    return stats;
}

}  // namespace executor::runtime
