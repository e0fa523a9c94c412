#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <string>

#include <executor/core/errors.hpp>

namespace executor::monitor {

/// What the executors of one Executor share: the failure callback, and the switch for measuring times.
/// Threads: any. Realtime: unsafe, unless noted.
class Supervision {
public:
    /// That of Executor::instance(), and of a generated system.
    [[nodiscard]] static const std::shared_ptr<Supervision>& shared();

    void set_callback(FailureCallback callback);
    void report(FailureKind kind, const std::string& executor, const std::exception_ptr& failure) const noexcept;

    /// Overrides every executor's own setting.
    void set_monitoring(bool on) noexcept { monitoring_.store(on ? 1 : 0, std::memory_order_relaxed); }
    /// Realtime: safe.
    [[nodiscard]] bool monitors(bool configured) const noexcept {
        const int on = monitoring_.load(std::memory_order_relaxed);
        return on < 0 ? configured : on != 0;
    }

    /// Marks a thread while it runs users' code for one of the executors. A shutdown from there must not wait, since
    /// it could be waiting for itself. Realtime: safe.
    class Serving {
    public:
        explicit Serving(const Supervision& supervision) noexcept;
        Serving(const Serving&) = delete;
        Serving& operator=(const Serving&) = delete;
        ~Serving();

    private:
        friend Supervision;
        const Supervision& supervision_;
        const Serving* outer_;
    };
    [[nodiscard]] bool is_served_by_this_thread() const noexcept;

private:
    mutable std::mutex mutex_;
    std::shared_ptr<const FailureCallback> callback_;
    std::atomic<int> monitoring_{-1};
};

}  // namespace executor::monitor
