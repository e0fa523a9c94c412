#pragma once

#include <memory>
#include <span>
#include <vector>

#include "tools/hil/program.hpp"

namespace executor::hil {

/// A frame on a bus, at a time of the scenario.
struct BusFrame {
    std::size_t channel = 0;
    can::Frame frame{};
    bool is_from_rig = false;

    [[nodiscard]] bool is_from_system() const noexcept { return !is_from_rig && !frame.error; }
    [[nodiscard]] Duration time() const noexcept { return frame.time.time_since_epoch(); }
};

/// The buses and the clock of one run. Threads: one.
class IRig {
public:
    virtual ~IRig() = default;

    /// Takes `ours` to be sent at their times, and lets time pass: to `until`, or with `stops_at_frame` to the first
    /// frame of another node. Adds every frame to `seen`, perhaps ahead of its time. Returns the time.
    virtual Result<Duration> advance(std::span<const BusFrame> ours, Duration until, bool stops_at_frame,
                                     std::vector<BusFrame>& seen) = 0;
    /// The most that the rig itself has sent a frame late.
    [[nodiscard]] virtual Duration lateness() const noexcept { return {}; }
    /// Time begins now.
    virtual void start() {}
};

[[nodiscard]] std::unique_ptr<IRig> make_virtual_rig(const model::System& system, Program& program);

/// `interfaces` has one for each channel. A second of the scenario takes `time_scale` real ones.
[[nodiscard]] Result<std::unique_ptr<IRig>> open_socket_rig(const std::vector<std::string>& interfaces,
                                                            double time_scale);

}  // namespace executor::hil
