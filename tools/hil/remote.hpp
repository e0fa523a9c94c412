#pragma once

#include "src/support/unique_fd.hpp"
#include "tools/hil/session.hpp"

namespace executor::hil {

/// Runs one session for the program at the other end of `socket`, until that hangs up. docs/architecture.md has the
/// protocol. Threads: the main one.
void serve_remote(UniqueFd socket, const RunOptions& options);

}  // namespace executor::hil
