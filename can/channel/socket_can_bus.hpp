#pragma once

#include <memory>
#include <string>

#include "can/channel/bus.hpp"
#include "src/core/result.hpp"

namespace executor::can {

/// Opens a raw socket on a SocketCAN interface that is up. Frames carry the kernel's time of arrival.
/// Threads: any. Realtime: unsafe.
[[nodiscard]] Result<std::unique_ptr<IBus>> open_socket_can(const std::string& interface, bool sends_fd);

}  // namespace executor::can
