#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "gpu/gpu.hpp"
#include "src/runtime/dataflow/channel.hpp"
#include "src/runtime/options.hpp"
#include "src/runtime/task/cpu_task.hpp"
#include "src/runtime/task/stage_task.hpp"

namespace executor::runtime {

/// The host backend's threads are just below their GPU's, which must be able to interrupt the work that it watches.
[[nodiscard]] inline rt::detail::ThreadConfig host_thread_of(const detail::GpuConfig& gpu) noexcept {
    return {.name = {}, .priority = std::max(gpu.thread.priority - 1, 0), .cpu = gpu.thread.cpu};
}

/// The tables made into objects: topics, channels and tasks, wired to each other and to their workers. It starts no
/// thread and opens no device. Threads: the one that runs the system. Realtime: unsafe.
class Dataflow {
public:
    /// Where a GPU task's stage was loaded.
    struct LoadedStage {
        gpu::Stage* stage = nullptr;
        gpu::Stage* fallback = nullptr;
        const gpu::Gpu* gpu = nullptr;
    };

    /// With `feeds_imports`, the topics of other processes get slots, to be written in this one.
    Dataflow(const detail::SystemConfig& config, const Clock& clock, bool feeds_imports);

    /// First: call it for each channel of the tables, in order.
    void add_channel(std::string interface, std::unique_ptr<can::IBus> bus, can::LogRecorder* recorder);
    /// Second: all readers are known now.
    void allocate_topics();
    /// Third: constructs the users' tasks. `stages` has an entry for each task.
    Result<void> add_tasks(const Options& options, std::span<const LoadedStage> stages);

    /// Just before the workers run.
    void start(Time now);
    /// Takes in no more frames and releases no more periods.
    void close_inputs() noexcept;
    /// Whether everything that was taken in has come out.
    [[nodiscard]] bool is_quiet() const noexcept;
    /// Nothing is sent afterwards. Threads: any.
    void send_substitutes() noexcept;
    /// Once the workers have stopped.
    void destroy_tasks() noexcept;
    void flush_counters() noexcept;
    /// Threads: any, after start().
    void fill(Stats& stats) const;
    /// After flush_counters(): fails unless on every edge, produced = delivered + counted losses.
    [[nodiscard]] Result<void> audit(const Stats& stats) const;
    /// For virtual time, where none is judged at first. Threads: the scheduler's.
    void judge_deadlines() noexcept;

    /// Of the first stage whose device is lost or silent.
    [[nodiscard]] Result<void> gpu_health() const;

    [[nodiscard]] Worker& worker_of(detail::Place place) noexcept;
    /// Wakes the thread that starts the task.
    [[nodiscard]] IWaker& trigger_of(std::size_t task) noexcept { return tasks_[task].trigger; }
    /// From here on: any thread.
    [[nodiscard]] TaskPorts& ports_of(std::size_t task) noexcept { return tasks_[task].ports; }
    [[nodiscard]] TaskLog* log_of(std::size_t task) noexcept {
        return tasks_[task].on_cpu ? &tasks_[task].on_cpu->log() : nullptr;
    }
    [[nodiscard]] bool has_lost_device(std::size_t task) noexcept {
        return tasks_[task].on_gpu && tasks_[task].on_gpu->has_lost_device();
    }
    [[nodiscard]] const Worker& host_of(std::size_t task) const noexcept { return tasks_[task].worker; }
    [[nodiscard]] const Worker* writer_of(std::size_t topic) const noexcept { return writers_[topic]; }
    [[nodiscard]] const detail::SystemConfig& config() const noexcept { return config_; }
    [[nodiscard]] const Clock& clock() const noexcept { return clock_; }
    [[nodiscard]] std::span<monitor::Chain> chains() noexcept { return chains_; }
    [[nodiscard]] std::deque<Channel>& channels() noexcept { return channels_; }
    [[nodiscard]] std::deque<Worker>& workers() noexcept { return workers_; }
    [[nodiscard]] const std::vector<std::shared_ptr<ipc::Topic>>& topics() const noexcept { return topics_; }

private:
    struct Task {
        Task(const detail::TaskConfig& config, Dataflow& flow, Worker& own);

        Worker& worker;
        Worker* starter = nullptr;  // of a stage
        WakerRelay trigger;
        TaskPorts ports;
        Duration budget;
        std::optional<CpuTask> on_cpu;
        std::optional<StageTask> on_gpu;
    };

    [[nodiscard]] bool may_send_for(const Worker& writer, const Worker& channel) const;
    [[nodiscard]] Worker& starter_of(std::size_t task);
    void join_to_feeder(Task& stage);
    void add_stage(Task& task, const LoadedStage& loaded);

    const detail::SystemConfig& config_;
    const Clock& clock_;
    std::deque<Worker> workers_;    // channels, threads, GPUs, and then those that tasks need
    std::vector<Worker*> keepers_;  // for each GPU, if it needs one: starts the stages that no realtime thread triggers
    std::vector<std::shared_ptr<ipc::Topic>> topics_;
    std::vector<Worker*> writers_;  // for each topic; null if nothing writes it
    std::vector<monitor::Chain> chains_;
    std::deque<can::Route> routes_;
    std::deque<Channel> channels_;
    std::vector<can::Transmitter*> transmitters_;
    std::deque<Task> tasks_;
    bool is_judged_ = false;
    std::atomic<bool> has_stopped_{false};
};

}  // namespace executor::runtime
