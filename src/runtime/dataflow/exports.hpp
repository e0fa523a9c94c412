#pragma once

#include <functional>

#include "src/iceoryx/exporter.hpp"
#include "src/runtime/dataflow/dataflow.hpp"
#include "src/runtime/notify.hpp"

namespace executor::runtime {

/// What other processes can read: a system's topics, and its status. Threads: the one that runs the system, unless
/// noted. Realtime: unsafe.
class Exports {
public:
    /// Opens iceoryx if this run needs it, which it also does for imports.
    Result<void> open(const Options& options, const Dataflow& dataflow, const Notify& notify);

    /// Where the topics' chunks are; empty without iceoryx.
    [[nodiscard]] std::span<std::byte> segment() const noexcept {
        return exporter_ ? exporter_->segment() : std::span<std::byte>{};
    }
    /// Of the publishing thread, or null.
    [[nodiscard]] const monitor::Counter* iterations() const noexcept {
        return exporter_ ? &exporter_->iterations() : nullptr;
    }

    /// Whether a viewer waits for a status, and it is time for another.
    [[nodiscard]] bool is_status_due();
    void post_status(const std::string& status);

    /// Once the workers have stopped.
    void finish(const Notify& notify);
    /// Threads: any.
    void fill(Stats& stats, const Dataflow& dataflow) const;

private:
    ipc::Exporter::Handle exporter_;
    Time status_due_{};
};

}  // namespace executor::runtime
