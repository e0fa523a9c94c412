#pragma once

#include <functional>

#include <executor/runtime/detail/config.hpp>

namespace executor::runtime {

/// A program that keeps the signals to stop for itself.
struct Host {
    std::function<bool()> is_to_stop;
    std::function<void()> on_start;
};

/// From the flags to the exit status. `host` is null for the standard main. Threads: one. Realtime: unsafe.
int run_program(const detail::SystemConfig& config, int argc, const char* const* argv, const Host* host) noexcept;

}  // namespace executor::runtime
