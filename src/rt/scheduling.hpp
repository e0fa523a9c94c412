#pragma once

#include <span>

#include "src/rt/thread.hpp"
#include "src/support/failure.hpp"

namespace executor::rt {

/// Threads: any. Realtime: unsafe.
[[nodiscard]] inline ExecutorResult check_priority(int priority) {
    if (priority >= 0 && priority <= 99) return {};
    return refusal(ExecutorErrorCode::InvalidArgument, {"thread_priority is " + std::to_string(priority),
                                                        "choose 1 to 99 for SCHED_FIFO, or 0 for ordinary scheduling"});
}

/// Gives a thread its cores and priority, or says which was refused. Threads: the owner's. Realtime: unsafe.
[[nodiscard]] inline ExecutorResult set_scheduling(Thread& thread, std::span<const int> cpus, int priority) {
    if (const auto pinned = thread.set_affinity(cpus); !pinned) {
        return refusal(ExecutorErrorCode::AffinityRefused, pinned.error());
    }
    const auto raised = thread.set_priority(priority);
    return raised ? ExecutorResult{} : refusal(ExecutorErrorCode::PriorityRefused, raised.error());
}

}  // namespace executor::rt
