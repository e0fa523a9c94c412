#include "src/rt/sleeper.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <array>
#include <cerrno>

#include "src/core/hot_path.hpp"
#include "src/rt/futex.hpp"

namespace executor::rt {

Result<void> Sleeper::watch(int fd) {
    event_ = UniqueFd{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (event_) timer_ = UniqueFd{::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)};
    if (!timer_) return Error{"cannot create a thread's timer: " + errno_text(errno), "raise `ulimit -n`"};
    watched_ = fd;
    return {};
}

void Sleeper::sleep_until(Time deadline, bool watches_descriptor) noexcept {
    std::uint32_t expected = awake;
    if (state_.compare_exchange_strong(expected, asleep, std::memory_order_acq_rel)) {
        if (semaphore_ != nullptr) {
            semaphore_->wait_until(deadline);
        } else if (watched_ < 0) {
            futex_wait(state_, asleep, deadline);
        } else {
            poll_until(deadline, watches_descriptor ? watched_ : -1);
        }
    }
    // An exchange, so that a waker is either seen here or finds `awake` and leaves its mark for the next call.
    state_.exchange(awake, std::memory_order_acq_rel);
}

EXECUTOR_HOT void Sleeper::wake() noexcept {
    // Every waker makes the call, since an earlier one may have been preempted before its own.
    if ((state_.fetch_or(woken, std::memory_order_acq_rel) & asleep) == 0) return;
    if (semaphore_ != nullptr) {
        semaphore_->post();
    } else if (watched_ < 0) {
        futex_wake(state_, 1);
    } else {
        ::eventfd_write(event_.get(), 1);
    }
}

void Sleeper::poll_until(Time deadline, int descriptor) noexcept {
    // Every frame pushes its timeout back. Waking early once is cheaper than setting the timer for each frame.
    if (deadline < timer_due_) {
        const itimerspec setting{.it_interval = {}, .it_value = to_timespec(std::max(deadline, Time{Duration{1}}))};
        ::timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
        timer_due_ = deadline;
    }
    std::array<pollfd, 3> fds{{{event_.get(), POLLIN, 0}, {timer_.get(), POLLIN, 0}, {descriptor, POLLIN, 0}}};
    if (::poll(fds.data(), fds.size(), -1) <= 0) return;
    eventfd_t count = 0;
    if (fds[0].revents != 0) ::eventfd_read(event_.get(), &count);
    if (fds[1].revents != 0 && ::read(timer_.get(), &count, sizeof count) > 0) timer_due_ = never;
}

}  // namespace executor::rt
