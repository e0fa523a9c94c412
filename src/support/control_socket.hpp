#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "src/core/result.hpp"
#include "src/support/unique_fd.hpp"

/// The local socket by which executor-ctl reaches a system that has live parameters. A request is lines, and ends with
/// an empty one. The answer is "ok", its text and "end", or "error", a message and a hint.
/// Threads: any. Realtime: unsafe.
namespace executor {

[[nodiscard]] Result<UniqueFd> listen_for_control(std::string_view system);
[[nodiscard]] Result<UniqueFd> connect_to_control(std::string_view system);
/// Those that listen now.
[[nodiscard]] std::vector<std::string> controllable_systems();
/// Whether the other end is root, this process's user, or a member of `group`, which may be empty.
[[nodiscard]] bool is_trusted_peer(int socket, std::string_view group);

}  // namespace executor
