#pragma once

#include <memory>
#include <nlohmann/json.hpp>
#include <string>

#include "src/iceoryx/viewer.hpp"

namespace executor::ctl {

using Json = nlohmann::ordered_json;

/// A tool's tie to one running system. Threads: the main one. Realtime: unsafe.
struct Attachment {
    /// Finds the system, and waits for its first status. An empty `system` means the only one.
    [[nodiscard]] static Result<Attachment> open(const std::string& system);

    /// Waits for a newer status. Returns false at Ctrl-C, and at the system's end.
    [[nodiscard]] Result<bool> refresh();
    [[nodiscard]] bool is_running() const;

    std::unique_ptr<ipc::Viewer> viewer;
    std::string name;
    Json status{};
};

}  // namespace executor::ctl
