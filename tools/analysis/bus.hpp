#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "can/codec/frame_time.hpp"
#include "tools/analysis/workload.hpp"

/// Response times on a CAN bus, by the revised analysis of Davis, Burns, Bril and Lukkien (2007), with one node whose
/// controller takes its frames first in, first out. Threads: any. Realtime: unsafe.
namespace executor::analysis {

/// The kernel's and the controller's, below a channel's own queue, which is by priority.
struct Queue {
    unsigned depth = 1;         ///< the most frames that can be in it
    unsigned room = 1;          ///< so many go in with no waiting
    Duration refill{};          ///< from a frame's last bit until one that has waited is handed over
    bool is_confirmed = false;  ///< a frame's place stays taken for that long, even if none has waited
    Duration prompt_refill{};   ///< the same time, if the channel's thread has its core and nothing else to do
    std::optional<std::vector<Jobs>> holdups{};  ///< all that can keep that thread from it, if that is known

    friend bool operator==(const Queue&, const Queue&) = default;
};

struct Wire {
    std::uint64_t bitrate = 0;
    std::uint64_t data_bitrate = 0;  ///< 0: the same
    Queue queue{};
    Arrivals errors{};  ///< none if they are not known
};

using can::FrameShape;

/// With the most stuff bits, and the space before the next frame.
[[nodiscard]] Duration frame_time(const FrameShape& frame, const Wire& wire);

/// A frame takes no less than this, for its `frame_time`.
[[nodiscard]] constexpr Duration without_stuffing(Duration frame) { return frame * 3 / 4; }

/// From an error until the bus is free again.
inline constexpr std::uint64_t error_bits = 31;

/// A message, or the frames of a route, which keep their order.
struct Flow {
    std::uint32_t first_key = 0;  ///< of its highest priority
    std::uint32_t last_key = 0;
    Duration time{};
    bool is_ours = false;
    Arrivals arrivals{};                   ///< if they are not known, it only blocks
    std::size_t channel = 0;               ///< of ours
    std::optional<Duration> offset{};      ///< of a cyclic one of ours, from the start of its channel
    Duration least_time = time;            ///< of a route, with its shortest frame
    Duration response{};                   ///< from being queued to the last bit
    Duration without_holdups = unbounded;  ///< with the queue's holdups added, this too bounds the response
    bool is_queued = false;                ///< a message has only its latest frame waiting in the channel
    bool can_wait_for_room = false;        ///< in the channel's queue
    bool can_pause = false;                ///< from board to board: its arrivals are the most, and nothing promises any

    [[nodiscard]] Duration wait() const noexcept {
        return response >= unbounded ? unbounded : std::max(response, time) - time;
    }
};

/// Raises each flow's response by one round, since a frame that has waited comes closer to its next. With `gives_up`,
/// one that still grows has no bound. Returns whether any has grown.
bool analyse_bus(std::span<Flow> flows, const Wire& wire, bool gives_up);

}  // namespace executor::analysis
