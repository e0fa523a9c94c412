#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <executor/rt/detail/config.hpp>

#include "src/core/clock.hpp"
#include "src/core/hot_path.hpp"
#include "src/core/runnable.hpp"
#include "src/rt/sleeper.hpp"

namespace executor::runtime {

/// What one thread does, or would do in real time: its activities, each stepped once a pass, in order.
class Worker final : public IRunnable {
public:
    Worker(rt::detail::ThreadConfig thread_config, const Clock& clock) noexcept
        : thread{thread_config}, clock_{clock} {}

    /// Threads: set-up.
    void add(IRunnable& activity) { activities_.push_back(&activity); }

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
            due = std::min(due, activities_[next_]->step());
            if (held_until_ != never) return held_until_;
        }
        return clock_.to_monotonic(due);  // which its host sleeps by
    }

    void warm_up() const noexcept override {
        // Only the next few, so that it takes less time than the shortest wait.
        const std::size_t end = std::min(next_ + 4, activities_.size());
        for (std::size_t i = next_ + 1; i < end; ++i) activities_[i]->warm_up();
        prefetch_hot_code();
    }

    rt::detail::ThreadConfig thread;
    bool pooled = false;                  ///< it has no thread of its own
    int descriptor = -1;                  ///< also step when this is readable
    rt::ISemaphore* semaphore = nullptr;  ///< or when this is posted
    WakerRelay waker;

private:
    const Clock& clock_;
    std::vector<IRunnable*> activities_;
    std::size_t next_ = 0;
    Time held_until_ = never;
};

}  // namespace executor::runtime
