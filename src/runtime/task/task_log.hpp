#pragma once

#include <string>

#include <executor/runtime/detail/log_line.hpp>

#include "src/monitor/feed.hpp"

namespace executor::runtime {

/// The lines of one task, on their way to an ordinary thread.
struct TaskLog final : detail::ILog {
    /// Threads: the task's. Realtime: safe.
    void write(const detail::LogLine& line) noexcept override { lines.write(line); }

    monitor::Feed<detail::LogLine> lines{detail::log_lines};
};

/// Threads: any. Realtime: unsafe.
[[nodiscard]] std::string text_of(const detail::LogLine& line);

}  // namespace executor::runtime
