#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>

#include <executor/core/detail/job.hpp>

#include "src/core/clock.hpp"
#include "src/core/priority.hpp"
#include "src/core/slab.hpp"

namespace executor::pool {

using executor::detail::Job;

/// The pool's waiting jobs, under one bound: a ring for each priority, and with work stealing one for each worker.
/// Threads: any, unless noted. Only the constructor allocates; the rest is realtime-safe and lock-free.
class JobQueue {
public:
    using Ticket = std::uint32_t;

    JobQueue(std::size_t capacity, std::size_t workers, bool work_stealing)
        : slots_{capacity, std::clamp<std::size_t>(workers, 1, 8)} {
        for (int priority = 0; priority <= highest_priority; ++priority) rings_.emplace_back(capacity);
        for (std::size_t worker = 0; work_stealing && worker < workers; ++worker) rings_.emplace_back(own_capacity);
    }

    /// Room for one job, for push() or cancel().
    [[nodiscard]] std::optional<Ticket> reserve() noexcept { return slots_.take(); }
    void cancel(Ticket ticket) noexcept { slots_.give_back(ticket); }
    /// How often reserve() has succeeded.
    [[nodiscard]] std::uint64_t reserved() const noexcept { return slots_.taken(); }

    /// Only the thread of `worker` may name it. The job then waits in that worker's own ring, if it can.
    void push(Ticket ticket, Job& job, int priority, Time expiry, std::optional<std::size_t> worker) noexcept {
        slots_[ticket].expiry.store(expiry, std::memory_order_relaxed);
        slots_[ticket].job = std::move(job);
        const std::size_t own = shared_rings + worker.value_or(rings_.size());
        const bool stays = priority == normal_priority && own < rings_.size() && rings_[own].size() < own_capacity;
        rings_[stays ? own : static_cast<std::size_t>(priority)].push(ticket);
    }

    struct Taken {
        Job job;
        Time expiry = never;
        bool stolen = false;
    };

    /// The most urgent job for a worker. `turn` counts that worker's jobs. Threads: the worker's.
    [[nodiscard]] bool pop(std::size_t worker, std::uint64_t turn, Taken& taken) noexcept {
        const std::size_t workers = rings_.size() - shared_rings;
        const auto from = [&](std::size_t ring) { return claim(rings_[ring].pop(), taken, worker); };
        const auto from_own = [&] { return workers > 0 && from(shared_rings + worker); };
        const auto from_other = [&](std::size_t other) {
            return taken.stolen = from(shared_rings + (worker + 1 + other % (workers - 1)) % workers);
        };
        taken.stolen = false;
        if (from(3) || from(2)) return true;
        // Now and then a worker looks elsewhere first, so that no normal job starves.
        if (turn % 16 == 0 && workers > 1 && from_other(turn / 16)) return true;
        if ((turn % 8 != 4 && from_own()) || from(normal_priority) || from_own()) return true;
        for (std::size_t other = 0; other + 1 < workers; ++other) {
            if (from_other(other)) return true;
        }
        return from(0);
    }

    /// A job that expires by `time`. If there is none, `next` is lowered to the earliest expiry.
    [[nodiscard]] bool pop_expired(Time time, Time& next, Taken& taken) noexcept {
        const auto expired = [&](Ticket ticket) {
            const Time expiry = slots_[ticket].expiry.load(std::memory_order_relaxed);
            if (expiry > time) next = std::min(next, expiry);
            return expiry <= time;
        };
        return std::ranges::any_of(rings_, [&](IndexRing& ring) { return claim(ring.pop_if(expired), taken); });
    }

    [[nodiscard]] bool empty() const noexcept { return std::ranges::all_of(rings_, &IndexRing::empty); }

    [[nodiscard]] std::size_t size() const noexcept {
        std::size_t total = 0;
        for (const IndexRing& ring : rings_) total += ring.size();
        return total;
    }

private:
    static constexpr std::size_t shared_rings = highest_priority + 1;
    static constexpr std::size_t own_capacity = 256;

    struct alignas(2 * cache_line) Slot {
        std::atomic<Time> expiry{never};
        Job job;
    };

    bool claim(std::optional<Ticket> ticket, Taken& taken, std::size_t worker = 0) noexcept {
        if (!ticket) return false;
        prefetch_for_write(&slots_[*ticket]);
        taken.expiry = slots_[*ticket].expiry.load(std::memory_order_relaxed);
        taken.job = std::move(slots_[*ticket].job);
        slots_.give_back(*ticket, worker);
        return true;
    }

    Slab<Slot> slots_;
    std::deque<IndexRing> rings_;
};

}  // namespace executor::pool
