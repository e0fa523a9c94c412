#pragma once

#include <atomic>
#include <csignal>

/// For tools that finish their work when they are told to stop. Realtime: unsafe.
namespace executor {

/// Threads: any.
inline std::atomic<bool> stopping{false};

/// Has Ctrl-C, SIGTERM and a hang-up set `stopping`. Threads: the main one.
inline void stop_at_signals() {
    struct sigaction action {};
    action.sa_handler = [](int /*number*/) { stopping = true; };
    action.sa_flags = SA_RESTART;
    ::sigaction(SIGINT, &action, nullptr);
    ::sigaction(SIGTERM, &action, nullptr);
    if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) ::sigaction(SIGHUP, &action, nullptr);  // unless under nohup
}

}  // namespace executor
