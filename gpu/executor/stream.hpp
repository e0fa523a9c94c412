#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <future>
#include <limits>
#include <list>
#include <memory>
#include <vector>

#include "gpu/device.hpp"
#include "gpu/executor/ledger.hpp"
#include "src/rt/loop.hpp"

namespace executor::gpu {

/// A kernel, which has a future, or a copy, which has none.
struct StreamRequest {
    detail::Work& work;
    const GpuTaskConfig& config;
    std::future<void>* future;

    /// For a request that does not go to the stream's thread.
    void answer(const std::exception_ptr& failure) const;
};

/// A request, from its submission until its future is ready. It is used again, and its next promise is made beforehand,
/// so that a submission seldom allocates.
struct StreamJob {
    bool is_kernel = false;
    bool launched = false;
    bool finished = false;
    unsigned weight = 0;  ///< how many jobs its time stands for; 0: it is not timed
    std::uint64_t number = 0;
    std::promise<void> promise{};
    std::future<void> future = promise.get_future();
    detail::Work work{};
    GpuTaskConfig config{};
    Slot slot{};
    std::exception_ptr failure{};
};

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

    [[nodiscard]] bool is_held_by_this_thread() const noexcept;
    /// Whether the request is part of the job that this thread is running here, rather than one to queue.
    [[nodiscard]] bool nests(const StreamRequest& request) noexcept;

    // These take the ledger's lock, held, and release it.
    void submit(const StreamRequest& request, Ledger::Lock& lock);
    /// Returns the job's failure, or null.
    std::exception_ptr run_on_caller(const StreamRequest& request, Ledger::Lock& lock);

    // Under the ledger's lock.
    [[nodiscard]] bool is_idle() const noexcept { return waiting_.empty() && enqueued_.empty(); }
    [[nodiscard]] bool is_active() const noexcept;
    /// The number of the oldest job that is not finished on the device, and of the oldest whose future is not ready.
    [[nodiscard]] std::uint64_t oldest_unfinished() const noexcept;
    [[nodiscard]] std::uint64_t oldest() const noexcept;
    /// Moves the asynchronous jobs that have not begun to `discarded`, and fails them.
    void discard(StreamJobs& discarded, const std::exception_ptr& reason);
    bool closed = false;

    // For the thread of of_this_thread(), and for jobs.
    /// Runs a job at once and to its end, ahead of those that wait.
    std::exception_ptr run_nested(const StreamRequest& request);
    [[nodiscard]] IStream& native() noexcept { return *native_; }

private:
    class Turn;

    /// A callable or a copy may block the stream's thread. This one then makes the futures of earlier jobs ready.
    struct Retirer final : IRunnable {
        explicit Retirer(Stream& owner) noexcept : stream{owner} {}
        Time step() noexcept override { return stream.retire_while_blocked(); }
        Stream& stream;
        std::atomic<bool> watching{false};
        std::unique_ptr<rt::Loop> loop;  // from the first time that it is needed
    };

    Stream(IDevice& device, Ledger& ledger, int priority, std::unique_ptr<IStream> native);
    StreamJobs::iterator admit(const StreamRequest& request);
    void note_startable() noexcept;
    void make_ready_futures();
    Time step() noexcept override;
    bool launch_next();
    bool retire_oldest();
    Time rest();
    void set_spinning(bool wanted) noexcept;
    bool enqueue(StreamJob& job);
    void finish(StreamJobs& list, StreamJobs::iterator job);
    void deliver(StreamJob& job, Ledger::Lock& lock);
    void wake_retirer();
    Time retire_while_blocked();

    IDevice& device_;
    Ledger& ledger_;
    const int priority_;
    const Duration spin_time_;
    std::unique_ptr<IStream> native_;
    std::unique_ptr<rt::Loop> loop_;
    // Of the thread whose turn it is.
    alignas(cache_line) int selected_;
    bool copies_nest_ = false;
    std::vector<std::future<void>> ready_;

    // Changed under the ledger's lock. Only the stream's own thread changes enqueued_.
    alignas(cache_line) StreamJobs waiting_;
    StreamJobs spare_{1};
    // What that thread polls.
    alignas(cache_line) StreamJobs enqueued_;
    std::atomic<bool> startable_{false};

    // The stream's own thread's.
    alignas(cache_line) std::size_t launches_ = 0;
    Time last_progress_{};
    Time yielded_{};
    bool spinning_ = false;
    std::mutex retiring_;  // against the retirer
    std::atomic<bool> launching_{false};
    Retirer retirer_{*this};
};

}  // namespace executor::gpu
