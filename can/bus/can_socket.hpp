#pragma once

#include <optional>
#include <string>
#include <vector>

#include <executor/channel/detail/config.hpp>

#include "src/core/clock.hpp"
#include "src/core/result.hpp"
#include "src/support/unique_fd.hpp"

/// Setting a raw CAN socket up. Threads: any. Realtime: unsafe.
namespace executor::can {

struct SocketOptions {
    bool sends_fd = false;
    bool hardware_timestamps = false;
    unsigned tx_depth = 0;  ///< not 0: sent frames come back as confirmations, so the filters must pass them
    std::optional<std::vector<detail::MessageId>> filters{};  ///< nothing: every frame passes
    Clock clock{};                                            ///< a real one, whose time the frames get
};

/// Non-blocking, and bound to an interface that is up.
[[nodiscard]] Result<UniqueFd> open_can_socket(const std::string& interface, const SocketOptions& options);

/// Also for a socket that has lost its interface, and with that its filters. Leaves the reason for `false` in errno.
[[nodiscard]] bool bind_can_socket(const UniqueFd& socket, int index, const SocketOptions& options);

/// Some drivers stamp frames only on request, and forget that when the interface goes down. Returns 0, or an errno.
[[nodiscard]] int request_hardware_stamps(const UniqueFd& socket, const std::string& interface);

/// 0 once its interface is gone.
[[nodiscard]] int bound_index(const UniqueFd& socket);

/// At most `limit` filters, which is at least 2, that pass all that `wanted` do.
[[nodiscard]] std::vector<detail::MessageId> coarsen(std::vector<detail::MessageId> wanted, std::size_t limit);

}  // namespace executor::can
