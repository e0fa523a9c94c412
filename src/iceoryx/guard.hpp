#pragma once

#include <functional>
#include <string>

#include <executor/core/time.hpp>

#include "src/core/result.hpp"

/// iceoryx answers many faults by aborting or by blocking for good. These turn both into errors.
namespace executor::ipc {

/// Runs `work` on a thread that may be lost. If it is not done within `limit`, the result is `late`, and whatever
/// `work` uses must be left alive. Threads: any. Realtime: unsafe.
Result<void> run_guarded(Duration limit, Error late, std::function<Result<void>()> work);

/// What iceoryx called fatal, or nothing. The thread that it happened on is parked for good. Threads: any.
[[nodiscard]] std::string fatal_error();

/// Whether a thread was lost inside iceoryx. The process should then end without running static destructors.
/// Threads: any.
[[nodiscard]] bool has_lost_thread() noexcept;

}  // namespace executor::ipc
