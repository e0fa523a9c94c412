#pragma once

#include <optional>
#include <vector>

#include "tools/analysis/contention.hpp"

namespace executor::analysis {

/// Bounds a frame of ours by all of ours that were queued before it, whatever their priority. It starts from an instant
/// when none of them waited, so no frame has to be taken as bunched, and it knows the offsets. It is the tighter bound
/// where the queue is mostly empty. Threads: one at a time. Realtime: unsafe.
class QueueOrder {
public:
    explicit QueueOrder(const Contention& bus);

    /// For a flow with an offset, it counts from the latest time at which the frame can be queued.
    /// It gives up, with a looser bound, once it has reached `limit`.
    [[nodiscard]] Duration response_of(const Flow& own, Duration limit) const;

private:
    /// How many frames of a flow come first.
    struct Count {
        std::int64_t frames = 0;
        Duration next = unbounded;  ///< the start is this far back when there is one more
    };
    struct Case {
        const Flow& own;
        std::vector<std::optional<Phase>> phases{};  ///< of our flows, after `own` or the first that has fallen due
        Duration queued{};                           ///< from the start
        std::size_t counts = 0;                      ///< the effort so far
    };

    [[nodiscard]] Duration lost_in_refills(std::int64_t frames, Duration window, std::uint32_t key) const;
    [[nodiscard]] Count count(const Case& of, std::size_t index, Duration begins) const;
    /// When the frame begins. Also moves the case on to the next that can be worse.
    [[nodiscard]] Duration begin_of(Case& of) const;

    const Contention& bus_;
    bool can_run_dry_;
    Duration busy_ = unbounded;  // the longest time for which some frame of ours waits
};

}  // namespace executor::analysis
