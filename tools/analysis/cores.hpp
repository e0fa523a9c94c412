#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "tools/analysis/workload.hpp"
#include "tools/model/model.hpp"

/// Response times of SCHED_FIFO threads. Threads: any. Realtime: unsafe.
namespace executor::analysis {

/// Events that all stem from one source: a period, a message or another process.
struct Events {
    Arrivals arrivals{};
    Duration latest{};   ///< from an event of the source to the one here that it causes
    Duration spacing{};  ///< the least time between two events of the source

    [[nodiscard]] static Events from(const Arrivals& source) { return {source, {}, source.distance(1)}; }
    [[nodiscard]] Events after(Duration delay) const { return {arrivals.delayed(delay), plus(latest, delay), spacing}; }
};

/// Something that a thread does for each of its releases. A thread goes round its activities by their positions.
struct Activity {
    enum class Kind : std::uint8_t {
        run,      ///< gets `per_round` jobs done in a round
        reading,  ///< frames are read in their order, and a round may follow each
        sending,  ///< can come anywhere in a round
        polling   ///< takes time only from lower priorities; its response is given, not worked out
    };

    std::string name;
    std::size_t thread = 0;
    Duration cost{};
    Kind kind = Kind::run;
    std::size_t position = 0;
    std::vector<std::size_t> causes{};  ///< the activities that are over for an event before it releases this one
    std::int64_t per_round = 1;
    std::int64_t most_pending = std::numeric_limits<std::int64_t>::max();  ///< because further ones wait before it
    std::int64_t most_kept = 0;                ///< because further ones are dropped; 0: no limit
    std::optional<std::size_t> released_at{};  ///< a position, if its own thread releases it there
    bool is_used = true;
    bool is_unprompted = false;  ///< see the flood guard
    Error guess{};               ///< why its cost or rate may be too low
    Events releases{};
    Duration blocking{};  ///< by something that is not on its core
    Duration response{};  ///< from a release to the end of its work
};

struct Thread : model::Thread {
    bool is_gpus = false;  ///< one of the two that a GPU can have
    bool polls = false;
    double share = 0;
    Duration busy{};  ///< the longest time from its wake-up until it has nothing to do
    bool is_throttled = false;
    bool may_rest = false;  ///< as from a flood
};

/// What one job can wait for.
struct Waiting {
    struct Turns {
        std::size_t activity = 0;
        std::int64_t count = 0;
    };
    Duration wake_up{};
    Duration pauses{};  ///< throttling, rests and blocking
    std::vector<Turns> jobs{};
};

struct Cores {
    /// Sets the results in both lists. Returns whether a response has grown.
    bool analyse();

    /// These: after that.
    [[nodiscard]] Waiting waiting_of(std::size_t activity) const;
    /// The activities that can have a thread's core when it wants that, its own among them.
    [[nodiscard]] std::vector<std::size_t> near(std::size_t thread) const;
    /// Those of them that its work can wait for.
    [[nodiscard]] std::vector<std::size_t> in_the_way_of(std::size_t thread) const;
    /// The work of an activity that can be done in a window, whenever it was released.
    [[nodiscard]] Demand carried_demand(std::size_t activity) const;

    const model::Target& target;
    std::vector<Thread> threads{};
    std::vector<Activity> activities{};
};

}  // namespace executor::analysis
