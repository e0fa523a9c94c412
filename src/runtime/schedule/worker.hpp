#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <executor/rt/detail/config.hpp>

#include "src/core/clock.hpp"
#include "src/core/hot_path.hpp"
#include "src/core/runnable.hpp"
#include "src/monitor/counter.hpp"
#include "src/rt/allow_list.hpp"
#include "src/rt/sleeper.hpp"

namespace executor::runtime {

/// What one thread does, or would do in real time: its activities, each stepped once a pass, in order.
class Worker final : public IRunnable {
public:
    Worker(rt::detail::ThreadConfig thread_config, const Clock& clock) noexcept
        : thread{thread_config}, clock_{clock} {}

    /// `task` is its name, if it is one. Threads: set-up.
    void add(IRunnable& activity, std::string_view task = {}) {
        activities_.push_back(&activity);
        names_.push_back(task);
    }

    /// In virtual time, an activity calls this to occupy the thread. It is stepped first when the time comes.
    void hold_until(Time time) noexcept { held_until_ = time; }

    Time step() noexcept override {
        Time due = never;
        if (held_until_ == never) {
            next_ = 0;
        } else {
            if (clock_.now() < held_until_) return held_until_;
            due = std::exchange(held_until_, never);  // the activities before this one are owed a pass
        }
        for (; next_ < activities_.size(); ++next_) {
            current_.store(next_, std::memory_order_relaxed);
            due = std::min(due, activities_[next_]->step());
            if (held_until_ != never) return held_until_;
        }
        current_.store(idle, std::memory_order_relaxed);
        iterations_.add();
        return clock_.to_monotonic(due);  // which its host sleeps by
    }

    void warm_up() const noexcept override {
        // Only the next few, so that it takes less time than the shortest wait.
        const std::size_t end = std::min(next_ + 4, activities_.size());
        for (std::size_t i = next_ + 1; i < end; ++i) activities_[i]->warm_up();
        prefetch_hot_code();
    }

    void enter() noexcept override {
        if (is_confined) rt::confine_this_thread(thread.name);
        faults_at_start_ = faults_so_far();
    }
    void leave() noexcept override { page_faults_.add(faults_so_far() - faults_at_start_); }

    /// These three: any thread.
    [[nodiscard]] const monitor::Counter& iterations() const noexcept { return iterations_; }
    /// The task that it is in, which may be none. Nothing between two passes.
    [[nodiscard]] std::optional<std::string_view> activity() const noexcept {
        const std::size_t current = current_.load(std::memory_order_relaxed);
        return current == idle ? std::nullopt : std::optional{names_[current]};
    }
    /// Once its thread has ended.
    [[nodiscard]] std::uint64_t page_faults() const noexcept { return page_faults_.value(); }

    rt::detail::ThreadConfig thread;
    bool is_confined = false;             ///< to the system calls of the allow-list
    bool pooled = false;                  ///< it has no thread of its own
    int descriptor = -1;                  ///< also step when this is readable
    rt::ISemaphore* semaphore = nullptr;  ///< or when this is posted
    WakerRelay waker;

private:
    static constexpr std::size_t idle = SIZE_MAX;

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
    monitor::Counter page_faults_;
};

}  // namespace executor::runtime
