#include "can/codec/log/log_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "src/core/file.hpp"
#include "src/core/text.hpp"

namespace executor::can {
namespace {

constexpr std::size_t block_size = 65536;
constexpr std::size_t longest_line = 4096;
constexpr const char* format_hint =
    "a log is the UTF-8 text of `candump -L`, with lines such as (12.000100) can0 1A5#0102";

Error read_error(const std::filesystem::path& path, int code) {
    return {fmt::format("cannot read the log '{}': {}", path.string(), errno_text(code)),
            "check the path; `candump -L any > drive.log` records a log"};
}

}  // namespace

Result<void> check_log_format(const std::filesystem::path& path) {
    std::string extension = path.extension().string();
    std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
    if (extension != ".asc" && extension != ".blf" && extension != ".trc") return {};
    return Error{
        fmt::format("'{}' names a {} log, but only the text of `candump -L` is supported", path.string(), extension),
        "use a .log file; asc2log and log2asc of can-utils convert from and to .asc"};
}

Result<LogReader> LogReader::open(const std::filesystem::path& path) {
    UniqueFd fd{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    if (!fd) return read_error(path, errno);
    EXECUTOR_TRY(check_log_format(path));
    return LogReader{path, std::move(fd)};
}

std::string LogReader::place() const { return fmt::format("{}:{}", path_.string(), line_); }

Result<std::optional<std::string_view>> LogReader::next_line() {
    while (true) {
        const std::string_view rest = std::string_view{buffer_}.substr(consumed_);
        const std::size_t end = rest.find('\n');
        if (end != std::string_view::npos || (at_end_ && !rest.empty())) {
            consumed_ += end == std::string_view::npos ? rest.size() : end + 1;
            ++line_;
            return rest.substr(0, end);
        }
        if (at_end_) return std::nullopt;
        if (rest.size() > longest_line) {
            ++line_;
            return Error{fmt::format("{}: the line is longer than {} bytes", place(), longest_line), format_hint};
        }
        buffer_.erase(0, std::exchange(consumed_, 0));
        const std::size_t kept = buffer_.size();
        buffer_.resize(kept + block_size);
        const ssize_t count = ::read(fd_.get(), buffer_.data() + kept, block_size);
        if (count < 0 && errno != EINTR) return read_error(path_, errno);
        buffer_.resize(kept + static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
        at_end_ = count == 0;
    }
}

Result<std::optional<LogEntry>> LogReader::next() {
    while (true) {
        const auto line = next_line();
        EXECUTOR_TRY(line);
        if (!*line) return std::nullopt;
        const std::string_view text = trim(without_bom(**line));
        if (text.empty() || text.starts_with('#')) continue;
        const auto entry = parse_candump_line(text);
        if (entry) return *entry;
        return Error{fmt::format("{}: cannot read '{}': {}", place(), excerpt(text), entry.error().message),
                     format_hint};
    }
}

Result<LogWriter> LogWriter::create(const std::filesystem::path& path) {
    EXECUTOR_TRY(check_log_format(path));
    UniqueFd fd{::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
    if (!fd) return write_error(path, errno);
    return LogWriter{path, std::move(fd)};
}

Result<void> LogWriter::flush() {
    const int code = write_all(fd_.get(), buffer_);
    buffer_.clear();
    if (code != 0) return write_error(path_, code);
    return {};
}

}  // namespace executor::can
