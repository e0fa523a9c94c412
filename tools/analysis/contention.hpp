#pragma once

#include <map>
#include <span>
#include <vector>

#include "tools/analysis/frame_load.hpp"

namespace executor::analysis {

/// The flows of a bus, and what stands in the way of any of them. Threads: one at a time. Realtime: unsafe.
class Contention {
public:
    Contention(std::span<Flow> flows, const Wire& bus);

    /// The frames of other nodes that beat this key.
    [[nodiscard]] const Piles& others_above(std::uint32_t key) const;
    /// The longest frame of another node that can have begun before one with this key.
    [[nodiscard]] Duration blocking_of(std::uint32_t key) const;
    [[nodiscard]] Demand errors_for(const Flow& own) const;
    /// The most time that is lost in a window, if the queue below the channel runs dry so many times though frames wait
    /// for room in it.
    [[nodiscard]] Duration lost_in_refills(std::int64_t refills, Duration window, std::uint32_t key) const;
    /// The same as a share, for so many frames in a second.
    [[nodiscard]] double share_of_refills(double per_second, std::uint32_t key) const;
    /// The same for one refill that takes so long.
    [[nodiscard]] Duration gap_of(Duration refill, std::uint32_t key) const;
    [[nodiscard]] bool has_offset(const Flow& flow) const { return uses_offsets_ && flow.offset; }

    const Wire& wire;
    Duration bit;
    std::vector<Flow*> ours;  ///< these two: by falling priority
    std::vector<Flow*> others;
    std::size_t timed = 0;  ///< how many have an offset
    bool has_one_channel = true;

private:
    std::vector<Duration> longest_from_;  // among `others`
    Duration longest_unrated_{};          // it can be on the wire at any time
    Duration shortest_of_ours_ = unbounded;
    Duration error_cost_{};  // with the frame that is sent again
    bool uses_offsets_ = false;
    mutable std::map<std::ptrdiff_t, Piles> others_above_;
};

}  // namespace executor::analysis
