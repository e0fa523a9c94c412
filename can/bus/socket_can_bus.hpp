#pragma once

#include <memory>
#include <string>

#include "can/bus/bus.hpp"
#include "can/bus/can_socket.hpp"

namespace executor::can {

/// Fails unless `interface` exists and is up. Threads: any. Realtime: unsafe.
[[nodiscard]] Result<std::unique_ptr<IBus>> open_socket_can(const std::string& interface, SocketOptions options = {});

}  // namespace executor::can
