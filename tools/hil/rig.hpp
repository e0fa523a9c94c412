#pragma once

#include <memory>
#include <span>
#include <vector>

#include "can/codec/decoder.hpp"
#include "tools/hil/program.hpp"
#include "tools/hil/scenario.hpp"

namespace executor::hil {

/// A frame on a bus, at a time of the scenario.
struct BusFrame {
    std::size_t channel = 0;
    can::Frame frame{};
    bool is_from_rig = false;
    bool is_joined = false;  ///< from the frames of a J1939 transfer

    [[nodiscard]] bool is_from_system() const noexcept { return !is_from_rig && !frame.error; }
    [[nodiscard]] Duration time() const noexcept { return frame.time.time_since_epoch(); }
};

/// Nothing unless the frame has that signal.
[[nodiscard]] inline std::optional<std::uint64_t> raw_in(const SignalRef& signal, const BusFrame& seen) noexcept {
    if (!signal.of.matches(seen.channel, seen.frame) ||
        !can::dbc::is_present(*signal.of.message, *signal.signal, seen.frame))
        return std::nullopt;
    return can::detail::read_raw(seen.frame.data.data(), signal.signal->layout);
}

enum class Way : std::uint8_t { virtual_time, real_buses, recording };

/// The buses and the clock of one run. Threads: one.
class IRig {
public:
    virtual ~IRig() = default;

    /// Takes `ours` to be sent at their times, and lets time pass: to `until`, or with `stops_at_frame` to the first
    /// frame of another node. Adds every frame to `seen`, perhaps ahead of its time. Returns the time.
    virtual Result<Duration> advance(std::span<const BusFrame> ours, Duration until, bool stops_at_frame,
                                     std::vector<BusFrame>& seen) = 0;
    /// Beyond which no time passes, once that is known.
    [[nodiscard]] virtual Duration end() const noexcept { return to_the_end; }
    /// What the reader of a verdict should know about the rig itself.
    [[nodiscard]] virtual std::vector<std::string> notes() const { return {}; }
    /// Time begins now.
    virtual void start() {}
};

[[nodiscard]] std::unique_ptr<IRig> make_virtual_rig(const model::System& system, Program& program);

/// `interfaces` has one for each channel. A second of the scenario takes `time_scale` real ones.
[[nodiscard]] Result<std::unique_ptr<IRig>> open_socket_rig(const std::vector<std::string>& interfaces,
                                                            double time_scale);

/// Time counts from the log's first frame, or from the start that a flight recording states.
[[nodiscard]] Result<std::unique_ptr<IRig>> open_log_rig(const std::filesystem::path& log, const model::System& system,
                                                         const std::vector<std::string>& interfaces);

}  // namespace executor::hil
