#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "src/runtime/dataflow/channel.hpp"
#include "src/runtime/options.hpp"
#include "src/runtime/schedule/spinner.hpp"
#include "src/runtime/task/task.hpp"

namespace executor::runtime {

/// How long the helpers doze in an idle mode.
inline constexpr Duration idle_pause = std::chrono::seconds{1};

/// The tables made into objects: topics, channels and tasks, wired to each other and to their workers. It decides
/// nothing, starts no thread and opens no device. Threads: the one that runs the system. Realtime: unsafe.
class Dataflow {
public:
    /// With `feeds_imports`, the topics of other processes get slots, to be written in this one.
    Dataflow(const detail::SystemConfig& config, const Clock& clock, bool feeds_imports);

    /// First: call it for each channel of the tables, in order.
    void add_channel(std::string interface, std::unique_ptr<can::IBus> bus, can::LogRecorder* recorder);
    /// Second: constructs the users' tasks. `stages` has an entry for each task.
    Result<void> add_tasks(const Options& options, std::span<const LoadedStage> stages, const IWorkTiming& timing);
    /// Third.
    void add_spinners();
    /// An ordinary thread beside those of the tables. `name` must outlive it.
    Worker& add_helper(std::string_view name, int cpu = -1) {
        return workers_.emplace_back(detail::WorkerConfig{.name = name, .thread = {name, 0, cpu}}, clock_);
    }

    /// `helper` is woken when is_idle() changes.
    void wake_from_idle(IWaker& helper) { modes_.wake_at_switch(helper, idle_modes_); }

    /// None is judged until this is called. Threads: any, once it has been; else the scheduler's.
    void judge_deadlines() noexcept;
    /// Just before the workers run.
    void start(Time now);
    /// Takes in no more frames and releases no more periods.
    void close_inputs() noexcept;
    /// Whether everything that was taken in has come out.
    [[nodiscard]] bool is_quiet() const noexcept;
    /// Nothing is sent afterwards. Threads: any.
    void send_substitutes() noexcept;
    /// The same, also from a signal handler.
    void halt() noexcept { can::Transmitter::halt_all(transmitters_); }
    /// Once the workers have stopped.
    void flush_counters() noexcept;

    /// From here on: any thread.
    [[nodiscard]] bool is_judged() const noexcept { return is_judged_; }
    [[nodiscard]] bool has_stopped() const noexcept { return has_stopped_; }
    /// Whether the mode has nothing to do, so that the helpers may doze.
    [[nodiscard]] bool is_idle() const noexcept {
        return idle_modes_ != 0 && executor::detail::has_mode(idle_modes_, modes_.state().mode);
    }
    [[nodiscard]] Modes& modes() noexcept { return modes_; }
    [[nodiscard]] const detail::SystemConfig& config() const noexcept { return config_; }
    [[nodiscard]] const Clock& clock() const noexcept { return clock_; }
    [[nodiscard]] std::span<monitor::Chain> chains() noexcept { return chains_; }
    [[nodiscard]] std::deque<Channel>& channels() noexcept { return channels_; }
    [[nodiscard]] std::deque<can::Route>& routes() noexcept { return routes_; }
    [[nodiscard]] std::deque<Task>& tasks() noexcept { return tasks_; }
    [[nodiscard]] const std::deque<Spinner>& spinners() const noexcept { return spinners_; }
    [[nodiscard]] std::deque<Worker>& workers() noexcept { return workers_; }
    [[nodiscard]] const std::vector<std::shared_ptr<ipc::Topic>>& topics() const noexcept { return topics_; }

private:
    void follow_modes();
    /// Gives each task its first live parameters and state.
    void fill_own_topics(const Options& options);

    const detail::SystemConfig& config_;
    const Clock& clock_;
    std::deque<Worker> workers_;
    std::vector<std::shared_ptr<ipc::Topic>> topics_;
    std::vector<monitor::Chain> chains_;
    std::deque<can::Route> routes_;
    std::deque<Channel> channels_;
    std::vector<can::Transmitter*> transmitters_;
    std::deque<Task> tasks_;
    std::deque<Spinner> spinners_;
    detail::ModeSet idle_modes_ = 0;
    Modes modes_;
    bool is_judged_ = false;
    std::atomic<bool> has_stopped_{false};
};

}  // namespace executor::runtime
