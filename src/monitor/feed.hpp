#pragma once

#include "src/core/spsc_ring.hpp"
#include "src/monitor/counter.hpp"

namespace executor::monitor {

/// Records from a realtime thread, for an ordinary one to read. What finds no room is counted.
template <class Record>
class Feed {
public:
    explicit Feed(std::size_t capacity) : ring_{capacity} {}

    /// Threads: one writer at a time. Realtime: safe, wait-free.
    void write(const Record& record) noexcept {
        if (!ring_.try_push(record)) lost_.add();
    }

    /// Calls `visit(const Record&)` for those written so far, oldest first. Threads: one reader at a time.
    template <class Visit>
    void read(const Visit& visit) {
        for (std::size_t count = ring_.size(); count > 0; --count) {
            visit(*ring_.front());
            ring_.pop();
        }
    }

    /// Threads: any. Realtime: safe.
    [[nodiscard]] bool empty() const noexcept { return ring_.size() == 0; }
    [[nodiscard]] std::uint64_t lost() const noexcept { return lost_.value(); }

private:
    SpscRing<Record> ring_;
    Counter lost_;
};

}  // namespace executor::monitor
