#pragma once

#include <atomic>
#include <deque>
#include <string>
#include <vector>

#include "src/runtime/dataflow/channel.hpp"
#include "src/runtime/notify.hpp"

namespace executor::runtime {

/// Does for the channels what a realtime thread must not: asks the kernel about their interfaces, binds and restarts
/// them, and tells the user. Threads: its host's, an ordinary one. Realtime: unsafe.
class LinkMonitor final : public IRunnable {
public:
    LinkMonitor(std::deque<Channel>& channels, const Clock& clock, Notify notify)
        : channels_{channels}, clock_{clock}, notify_{std::move(notify)}, told_(channels.size()) {}

    Time step() noexcept override;

private:
    struct Told {
        can::BusState state = can::BusState::active;
        std::uint64_t outages = 0;
        std::string trouble{};
    };

    std::deque<Channel>& channels_;
    const Clock& clock_;
    Notify notify_;
    std::vector<Told> told_;
};

}  // namespace executor::runtime
