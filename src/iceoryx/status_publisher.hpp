#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace executor::ipc {

/// The event of a system's service that carries its status. No topic can have this name.
inline constexpr std::string_view status_event = "_status";

/// Publishes a system's status, as text that ends with a zero byte, while anyone subscribes. Needs a Broker.
/// Realtime: unsafe.
class StatusPublisher {
public:
    /// Every sample has `size` bytes.
    StatusPublisher(std::string_view system, std::size_t size);
    ~StatusPublisher();

    /// Threads: any.
    [[nodiscard]] bool is_wanted() const noexcept { return is_wanted_.load(std::memory_order_relaxed); }
    /// For the next service(). It does not call iceoryx. Threads: any.
    void post(std::string text);
    /// Threads: one. It may block for good.
    void service();

private:
    struct Port;

    std::size_t size_;
    std::unique_ptr<Port> port_;
    std::atomic<bool> is_wanted_{false};
    std::mutex mutex_;
    std::string posted_;
};

}  // namespace executor::ipc
