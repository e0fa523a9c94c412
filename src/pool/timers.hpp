#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "src/pool/thread_pool.hpp"

namespace executor::pool {

/// Posts delayed and periodic jobs to a pool, from a thread that it starts when the first one comes. It holds as many
/// as the pool's queue does. Threads: any. Realtime: unsafe.
class Timers final : private IRunnable {
public:
    explicit Timers(ThreadPool& pool) noexcept : pool_{pool} {}
    ~Timers() override;

    /// A job that finds the pool's queue full when it is due waits for room.
    [[nodiscard]] ThreadPool::Admission add_delayed(Job& job, Duration delay);
    /// The job first runs one period from now, and never beside itself.
    [[nodiscard]] ThreadPool::Admission add_periodic(Job& job, Duration period, std::string& id);
    /// No further run starts. Returns false for an unknown id.
    bool cancel(const std::string& id);
    /// Accepts no more, and abandons what is waiting.
    void close();
    /// Not from the timers' thread.
    void join();

    [[nodiscard]] std::uint64_t skipped_periods() const noexcept { return skipped_.value(); }

private:
    struct Periodic {
        Job job;
        std::string id;
        Duration period{};
        std::atomic<bool> posted{false};
        std::atomic<bool> cancelled{false};
    };
    class Release;

    ThreadPool::Admission admit();
    Time step() noexcept override;

    ThreadPool& pool_;
    std::mutex mutex_;  // users' callables are never destroyed under it
    std::multimap<Time, Job> delayed_;
    std::multimap<Time, std::shared_ptr<Periodic>> periodic_;
    bool closed_ = false;
    monitor::Counter skipped_;
    std::once_flag joined_;
    std::unique_ptr<rt::Loop> loop_;
};

}  // namespace executor::pool
