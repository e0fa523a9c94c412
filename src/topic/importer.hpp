#pragma once

#include <atomic>
#include <optional>

#include "src/core/clock.hpp"
#include "src/topic/sample_tap.hpp"
#include "src/topic/topic.hpp"

namespace executor::ipc {

/// Writes a topic with samples from outside the process, and times its silence.
/// Threads: the topic's own, unless noted. Realtime: safe.
class Importer : public IRunnable {
public:
    struct Counters {
        monitor::Counter received;
        monitor::Counter lost;     ///< before they were taken
        monitor::Counter refused;  ///< for their size, type or address
        monitor::Counter timeouts;
        monitor::Counter future_stamps;  ///< samples whose time was replaced by that of their arrival
    };

    /// Threads: set-up.
    void copy_to(SampleTap& tap) noexcept { tap.next = std::exchange(tap_, &tap); }
    /// Just before the thread runs.
    virtual void start(Time now) noexcept {
        if (config_.timeout > Duration::zero())
            silent_at_ = now + std::max<Duration>(config_.timeout, std::chrono::seconds{1});
    }
    /// Takes in nothing more. Threads: any.
    void close() noexcept { closed_.store(true, std::memory_order_relaxed); }

    /// These: any thread.
    [[nodiscard]] virtual bool polls() const noexcept { return false; }
    [[nodiscard]] const detail::ImportConfig& config() const noexcept { return config_; }
    [[nodiscard]] const Topic& topic() const noexcept { return topic_; }
    [[nodiscard]] const Counters& counters() const noexcept { return counters_; }
    /// Whether its timeout has come, and no sample since.
    [[nodiscard]] bool is_timed_out() const noexcept {
        return received_at_timeout_.load(std::memory_order_relaxed) == counters_.received.value();
    }

protected:
    Importer(const detail::ImportConfig& config, Topic& topic, const Clock& clock) noexcept
        : config_{config}, topic_{topic}, clock_{clock} {}

    /// Before the last slot can be used again. Returns false once it is closed.
    [[nodiscard]] bool begin_step() noexcept {
        if (uncopied_ != nullptr) tap_->copy(*std::exchange(uncopied_, nullptr));
        return !closed_.load(std::memory_order_relaxed);
    }

    /// Another step must follow at once.
    void commit(Slot& slot, const Stamp& stamp) noexcept {
        std::ranges::fill(slot.origins, monitor::Origin{stamp.valid ? stamp.last_frame : never});
        topic_.commit(slot, stamp);
        if (tap_ == nullptr) return;
        // A small one is copied before its readers on this thread can crash on it. A large one would hold them up.
        if (topic_.config().size <= 16384) {
            tap_->copy(slot);
        } else {
            uncopied_ = &slot;
        }
    }

    void count_sample(Time now) noexcept {
        counters_.received.add();
        if (config_.timeout > Duration::zero()) silent_at_ = now + config_.timeout;
    }

    [[nodiscard]] Time silent_at() const noexcept { return silent_at_; }
    /// The stamp of the invalid sample to commit, if its time has come.
    [[nodiscard]] std::optional<Stamp> take_timeout() noexcept {
        if (silent_at_ == never || clock_.now() < silent_at_) return std::nullopt;
        const Time since = std::exchange(silent_at_, never) - config_.timeout;
        counters_.timeouts.add();
        received_at_timeout_.store(counters_.received.value(), std::memory_order_relaxed);
        return Stamp{.first_frame = since, .last_frame = since, .committed = clock_.now()};
    }

    const detail::ImportConfig& config_;
    Topic& topic_;
    const Clock& clock_;
    Counters counters_;

private:
    SampleTap* tap_ = nullptr;
    const Slot* uncopied_ = nullptr;
    Time silent_at_ = never;
    std::atomic<std::uint64_t> received_at_timeout_{UINT64_MAX};
    std::atomic<bool> closed_{false};
};

}  // namespace executor::ipc
