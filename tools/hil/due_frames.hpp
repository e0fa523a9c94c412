#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tools/hil/rig.hpp"
#include "tools/hil/scenario.hpp"

namespace executor::hil {

/// What a scenario knows about why a bus may be silent. Threads: one.
struct Silences {
    std::vector<Duration> channels;      ///< until when each is off or flooded
    Duration routes{};                   ///< until when a route may have nothing to forward
    bool is_ecu = false;                 ///< so that only frames show that the system is there
    bool is_recording = false;           ///< so that the other nodes' frames are not certain either
    std::set<std::size_t> unrecorded{};  ///< the channels of which that has had no frame so far
    bool has_heard_system = false;
    model::ModeSet modes = 0;  ///< that the system has lately been in, if it tells
};

/// One lost frame is no silence, nor is what an ordinary kernel adds to a short cycle.
[[nodiscard]] inline Duration longest_silence(Duration cycle) {
    return std::max<Duration>(5 * cycle / 2, std::chrono::milliseconds{20});
}

/// Whether a value of that age is stale, since the system should have sent another.
[[nodiscard]] bool is_overdue(const model::System& system, const SignalRef& signal, Duration age);

/// The cyclic frames that a watch relies on. Without them it would pass on what it has not seen.
/// Threads: one.
class DueFrames {
public:
    struct Lapse {
        Duration time;
        std::string text;
    };

    /// `silences` must outlive them.
    [[nodiscard]] static std::vector<DueFrames> of(const Expectation& expectation, const model::System& system,
                                                   const Silences& silences, Duration now);

    void see(const BusFrame& seen);
    /// Call it for each moment before the frames of that moment are seen, and before `silences` changes.
    [[nodiscard]] std::optional<Lapse> check(Duration now);
    /// Only in a recording. Their lapse is no fault of the system.
    [[nodiscard]] bool is_of_other_node() const noexcept { return is_of_other_node_; }

private:
    DueFrames(std::optional<MessageRef> message, Duration cycle, bool is_routed, const Silences& silences, Duration now)
        : message_{std::move(message)}, cycle_{cycle}, is_routed_{is_routed}, silences_{&silences}, since_{now} {}

    [[nodiscard]] static std::optional<DueFrames> of(const MessageRef& message, const model::System& system,
                                                     const Silences& silences, Duration now);

    std::optional<MessageRef> message_;  // nothing: any of the system's
    Duration cycle_;
    bool is_routed_;
    bool is_of_other_node_ = false;
    const Silences* silences_;
    Duration since_;
    model::ModeSet modes_ = model::every_mode;  // in which they are due
};

}  // namespace executor::hil
