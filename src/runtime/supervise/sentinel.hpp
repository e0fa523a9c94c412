#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "src/rt/loop.hpp"
#include "src/rt/signal_stack.hpp"
#include "src/runtime/supervise/sudden_end.hpp"

namespace executor::runtime {

/// Steps a recorder, until another thread takes it over. Threads: its host's, unless noted. Realtime: unsafe.
class Handover final : public IRunnable {
public:
    explicit Handover(IRunnable& recorder) noexcept : recorder_{&recorder} {}

    Time step() noexcept override {
        const std::lock_guard lock{mutex_};
        return recorder_ != nullptr ? recorder_->step() : never;
    }
    /// Waits for the end of a step. Threads: any.
    void take_over() {
        const std::lock_guard lock{mutex_};
        recorder_ = nullptr;
    }

private:
    std::mutex mutex_;
    IRunnable* recorder_;
};

/// An ordinary thread for when the others cannot go on. It finishes the recordings after a crash. In virtual time,
/// which has no watchdog, it also notices a task that never returns. Threads: the main one. Realtime: unsafe.
class Sentinel final : private IRunnable {
public:
    /// Called on its thread.
    struct Hooks {
        std::function<void(const std::string& cause)> finish_recordings;
        std::function<void(const Error& stall)> on_stall;  ///< empty: it does not look
    };

    [[nodiscard]] static Result<std::unique_ptr<Sentinel>> create(Dataflow& dataflow, Hooks hooks);

    /// Just before the workers run.
    void start();
    /// Once they have stopped.
    void stand_down();

private:
    Sentinel(Dataflow& dataflow, Hooks hooks) : dataflow_{dataflow}, hooks_{std::move(hooks)} {}

    Time step() noexcept override;
    void look_for_stall();

    Dataflow& dataflow_;
    Hooks hooks_;
    std::uint64_t iterations_ = 0;
    Duration stalled_{};
    bool has_finished_ = false;
    std::unique_ptr<rt::Loop> loop_;
    rt::SignalStack main_stack_;  // in virtual time, tasks run on the main thread
    std::optional<CrashGuard> guard_;
};

}  // namespace executor::runtime
