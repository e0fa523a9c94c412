#pragma once

#include <string>
#include <string_view>

#include "can/codec/log/log_entry.hpp"
#include "can/codec/log/remarks.hpp"
#include "src/core/result.hpp"

namespace executor::can::logs {

/// Reads what candump prints without -L: "(12.000100)  can0  RX - -  1A5   [2]  01 02   '..'".
/// Threads: one at a time. Realtime: unsafe.
class CandumpScreen {
public:
    /// Whether the line has a length in brackets, which one of `candump -L` has not.
    [[nodiscard]] static bool is_screen_line(std::string_view line) noexcept;

    /// Only the course of the first stamps tells those of -td from those of -tz.
    void preview(std::string_view opening) noexcept;

    /// Returns whether it is a frame.
    Result<bool> parse(std::string_view line, LogEntry& entry, Remarks& remarks);

private:
    Result<void> take_time(std::string_view& line, Frame& frame, Remarks& remarks);

    std::string plain_;  // a line without its colours
    bool has_distances_ = false;
    Time now_{};
};

}  // namespace executor::can::logs
