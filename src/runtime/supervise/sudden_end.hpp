#pragma once

#include <atomic>
#include <string_view>

#include "src/core/runnable.hpp"
#include "src/runtime/dataflow/dataflow.hpp"

/// What is done when the process is about to end with no stop: the substitutes are sent, the culprit is named, and
/// another thread gets a short while for the recordings. Realtime: unsafe.
namespace executor::runtime {

/// Acts on a crash, and on a call of exit(), for as long as it lives. One at a time. Threads: the main one, unless
/// noted.
class CrashGuard {
public:
    /// `finisher` is woken once cause() has one.
    CrashGuard(Dataflow& dataflow, IWaker& finisher);
    CrashGuard(const CrashGuard&) = delete;
    CrashGuard& operator=(const CrashGuard&) = delete;
    ~CrashGuard();

    /// Such as "task 'warn' crashed with signal SIGSEGV", or nothing so far. These two: any thread.
    [[nodiscard]] static std::string_view cause() noexcept;
    /// Lets the process end.
    static void let_go() noexcept;
};

/// For one who is about to call _exit(). It does nothing without a CrashGuard. Threads: any, also in a signal handler.
void prepare_sudden_end(std::string_view cause) noexcept;

}  // namespace executor::runtime
