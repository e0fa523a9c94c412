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
    if (const Time retry = retry_.load(std::memory_order_acquire); retry != never) {
        if (now < retry) return retry;
        retry_.store(never, std::memory_order_relaxed);
        post();
    }
    // A run wakes the timer only when it makes this time earlier.
    Time due = due_.load(std::memory_order_relaxed);
    while (due <= now && !due_.compare_exchange_weak(due, never, std::memory_order_relaxed)) {
    }
    if (due > now) return due;
    wake();
    return never;
}

void Strands::Strand::post() noexcept {
    Job job = executor::detail::plain_job([this] { run(); });
    if (owner_.pool_.try_post(job, normal_priority, ThreadPool::Affinity::back_of_queue) !=
        ExecutorErrorCode::QueueFull)
        return;
    retry_.store(monotonic_now() + std::chrono::milliseconds{1}, std::memory_order_release);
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
