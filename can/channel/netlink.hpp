#pragma once

#include <memory>
#include <string>

#include "can/channel/bus.hpp"

struct mnl_socket;

namespace executor::can {

/// The kernel's network interfaces. Threads: one at a time. Realtime: unsafe.
class Netlink {
public:
    struct Interface {
        int index = 0;
        Link link = Link::unplugged;
    };

    [[nodiscard]] static Result<Netlink> open();

    [[nodiscard]] Result<Interface> find(const std::string& name);

    /// Takes a controller out of bus-off. Returns 0, or an errno.
    [[nodiscard]] int restart(int index);

private:
    using Socket = std::unique_ptr<mnl_socket, int (*)(mnl_socket*)>;
    explicit Netlink(Socket socket) noexcept : socket_{std::move(socket)} {}

    Socket socket_;
};

}  // namespace executor::can
