#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <future>
#include <limits>
#include <list>
#include <memory>
#include <optional>

#include "gpu/device.hpp"
#include "gpu/executor/ledger.hpp"
#include "src/rt/loop.hpp"

namespace executor::gpu {

/// A kernel or a copy, from its submission until its future is ready.
struct StreamJob {
    detail::Work work;
    GpuTaskConfig config;
    bool is_kernel = false;
    std::optional<std::promise<void>> promise{};

    std::uint64_t number = 0;
    bool finished = false;
    unsigned weight = 0;  ///< how many jobs its time stands for; 0: it is not timed
    Slot slot{};
    std::exception_ptr failure{};
};

/// A job is put in a list of its own first, so that nothing allocates under the lock.
using StreamJobs = std::list<StreamJob>;

/// Runs jobs in the order submitted. Its own thread enqueues the asynchronous ones and awaits the device, so a copy or
/// a callable that blocks holds up no other stream. A synchronous job runs on its caller, when all before it are done.
/// Threads: any, but destroy it only when idle, and not on its own. Realtime: unsafe.
class Stream final : private IRunnable {
public:
    static constexpr std::uint64_t no_job = std::numeric_limits<std::uint64_t>::max();

    [[nodiscard]] static Result<std::shared_ptr<Stream>> create(IDevice& device, Ledger& ledger, int priority);
    ~Stream() override;

    /// The stream of this ledger for which the calling thread runs a job or a callback, or null.
    [[nodiscard]] static Stream* of_this_thread(const Ledger& ledger) noexcept;

    // These take the ledger's lock, held, and release it.
    void submit(StreamJobs& job, Ledger::Lock& lock);
    /// Returns the job's failure, or null.
    std::exception_ptr run_on_caller(StreamJobs& job, Ledger::Lock& lock);

    // Under the ledger's lock.
    [[nodiscard]] bool is_idle() const noexcept { return waiting_.empty() && flying_.empty(); }
    [[nodiscard]] bool is_active() const noexcept;
    /// The number of the oldest job that is not finished on the device, and of the oldest whose future is not ready.
    [[nodiscard]] std::uint64_t oldest_unfinished() const noexcept;
    [[nodiscard]] std::uint64_t oldest() const noexcept;
    /// Moves the asynchronous jobs that have not begun to `discarded`, and books them as failed.
    void discard(StreamJobs& discarded);
    bool closed = false;

    // For the thread of of_this_thread(), and for jobs.
    /// Runs a job at once and to its end, ahead of those that wait.
    std::exception_ptr run_nested(StreamJob& job);
    [[nodiscard]] IStream& native() noexcept { return *native_; }

private:
    class Turn;

    Stream(IDevice& device, Ledger& ledger, int priority, std::unique_ptr<IStream> native);
    void admit(StreamJobs& job);
    void note_startable() noexcept;
    Time step() noexcept override;
    bool launch_next();
    bool retire_oldest();
    Time rest();
    void set_spinning(bool wanted) noexcept;
    bool enqueue(StreamJob& job);
    void finish(StreamJobs& list, StreamJobs::iterator job);

    IDevice& device_;
    Ledger& ledger_;
    const int priority_;
    const Duration spin_time_;
    std::unique_ptr<IStream> native_;
    int lane_;

    // Changed under the ledger's lock. Only the stream's own thread changes flying_.
    StreamJobs waiting_;
    StreamJobs flying_;
    std::atomic<bool> startable_{false};

    // The stream's own thread's.
    std::size_t launches_ = 0;
    Time last_progress_{};
    bool spinning_ = false;
    std::unique_ptr<rt::Loop> loop_;
};

}  // namespace executor::gpu
