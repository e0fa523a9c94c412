#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/timing/tables.hpp"

namespace executor::test {

/// All that a system file leaves open about a run.
struct Phasing {
    std::vector<Duration> phases;  ///< when each source outside the system has an event, from the start
    std::vector<double> efforts;   ///< for each thread, task and bus: how much of its longest time it takes
    double noise = 0;              ///< the chance that something takes another time, once
    unsigned seed = 0;
    bool loses_devices = false;  ///< those of the stages that have a fallback
};

struct Seen {
    Duration longest{};
    Duration since{};  ///< when that began, from the start
    std::uint64_t lost = 0;
    std::optional<std::size_t> channel{};  ///< if it ended with a frame
    std::vector<Duration> queued{};  ///< when that came to the bus, from the start; then the same of our last before it
};

/// By the names of their bounds.
using Observations = std::map<std::string, Seen>;

/// Runs the runtime on a system's tables, on a Machine with the overheads of its target, for the first of each GPU's
/// backends. A task takes up to its budget, and writes every output unless it says `always_writes: false`.
class Player {
public:
    /// `system` must outlive this. Each of its buses needs a bit rate.
    explicit Player(const model::System& system);

    /// With every phase at zero, and everything at its slowest.
    [[nodiscard]] Phasing plain_phasing() const;
    /// Which of the phases belong to a channel's errors, and to the frames on its bus that this system does not read.
    [[nodiscard]] std::vector<std::size_t> bystanders_on(std::size_t channel) const;
    /// What begins within this time is not looked at, since the bounds are for after the start.
    static constexpr Duration warm_up = std::chrono::milliseconds{20};
    [[nodiscard]] Duration length() const noexcept { return length_; }

    [[nodiscard]] Observations play(const Phasing& phasing) const;

private:
    class Run;

    /// Another node's message or scan.
    struct Source {
        std::size_t channel = 0;
        std::vector<const can::dbc::Message*> messages;
    };

    const model::System& system_;
    plan::Plan plan_ = plan::make_plan(system_);
    Tables tables_;
    std::vector<Source> sources_;
    Duration length_{};
};

}  // namespace executor::test
