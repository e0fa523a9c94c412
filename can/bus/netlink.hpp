#pragma once

#include <memory>
#include <string>

#include "can/bus/bus.hpp"

struct mnl_socket;

namespace executor::can {

/// The kernel's network interfaces. Threads: one at a time. Realtime: unsafe.
class Netlink {
public:
    struct Interface {
        int index = 0;
        Link link = Link::unplugged;
        std::optional<std::uint32_t> state{};  ///< the controller's can_state
    };

    /// A rate of zero is none.
    struct Settings {
        Link link = Link::unplugged;
        bool is_can = false;
        bool is_virtual = true;
        bool takes_fd = false;
        std::uint32_t bitrate = 0;
        std::uint32_t data_bitrate = 0;
        std::uint32_t sample_point = 0;  ///< in thousandths
        std::uint32_t data_sample_point = 0;
        bool listens_only = false;
        std::uint32_t restart_ms = 0;
        std::uint32_t queue_length = 0;
    };

    [[nodiscard]] static Result<Netlink> open();

    [[nodiscard]] Result<Interface> find(const std::string& name);

    [[nodiscard]] Result<Settings> settings_of(const std::string& name);
    /// Takes a controller out of bus-off. Returns 0, or an errno.
    [[nodiscard]] int restart(int index);

private:
    using Socket = std::unique_ptr<mnl_socket, int (*)(mnl_socket*)>;
    explicit Netlink(Socket socket) noexcept : socket_{std::move(socket)} {}

    Socket socket_;
};

}  // namespace executor::can
