#pragma once

#include <array>
#include <memory>

#include "src/runtime/schedule/worker.hpp"
#include "src/runtime/task/stage_task.hpp"
#include "src/runtime/task/task_log.hpp"

namespace executor::runtime {

/// Runs a user's task on its worker. Threads: the worker's. Realtime: as safe as the user's code.
class CpuTask final : public IRunnable {
public:
    CpuTask(TaskPorts& ports, Worker& worker, std::unique_ptr<detail::ITaskCode> code, const Clock& clock,
            const IWorkTiming& timing)
        : ports_{ports},
          worker_{worker},
          code_{std::move(code)},
          clock_{clock},
          timing_{timing},
          run_{ports.config()} {}

    /// That output triggers a stage that this thread starts. Threads: set-up.
    void feed(StageTask& stage, std::size_t output) noexcept {
        stage_ = &stage;
        stage_output_ = output;
    }

    /// Threads: set-up.
    void report_faults_to(detail::FaultCell* cells) noexcept { faults_ = cells; }

    Time step() noexcept override;
    void warm_up() const noexcept override;

    /// Threads: any.
    [[nodiscard]] TaskStats stats() const;
    [[nodiscard]] TaskLog& log() noexcept { return *log_; }

private:
    TaskPorts::Outcome run() noexcept;
    bool ring_ahead() noexcept;

    StageTask* stage_ = nullptr;
    std::size_t stage_output_ = 0;
    TaskPorts& ports_;
    Worker& worker_;
    std::unique_ptr<detail::ITaskCode> code_;
    const Clock& clock_;
    const IWorkTiming& timing_;
    Run run_;
    detail::ModeCell mode_;
    detail::FaultCell* faults_ = nullptr;
    std::optional<TaskPorts::Outcome> outcome_;  // of a run that is still taking its budget in virtual time
    std::unique_ptr<TaskLog> log_ = std::make_unique<TaskLog>();
    std::atomic<bool> has_failed_{false};
    std::array<char, 200> first_failure_{};
};

}  // namespace executor::runtime
