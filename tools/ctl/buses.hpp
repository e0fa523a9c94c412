#pragma once

#include <fmt/core.h>
#include <net/if.h>

#include "can/bus/socket_can_bus.hpp"

namespace executor::ctl {

/// open_socket_can(), with a remedy in this program's flags. Threads: any. Realtime: unsafe.
[[nodiscard]] inline Result<std::unique_ptr<can::IBus>> open_bus(const std::string& interface, std::string_view flag) {
    auto bus = can::open_socket_can(interface);
    if (bus || ::if_nametoindex(interface.c_str()) != 0) return bus;
    return Error{bus.error().message, fmt::format("`ip link show type can` lists them; choose one with {}", flag)};
}

}  // namespace executor::ctl
