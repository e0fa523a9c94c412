#pragma once

#include <array>
#include <memory>

#include "src/runtime/task_ports.hpp"
#include "src/runtime/worker.hpp"

namespace executor::runtime {

/// Runs a user's task on its worker. Threads: the worker's. Realtime: as safe as the user's code.
class CpuTask final : public IRunnable {
public:
    /// `feeds_stage`: its thread goes on to ring a waiting GPU stage.
    CpuTask(TaskPorts& ports, Worker& worker, std::unique_ptr<detail::ITaskCode> code, const Clock& clock, bool feeds_stage)
        : feeds_stage_{feeds_stage}, ports_{ports}, worker_{worker}, code_{std::move(code)}, clock_{clock}, run_{ports.config()} {}

    Time step() noexcept override;
    void warm_up() const noexcept override;

    /// Threads: any, once the system has stopped.
    [[nodiscard]] TaskStats stats() const;

private:
    TaskPorts::Outcome run() noexcept;

    bool feeds_stage_;
    TaskPorts& ports_;
    Worker& worker_;
    std::unique_ptr<detail::ITaskCode> code_;
    const Clock& clock_;
    Run run_;
    std::optional<TaskPorts::Outcome> outcome_;  // of a run that is still taking its budget in virtual time
    std::array<char, 200> first_failure_{};
};

}  // namespace executor::runtime
