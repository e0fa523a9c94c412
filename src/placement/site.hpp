#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "src/placement/chooser.hpp"
#include "src/placement/space.hpp"
#include "src/pool/pool_executor.hpp"

namespace executor::placement {

/// What an executor has to do, whoever submitted it.
struct Load {
    std::uint64_t unfinished;
    unsigned parallel_jobs;  ///< how many jobs it does at once
};

/// The work ahead of the next job in one place. Jobs that were placed there have a price; the others are strangers.
/// Threads: one at a time, unless noted. Realtime: safe.
class Backlog {
public:
    /// What a job found there.
    struct Entry {
        Duration price{};  ///< zero: unknown
        bool is_first = false;
        bool is_behind = false;
        std::uint64_t strangers = 0;  ///< that it is behind
        unsigned parallel_jobs = 1;
        Duration wait_for_placed{};
    };

    /// Whether the next job must wait. Only then do the next two need the time.
    [[nodiscard]] bool is_full(Load load) const noexcept {
        return std::max<std::uint64_t>(load.unfinished, jobs_) >= load.parallel_jobs;
    }
    /// `guess` stands in for the time of a job that has no price.
    [[nodiscard]] Duration wait(Load load, Time now, Duration guess) const noexcept;
    void add(Entry& entry, Load load, Time now, Duration price) noexcept;
    /// The job has its buffers, and goes to its executor. Threads: any.
    void on_submitted(const Entry& entry, Time now) noexcept {
        if (entry.is_first) last_progress_.store(now, std::memory_order_relaxed);
    }
    void remove(const Entry& entry, Time now) noexcept;
    /// Learns how long strangers take from a job's wait behind them.
    void on_waited(const Entry& entry, Duration waited) noexcept;
    [[nodiscard]] Time last_progress() const noexcept { return last_progress_.load(std::memory_order_relaxed); }

private:
    [[nodiscard]] Duration placed_work(Time now, Duration guess) const noexcept;
    [[nodiscard]] std::uint64_t strangers_in(Load load) const noexcept {
        return std::max<std::uint64_t>(load.unfinished, jobs_) - jobs_;
    }

    unsigned jobs_ = 0;
    unsigned unpriced_ = 0;
    Duration priced_{};
    std::atomic<Time> last_progress_{};
    Duration per_stranger_{};
    std::uint64_t strangers_seen_ = 0;  // when that was learned
};

/// A place where jobs run: a GPU executor, or the CPU. Threads: any, but `backlog` is under its placer's lock.
/// Realtime: unsafe.
struct Site {
    Site() = default;
    Site(const std::string& executor_name, const std::shared_ptr<IGpuExecutor>& executor);

    /// Of a GPU executor: fills in what it has to do, and returns its standing.
    Standing look(Load& load) const;

    std::string name = "cpu";
    std::string model{};                          ///< equal for equal devices
    std::shared_ptr<Space> space{};               ///< null for the CPU
    std::shared_ptr<const gpu::Ledger> ledger{};  ///< null for the CPU, and for a user's subclass
    Backlog backlog{};
};

}  // namespace executor::placement
