#pragma once

#include <cstdint>
#include <span>

#include "can/codec/frame_time.hpp"
#include "tools/analysis/workload.hpp"

/// Response times on a CAN bus, by the revised analysis of Davis, Burns, Bril and Lukkien (2007), with one node whose
/// controller takes its frames first in, first out. Threads: any. Realtime: unsafe.
namespace executor::analysis {

struct Wire {
    std::uint64_t bitrate = 0;
    std::uint64_t data_bitrate = 0;  ///< 0: the same
    unsigned tx_depth = 1;           ///< how many of this node's frames can be past its priority queue
};

using can::FrameShape;

/// With the most stuff bits, and the space before the next frame.
[[nodiscard]] Duration frame_time(const FrameShape& frame, const Wire& wire);

/// A message, or the frames of a route, which keep their order.
struct Flow {
    std::uint32_t first_key = 0;  ///< of its highest priority
    std::uint32_t last_key = 0;
    Duration time{};
    bool is_ours = false;
    Arrivals arrivals{};  ///< if they are not known, it only blocks
    Duration response{};  ///< from being queued to the last bit
};

/// Sets each flow's response.
void analyse_bus(std::span<Flow> flows, const Wire& wire);

}  // namespace executor::analysis
