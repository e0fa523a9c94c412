#pragma once

#include <string>
#include <vector>

#include "tools/analysis/workload.hpp"
#include "tools/model/model.hpp"

/// Response times of SCHED_FIFO threads. Threads: any. Realtime: unsafe.
namespace executor::analysis {

/// Something that a thread does for each of its arrivals. A thread takes its activities in turn.
struct Activity {
    std::size_t thread = 0;
    Duration cost{};
    Arrivals arrivals{};
    bool reads_a_bus = false;
    Duration response{};  ///< from an arrival to the end of its work; zero on a thread that is not pinned
};

struct Thread : model::Thread {
    bool is_gpus = false;  ///< one of the two that a GPU can have
    bool polls = false;
    double share = 0;
    Duration busy{};  ///< the longest time from its wake-up until it has nothing to do
    bool is_throttled = false;
    bool may_rest = false;  ///< as from a flood
};

/// Sets the results in both. Returns whether a response has changed.
bool analyse_cores(std::vector<Thread>& threads, std::vector<Activity>& activities, const model::Target& target);

}  // namespace executor::analysis
