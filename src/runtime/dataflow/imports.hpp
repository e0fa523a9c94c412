#pragma once

#include <deque>

#include "src/iceoryx/inlet.hpp"
#include "src/runtime/dataflow/dataflow.hpp"
#include "src/runtime/notify.hpp"

namespace executor::runtime {

/// The topics that other processes and boards write. Threads: the one that runs the system. Realtime: unsafe.
class Imports {
public:
    /// Puts each of iceoryx on its thread, ahead of the tasks. Needs a Broker, which must outlive this object.
    Result<void> open(const Options& options, Dataflow& dataflow, std::span<const std::span<std::byte>> segments);
    /// One that a feature owns.
    void add(ipc::Importer& importer) { importers_.push_back(&importer); }
    /// Tells of a polling thread that the kernel will stop each second. For a system that has its priorities.
    void warn_of_throttling(const Notify& notify) const;

    void start(Time now);
    /// Every few milliseconds while the system runs. Tells of each topic's first refused sample.
    void watch(const Notify& notify);
    void close();
    [[nodiscard]] std::span<ipc::Importer* const> importers() const noexcept { return importers_; }
    /// Null if it is none, or a rig or a replay feeds it.
    [[nodiscard]] ipc::Importer* of(const ipc::Topic& topic) const noexcept;

    /// Adds to the entries of `stats.topics`.
    void fill(Stats& stats) const;

private:
    std::vector<ipc::Importer*> importers_;
    std::deque<ipc::Inlet> inlets_;
    std::vector<bool> refusal_told_;
    std::vector<bool> future_told_;
};

}  // namespace executor::runtime
