#pragma once

#include <cstdio>

#include "src/core/result.hpp"

namespace executor {

inline constexpr int exit_fine = 0;
inline constexpr int exit_failed = 1;  ///< the input or the check failed
inline constexpr int exit_usage = 2;

/// Prints the error, and returns `status`. Threads: any. Realtime: unsafe.
inline int complain(const Error& error, int status = exit_failed) {
    std::fputs(error.report().c_str(), stderr);
    return status;
}

}  // namespace executor
