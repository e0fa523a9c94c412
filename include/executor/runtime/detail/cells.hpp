#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include <executor/core/time.hpp>
#include <executor/runtime/detail/log_line.hpp>

/// What the runtime shares with a task's ports during one run.
namespace executor::runtime::detail {

struct InputCell {
    const void* payload = nullptr;
    Time first_frame{};
    Time last_frame{};
    bool valid = false;
    bool fresh = false;
    std::uint16_t kept = 0;  ///< samples in `history`, the newest first
    const InputCell* history = nullptr;
};

enum class Written : std::uint8_t { nothing, value, invalid, silence };

struct OutputCell {
    void* payload = nullptr;
    Written written = Written::nothing;
    std::uint32_t sends = 0;  ///< calls of send() in this run
    std::uint32_t nan_sends = 0;
    std::uint32_t frames = 0;  ///< that a queued message has taken
};

struct ModeCell {
    std::uint8_t mode = 0;  ///< when the run began
    std::optional<std::uint8_t> wanted{};
};

class FaultCell;

struct Cells {
    Time now;
    std::span<const InputCell> inputs;
    std::span<OutputCell> outputs;
    ILog* log = nullptr;
    ModeCell* mode = nullptr;
    FaultCell* faults = nullptr;
};

/// A user's task object, behind its generated adapter.
class ITaskCode {
public:
    virtual ~ITaskCode() = default;
    virtual void run(const Cells& cells) = 0;
    /// Does nothing, but reaching it brings the pages of the object and of its code into the caches.
    virtual void warm_up() const noexcept = 0;
};

}  // namespace executor::runtime::detail
