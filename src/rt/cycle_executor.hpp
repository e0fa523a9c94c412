#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <string>

#include <executor/rt/realtime_executor.hpp>

#include "src/core/slab.hpp"
#include "src/monitor/supervision.hpp"
#include "src/monitor/tally.hpp"
#include "src/rt/loop.hpp"

namespace executor::rt {

/// A realtime task of the run-time API. A second, ordinary thread does what the cycle must not: it destroys the tasks
/// that have run, and reports exceptions. Destroy it on neither of the two.
class CycleExecutor final : public IRealtimeExecutor, private IRunnable, private executor::detail::IJobObserver {
public:
    [[nodiscard]] static ExecutorResult check(const RealtimeThreadConfig& config);
    /// `config` has passed check().
    CycleExecutor(std::string name, RealtimeThreadConfig config, std::shared_ptr<monitor::Supervision> supervision);
    ~CycleExecutor() override;

    ExecutorResult start() override;
    void stop() override;
    /// Starts no more cycles, and does not wait. Threads: any. Realtime: safe.
    void close() noexcept;
    [[nodiscard]] RealtimeExecutorStatus get_status() const override;

private:
    struct Housekeeper final : IRunnable {
        explicit Housekeeper(CycleExecutor& executor) noexcept : owner{executor} {}
        Time step() noexcept override;
        CycleExecutor& owner;
    };
    static constexpr std::size_t unreported_limit = 64;

    ExecutorErrorCode push(executor::detail::Job& job) noexcept override;
    Time step() noexcept override;
    void settle(const std::exception_ptr& failure) noexcept override;
    void tidy() noexcept;

    const std::string name_;
    const RealtimeThreadConfig config_;
    const std::shared_ptr<monitor::Supervision> supervision_;
    executor::detail::Job callback_;

    Slab<executor::detail::Job> tasks_;
    IndexRing queued_;
    IndexRing spent_;
    Slab<std::exception_ptr> failures_{unreported_limit};
    IndexRing unreported_{unreported_limit};

    std::atomic<bool> running_{false};
    Time release_{};
    std::atomic<Time> first_release_{};
    monitor::Counter cycles_;
    monitor::Counter skipped_;
    monitor::Counter exceptions_;
    monitor::Counter dropped_;
    monitor::Tally cycle_times_;
    monitor::Tally delays_;
    mutable std::mutex error_mutex_;
    std::string last_error_;

    std::mutex control_mutex_;  // over starting and joining
    std::mutex tidy_mutex_;
    Housekeeper housekeeper_{*this};
    std::unique_ptr<Loop> housekeeping_;
    std::unique_ptr<Loop> loop_;
};

}  // namespace executor::rt
