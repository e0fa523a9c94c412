#pragma once

#include <string>
#include <string_view>

#include "can/codec/log/log_entry.hpp"
#include "src/core/result.hpp"

/// The text of `candump -L`: "(12.000100) can0 1A5#0102". Threads: any. Realtime: unsafe.
namespace executor::can {

/// The entry's interface points into `line`.
[[nodiscard]] Result<LogEntry> parse_candump_line(std::string_view line);

void append_candump_line(std::string& text, const LogEntry& entry);

}  // namespace executor::can
