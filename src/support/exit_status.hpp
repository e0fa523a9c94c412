#pragma once

#include <cstdio>

#include "src/core/result.hpp"
#include "src/support/text.hpp"

namespace executor {

inline constexpr int exit_fine = 0;
inline constexpr int exit_failed = 1;  ///< the input or the check failed
inline constexpr int exit_usage = 2;

/// Prints the error, and returns `status`. Threads: any. Realtime: unsafe.
inline int complain(const Error& error, int status = exit_failed) {
    const std::string lookalike = name_lookalike(error.message);
    std::fputs((error.report() + (lookalike.empty() ? "" : "hint: " + lookalike + "\n")).c_str(), stderr);
    return status;
}

}  // namespace executor
