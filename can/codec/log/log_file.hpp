#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "can/codec/log/candump.hpp"
#include "src/core/result.hpp"
#include "src/core/unique_fd.hpp"

namespace executor::can {

/// Streams the frames of a log in constant memory. Threads: one at a time. Realtime: unsafe.
class LogReader {
public:
    [[nodiscard]] static Result<LogReader> open(const std::filesystem::path& path);

    /// The next entry, valid until the next call; nothing at the end. An error names the file and line.
    [[nodiscard]] Result<std::optional<LogEntry>> next();

    /// "file:line" of the last entry.
    [[nodiscard]] std::string place() const;

private:
    LogReader(std::filesystem::path path, UniqueFd fd) : path_{std::move(path)}, fd_{std::move(fd)} {}
    Result<std::optional<std::string_view>> next_line();

    std::filesystem::path path_;
    UniqueFd fd_;
    std::string buffer_;
    std::size_t consumed_ = 0;
    std::size_t line_ = 0;
    bool at_end_ = false;
};

/// Writes a log in whole lines. Threads: one at a time. Realtime: unsafe.
class LogWriter {
public:
    [[nodiscard]] static Result<LogWriter> create(const std::filesystem::path& path);

    /// Buffers the entry until flush().
    void append(const LogEntry& entry) { append_candump_line(buffer_, entry); }
    Result<void> flush();

private:
    LogWriter(std::filesystem::path path, UniqueFd fd) : path_{std::move(path)}, fd_{std::move(fd)} {}

    std::filesystem::path path_;
    UniqueFd fd_;
    std::string buffer_;
};

/// Refuses a file name that promises a format other than candump's.
Result<void> check_log_format(const std::filesystem::path& path);

}  // namespace executor::can
