#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/analysis/bus.hpp"
#include "tools/plan/plan.hpp"

/// The worst-case timing of a system. Threads: any. Realtime: unsafe.
namespace executor::analysis {

struct Part {
    std::string what;
    Duration time{};
    bool is_waiting = false;
};

/// The bound of a message, a route, a task or a chain.
struct Bound : model::Named {
    enum class Kind : std::uint8_t { message, route, task, chain };

    Kind kind{};
    Duration deadline{};                     ///< zero: none
    std::optional<Duration> time{};          ///< with the slowest backend; nothing if it could not be analysed
    Error gap{};                             ///< why not
    Error guess{};                           ///< why `time` may be too low
    Error loss{};                            ///< how a route or a chain can lose samples all the same
    std::optional<Duration> on_fallbacks{};  ///< once every stage that has a fallback has lost its device
    bool states_deadline = false;            ///< it is no default
    bool is_pooled = false;
    std::string backend{};  ///< the slowest, if they differ
    std::map<std::string, Duration> by_backend{};
    std::vector<Part> parts{};
    bool is_ours = true;                        ///< not a message of another node
    model::ModeSet modes = model::every_mode;   ///< in which it runs or is sent
    std::map<std::string, Duration> by_mode{};  ///< once no work of another mode is left

    [[nodiscard]] bool is_too_long(std::optional<Duration> taken) const noexcept {
        return taken && (*taken >= unbounded || (deadline > Duration::zero() && *taken > deadline));
    }
    [[nodiscard]] bool is_missed() const noexcept { return is_too_long(time); }
    /// Of this system's. A task on the pool is not expected to keep the period.
    [[nodiscard]] bool has_deadline() const noexcept {
        return is_ours && deadline > Duration::zero() && (states_deadline || !is_pooled);
    }
    [[nodiscard]] bool is_unchecked() const noexcept {
        return has_deadline() && !is_missed() && (!time || !guess.message.empty());
    }
};

/// Of a bus, a core or a GPU, with the backend that loads it most.
struct Load {
    std::string name;
    std::vector<std::pair<std::string, double>> parts{};
    std::size_t unrated = 0;  ///< of a bus: the messages that may be on it, and have no rate
    model::Location location{};

    [[nodiscard]] double share() const noexcept;
};

struct Timing {
    std::vector<Bound> bounds{};  ///< in the same order for any system with the same names
    std::vector<Load> buses{};
    std::vector<Load> cores{};
    std::vector<Load> gpus{};
    std::vector<std::string> assumptions{};
    std::vector<std::pair<model::Location, Error>> starvations{};
    /// From a switch until no run or frame of the old mode is left. Nothing without modes, or if it is not known.
    std::optional<Duration> mode_switch{};
    /// What other boards get: the frames, and by their edges the samples over DDS.
    std::vector<Flow> sent{};
    std::map<std::size_t, Arrivals> published{};
};

/// With all that any mode has active at once, which holds however it switches.
[[nodiscard]] Timing analyse_plan(const model::System& system, const plan::Plan& plan);
/// That, and each mode by itself.
[[nodiscard]] Timing analyse_timing(const model::System& system);

}  // namespace executor::analysis
