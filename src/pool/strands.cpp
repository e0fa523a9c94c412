#include "src/pool/strands.hpp"

#include <algorithm>

namespace executor::pool {

Time Strands::step() noexcept {
    const Time now = monotonic_now();
    Time next = never;
    for (Strand& strand : strands_) next = std::min(next, strand.fire_if_due(now));
    return next;
}

void Strands::Strand::wake() noexcept {
    if (requests_.fetch_add(1, std::memory_order_acq_rel) == 0) post();
}

Time Strands::Strand::fire_if_due(Time now) noexcept {
    if (refused_.load(std::memory_order_acquire)) {
        Time retry = due_.load(std::memory_order_relaxed);
        if (now < retry) return retry;
        refused_.store(false, std::memory_order_relaxed);
        post();
        return never;
    }
    Time due = due_.load(std::memory_order_relaxed);
    if (now < due) return due;
    if (due_.compare_exchange_strong(due, never, std::memory_order_relaxed)) wake();
    return never;  // whoever changed the time wakes the timer
}

void Strands::Strand::post() noexcept {
    Job job = executor::detail::plain_job([this] { run(); });
    if (owner_.pool_.try_post(job, normal_priority, ThreadPool::Affinity::back_of_queue) !=
        ExecutorErrorCode::QueueFull)
        return;
    due_.store(monotonic_now() + std::chrono::milliseconds{1}, std::memory_order_relaxed);
    refused_.store(true, std::memory_order_release);
    owner_.timer_.wake();
}

void Strands::Strand::run() noexcept {
    const unsigned answered = requests_.load(std::memory_order_acquire);
    const Time due = runnable_.step();
    // Going to the back of the queue, rather than stepping again, gives other jobs their turn.
    if (due <= monotonic_now()) return post();
    if (due_.exchange(due, std::memory_order_relaxed) > due) owner_.timer_.wake();
    if (requests_.fetch_sub(answered, std::memory_order_acq_rel) != answered) post();
}

}  // namespace executor::pool
