#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <executor/runtime/detail/config.hpp>

#include "src/core/clock.hpp"
#include "src/core/hot_path.hpp"
#include "src/core/runnable.hpp"
#include "src/monitor/counter.hpp"
#include "src/rt/sleeper.hpp"
#include "src/runtime/schedule/allow_list.hpp"

namespace executor::runtime {

/// What one thread does, or would do in real time: its activities, each stepped once an iteration, in order.
class Worker final : public IRunnable {
public:
    Worker(const detail::WorkerConfig& planned, const Clock& clock) noexcept : config{planned}, clock_{clock} {}

    /// `task` is its name, if it is one. Threads: set-up.
    void add(IRunnable& activity, std::string_view task = {}) {
        activities_.push_back(&activity);
        names_.push_back(task);
    }

    /// In virtual time, an activity calls this to occupy the thread. It is stepped first when the time comes.
    void hold_until(Time time) noexcept { held_until_ = time; }

    Time step() noexcept override {
        const Worker* const outer = std::exchange(stepping, this);  // of an understudy
        const Time due = step_activities();
        stepping = outer;
        return due;
    }

    /// Null unless the calling thread is in a step. Threads: any, also in a signal handler.
    [[nodiscard]] static const Worker* of_this_thread() noexcept { return stepping; }

    void warm_up() const noexcept override {
        // Only the next few, so that it takes less time than the shortest wait.
        const std::size_t end = std::min(next_ + 4, activities_.size());
        for (std::size_t i = next_ + 1; i < end; ++i) activities_[i]->warm_up();
        prefetch_hot_code();
    }

    void warm_up_all() const noexcept {
        for (const IRunnable* activity : activities_) activity->warm_up();
        prefetch_hot_code();
    }

    void enter() noexcept override {
        for (IRunnable* activity : activities_) activity->enter();
        if (is_confined) confine_this_thread(config.name);
        faults_at_start_ = faults_so_far();
    }
    void leave() noexcept override {
        page_faults_.store(faults_so_far() - faults_at_start_, std::memory_order_relaxed);
        for (IRunnable* activity : activities_) activity->leave();
    }

    /// These: any thread.
    [[nodiscard]] const monitor::Counter& iterations() const noexcept { return iterations_; }
    /// The task that it is in, which may be none. Nothing between two iterations.
    [[nodiscard]] std::optional<std::string_view> activity() const noexcept {
        const std::size_t current = current_.load(std::memory_order_relaxed);
        return current == idle ? std::nullopt : std::optional{names_[current]};
    }
    /// Nothing unless it had a thread of its own, which has ended.
    [[nodiscard]] std::optional<std::uint64_t> page_faults() const noexcept {
        const std::uint64_t faults = page_faults_.load(std::memory_order_relaxed);
        return faults == uncounted ? std::nullopt : std::optional{faults};
    }
    [[nodiscard]] bool is_pooled() const noexcept { return config.kind == detail::WorkerConfig::Kind::pooled; }

    const detail::WorkerConfig config;
    bool is_confined = false;             ///< to the system calls of the allow-list
    int descriptor = -1;                  ///< also step when this is readable
    rt::ISemaphore* semaphore = nullptr;  ///< or when this is posted
    WakerRelay waker;
    Duration unprompted_work{};  ///< so far, in spinning and in tasks that its own frames did not cause
    unsigned spinners = 0;       ///< that are keeping it warm now

private:
    static constexpr std::size_t idle = SIZE_MAX;
    static constexpr std::uint64_t uncounted = UINT64_MAX;

    [[gnu::tls_model("initial-exec")]] static inline thread_local const Worker* stepping = nullptr;

    Time step_activities() noexcept {
        Time due = never;
        if (held_until_ == never) {
            next_ = 0;
        } else {
            if (clock_.now() < held_until_) return held_until_;
            due = std::exchange(held_until_, never);  // the activities before this one are owed a step
        }
        for (; next_ < activities_.size(); ++next_) {
            current_.store(next_, std::memory_order_relaxed);
            due = std::min(due, activities_[next_]->step());
            if (held_until_ != never) break;
        }
        current_.store(idle, std::memory_order_relaxed);
        if (held_until_ != never) return held_until_;
        iterations_.add();
        return clock_.to_monotonic(due);  // which its host sleeps by
    }

    static std::uint64_t faults_so_far() noexcept {
        rusage usage{};
        ::getrusage(RUSAGE_THREAD, &usage);
        return static_cast<std::uint64_t>(usage.ru_minflt + usage.ru_majflt);
    }

    const Clock& clock_;
    std::vector<IRunnable*> activities_;
    std::size_t next_ = 0;
    Time held_until_ = never;
    std::atomic<std::size_t> current_{idle};
    monitor::Counter iterations_;
    std::vector<std::string_view> names_;
    std::uint64_t faults_at_start_ = 0;
    std::atomic<std::uint64_t> page_faults_{uncounted};
};

}  // namespace executor::runtime
