#pragma once

#include <array>
#include <memory>

#include "src/runtime/schedule/worker.hpp"
#include "src/runtime/stats.hpp"
#include "src/topic/topic.hpp"

namespace executor::runtime {

/// Keeps a worker going round while a sample of one of its inputs is expected, and its caches warm. That saves the
/// sample a wake-up. It spins once for a sample, and never for more than half of the time.
/// Threads: the worker's, unless noted. Realtime: safe, unless noted.
class Spinner final : public IRunnable {
public:
    /// `rehearsal` is stepped to warm the code up.
    Spinner(const detail::SpinConfig& config, const ipc::Topic& topic, Worker& worker, const Clock& clock,
            std::unique_ptr<IRunnable> rehearsal) noexcept
        : config_{config}, topic_{topic}, worker_{worker}, clock_{clock}, rehearsal_{std::move(rehearsal)} {}

    Time step() noexcept override;

    /// Threads: any. Realtime: unsafe.
    [[nodiscard]] SpinStats stats() const;

private:
    /// When to begin for the next sample, as far as the last ones tell.
    [[nodiscard]] Time predict() noexcept;
    void end_spin(Time now) noexcept;

    const detail::SpinConfig& config_;
    const ipc::Topic& topic_;
    Worker& worker_;
    const Clock& clock_;
    std::unique_ptr<IRunnable> rehearsal_;
    std::uint64_t samples_ = 0;
    Time last_arrival_ = never;
    Time last_scan_ = never;
    std::array<Duration, 5> intervals_{};  // the latest first
    Time begins_ = never;
    Time began_ = never;  // unless it is spinning
    Time rests_until_{};
    Time warmed_{};
    monitor::Counter spun_ns_;
    monitor::Counter caught_;
};

}  // namespace executor::runtime
