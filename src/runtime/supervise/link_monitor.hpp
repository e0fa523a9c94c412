#pragma once

#include <atomic>
#include <deque>
#include <string>
#include <vector>

#include "src/runtime/dataflow/dataflow.hpp"
#include "src/runtime/notify.hpp"

namespace executor::runtime {

/// Does for the channels what a realtime thread must not: asks the kernel about their interfaces, binds and restarts
/// them, and tells the user. Threads: its host's, an ordinary one. Realtime: unsafe.
class LinkMonitor final : public IRunnable {
public:
    LinkMonitor(Dataflow& dataflow, Notify notify)
        : dataflow_{dataflow}, channels_{dataflow.channels()}, notify_{std::move(notify)}, told_(channels_.size()) {}

    Time step() noexcept override;

private:
    struct Told {
        can::BusState state = can::BusState::active;
        std::uint64_t outages = 0;
        std::string trouble{};
    };

    const Dataflow& dataflow_;
    std::deque<Channel>& channels_;
    Notify notify_;
    std::vector<Told> told_;
};

}  // namespace executor::runtime
