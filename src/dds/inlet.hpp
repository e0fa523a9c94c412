#pragma once

#include <executor/dds/detail/config.hpp>

#include "src/topic/importer.hpp"

namespace executor::dds {

/// A subscribed topic's own end. It lends slots to be filled on an ordinary thread, and commits those that come back.
/// Threads: the topic's own, unless noted. Realtime: safe.
class Inlet final : public ipc::Importer {
public:
    /// Threads: set-up. Realtime: unsafe.
    Inlet(const ipc::detail::ImportConfig& config, ipc::Topic& topic, const Clock& clock, IWaker& waker)
        : Importer{config, topic, clock}, waker_{waker} {}

    Time step() noexcept override;

    /// These: one filling thread at a time. A slot, which stays the same until it is delivered, or null.
    [[nodiscard]] ipc::Slot* borrow() const noexcept { return empty_.front() != nullptr ? *empty_.front() : nullptr; }
    /// Of the borrowed slot. `taken` is when its data was new.
    void deliver(Time taken, bool is_valid) noexcept;
    [[nodiscard]] std::size_t uncommitted() const noexcept { return filled_.size(); }
    void count_lost(std::uint64_t count) noexcept { miss(counters_.lost, count); }
    void count_refused() noexcept { miss(counters_.refused, 1); }
    void miss(monitor::Counter& reason, std::uint64_t count) noexcept {
        reason.add(count);
        missed_.add(count);
    }

private:
    struct Filled {
        ipc::Slot* slot;
        Time taken;
        bool is_valid;
    };

    IWaker& waker_;
    SpscRing<ipc::Slot*> empty_{detail::lent_slots};
    SpscRing<Filled> filled_{detail::lent_slots};
    std::size_t lent_ = 0;
    monitor::Counter missed_;
    std::uint64_t missed_in_chains_ = 0;
};

}  // namespace executor::dds
