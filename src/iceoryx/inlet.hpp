#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "src/core/clock.hpp"
#include "src/core/result.hpp"
#include "src/rt/sleeper.hpp"
#include "src/topic/sample_tap.hpp"
#include "src/topic/topic.hpp"

namespace executor::ipc {

/// Writes a topic with the chunks that another process publishes, and holds each until its last reader has let go.
/// Taking and releasing chunks are the two calls of iceoryx that take no lock, so a stranger's death cannot block them.
/// Threads: the topic's own, unless noted. Realtime: safe, unless noted.
class Inlet final : public IRunnable, public rt::ISemaphore {
public:
    struct Counters {
        monitor::Counter received;
        monitor::Counter lost;     ///< before they were taken
        monitor::Counter refused;  ///< for their size, type or address
        monitor::Counter timeouts;
        monitor::Counter future_stamps;  ///< samples whose time was replaced by that of their arrival
    };

    /// `topic` has all its readers. Threads: set-up. Realtime: unsafe.
    Inlet(const detail::ImportConfig& config, bool polls, Topic& topic, const Clock& clock);
    /// Before the Broker goes.
    ~Inlet() override;

    /// Needs a Broker. Only chunks within `segments` are accepted. Threads: set-up. Realtime: unsafe.
    Result<void> connect(std::span<const std::span<std::byte>> segments);
    /// Threads: set-up.
    void copy_to(SampleTap& tap) noexcept { tap.next = std::exchange(tap_, &tap); }
    /// Forgets what was published meanwhile. Just before the thread runs.
    void start(Time now) noexcept;
    /// Takes in nothing more. Threads: any.
    void close() noexcept { closed_.store(true, std::memory_order_relaxed); }

    Time step() noexcept override;

    void wait_until(Time deadline) noexcept override;
    void post() noexcept override;
    /// iceoryx times a wait by the wall clock, so this ends one that a step of that clock has stretched. Threads: any.
    void end_overdue_wait() noexcept;

    [[nodiscard]] bool polls() const noexcept { return polls_; }
    [[nodiscard]] const Topic& topic() const noexcept { return topic_; }
    /// Threads: any.
    [[nodiscard]] const Counters& counters() const noexcept { return counters_; }
    /// Whether its timeout has come, and no sample since. Threads: any.
    [[nodiscard]] bool is_timed_out() const noexcept {
        return received_at_timeout_.load(std::memory_order_relaxed) == counters_.received.value();
    }
    /// Why the first sample was refused, or nothing. Threads: any. Realtime: unsafe.
    [[nodiscard]] std::string first_refusal() const;

private:
    struct Port;
    enum class Refusal : std::uint8_t { none, size, type, alignment, address, count };

    bool take_one() noexcept;
    void commit(Slot& slot, const Stamp& stamp) noexcept;
    void release_unused() noexcept;

    const detail::ImportConfig& config_;
    bool polls_;
    Topic& topic_;
    const Clock& clock_;
    SampleTap* tap_ = nullptr;
    const Slot* uncopied_ = nullptr;
    std::unique_ptr<Port> port_;
    std::vector<Slot> slots_;
    std::vector<Slot*> unused_;
    std::vector<Slot*> in_use_;
    Time silent_at_ = never;
    std::atomic<Time> waits_until_{never};
    std::atomic<std::uint64_t> received_at_timeout_{UINT64_MAX};
    std::atomic<bool> closed_{false};
    std::atomic<Refusal> first_refusal_{Refusal::none};
    Counters counters_;
};

}  // namespace executor::ipc
