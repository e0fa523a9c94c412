#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "src/core/result.hpp"
#include "src/rt/sleeper.hpp"
#include "src/topic/importer.hpp"

namespace executor::ipc {

/// Writes a topic with the chunks that another process publishes, and holds each until its last reader has let go.
/// Taking and releasing chunks are the two calls of iceoryx that take no lock, so a stranger's death cannot block them.
/// Threads: the topic's own, unless noted. Realtime: safe, unless noted.
class Inlet final : public Importer, public rt::ISemaphore {
public:
    /// `topic` has all its readers. Threads: set-up. Realtime: unsafe.
    Inlet(const detail::ImportConfig& config, bool polls, Topic& topic, const Clock& clock);
    /// Before the Broker goes.
    ~Inlet() override;

    /// Needs a Broker. Only chunks within `segments` are accepted. Threads: set-up. Realtime: unsafe.
    Result<void> connect(std::span<const std::span<std::byte>> segments);
    /// Forgets what was published meanwhile.
    void start(Time now) noexcept override;
    Time step() noexcept override;

    void wait_until(Time deadline) noexcept override;
    void post() noexcept override;
    /// iceoryx times a wait by the wall clock, so this ends one that a step of that clock has stretched. Threads: any.
    void end_overdue_wait() noexcept;

    [[nodiscard]] bool polls() const noexcept override { return polls_; }
    /// Why the first sample was refused, or nothing. Threads: any. Realtime: unsafe.
    [[nodiscard]] std::string first_refusal() const;

private:
    struct Port;
    enum class Refusal : std::uint8_t { none, size, type, alignment, address, count };

    bool take_one() noexcept;
    void commit_unused(const Stamp& stamp) noexcept;
    void release_unused() noexcept;

    bool polls_;
    std::unique_ptr<Port> port_;
    std::vector<Slot> slots_;
    std::vector<Slot*> unused_;
    std::vector<Slot*> in_use_;
    std::atomic<Time> waits_until_{never};
    std::atomic<Refusal> first_refusal_{Refusal::none};
};

}  // namespace executor::ipc
