#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <string_view>

#include "src/core/clock.hpp"
#include "src/support/text.hpp"
#include "src/support/unique_fd.hpp"

namespace executor::rt {

/// Tells systemd how this process is, by the protocol of sd_notify(3). Elsewhere it does nothing.
class ServiceManager {
public:
    /// Threads: any, while none changes the environment. Realtime: unsafe.
    ServiceManager() {
        const auto variable = [](const char* name) {
            const char* const value = std::getenv(name);  // NOLINT(*-mt-unsafe)
            return std::string_view{value != nullptr ? value : ""};
        };
        const std::string_view path = variable("NOTIFY_SOCKET");
        if (path.empty() || path.size() >= sizeof address_.sun_path) return;
        address_.sun_family = AF_UNIX;
        path.copy(address_.sun_path, path.size());
        if (path[0] == '@') address_.sun_path[0] = '\0';
        size_ = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size());
        socket_ = UniqueFd{::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
        if (const auto micros = parse_number<std::uint32_t>(variable("WATCHDOG_USEC")))
            feeding_period_ = std::chrono::microseconds{*micros} / 4;
    }

    /// Such as "READY=1". It never blocks. Threads: any.
    void tell(std::string_view state) const noexcept {
        if (socket_)
            ::sendto(socket_.get(), state.data(), state.size(), MSG_NOSIGNAL,
                     reinterpret_cast<const sockaddr*>(&address_), size_);
    }

    /// As often as its watchdog needs. Threads: one.
    void feed(Time now) noexcept {
        if (now - fed_ < feeding_period_) return;
        fed_ = now;
        tell("WATCHDOG=1");
    }

private:
    UniqueFd socket_;
    sockaddr_un address_{};
    socklen_t size_ = 0;
    Duration feeding_period_ = longest_wait;
    Time fed_{};
};

}  // namespace executor::rt
