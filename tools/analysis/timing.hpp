#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tools/analysis/workload.hpp"
#include "tools/model/model.hpp"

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
    Duration deadline{};             ///< zero: none
    std::optional<Duration> time{};  ///< with the slowest backend; nothing if it could not be analysed
    std::string gap{};               ///< why not
    std::string backend{};           ///< the slowest, if they differ
    std::map<std::string, Duration> by_backend{};
    std::vector<Part> parts{};
    bool has_no_rate = false;  ///< of a task
    bool is_ours = true;       ///< not a message of another node

    [[nodiscard]] bool is_missed() const noexcept {
        return time && (*time >= unbounded || (deadline > Duration::zero() && *time > deadline));
    }
};

/// Of a bus, a core or a GPU, with the backend that loads it most.
struct Load {
    std::string name;
    std::vector<std::pair<std::string, double>> parts{};

    [[nodiscard]] double share() const noexcept;
};

struct Timing {
    std::vector<Bound> bounds;  ///< in the same order for any system with the same names
    std::vector<Load> buses;
    std::vector<Load> cores;
    std::vector<Load> gpus;
    std::vector<std::string> assumptions;
    std::vector<std::pair<model::Location, Error>> starvations;
};

[[nodiscard]] Timing analyse_timing(const model::System& system);

}  // namespace executor::analysis
