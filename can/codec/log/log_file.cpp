#include "can/codec/log/log_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "can/codec/log/fields.hpp"
#include "src/support/file.hpp"

namespace executor::can {
namespace {

struct Format {
    std::string_view extension;
    std::unique_ptr<logs::IParser> (*make_parser)();
    std::unique_ptr<logs::IEncoder> (*make_encoder)();
};

const Format& format_of(const std::filesystem::path& path) {
    static constexpr std::array formats{Format{".log", logs::make_candump_parser, logs::make_candump_encoder},
                                        Format{".asc", logs::make_asc_parser, logs::make_asc_encoder},
                                        Format{".blf", logs::make_blf_parser, logs::make_blf_encoder},
                                        Format{".trc", logs::make_trc_parser, nullptr}};
    for (const Format& format : formats) {
        if (logs::is_word(path.extension().native(), format.extension)) return format;
    }
    return formats[0];
}

bool is_regular(const UniqueFd& fd) {
    struct stat status {};
    return ::fstat(fd.get(), &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

Result<void> check_log_format(const std::filesystem::path& path) {
    if (format_of(path).make_encoder != nullptr) return {};
    return Error{"cannot write '" + path.string() + "': this format can only be read",
                 "name a .log, .asc or .blf file"};
}

Result<LogReader> LogReader::open(const std::filesystem::path& path) {
    auto source = logs::Source::open(path);
    EXECUTOR_TRY(source);
    return LogReader{std::move(*source), format_of(path).make_parser()};
}

Result<std::optional<LogEntry>> LogReader::next() {
    LogEntry entry;
    const auto found = next(entry);
    EXECUTOR_TRY(found);
    return *found ? std::optional{entry} : std::nullopt;
}

Result<bool> LogReader::next(LogEntry& entry) {
    entry = {};
    auto found = parser_->next(source_, entry);
    if (!found || !*found) return found;
    if (entry.frame.time < Time{} || entry.frame.time >= Time{logs::time_range}) {
        return Error{position() + ": the frame's time is negative, or after the year 2106",
                     "export the log again, with times that count from its start"};
    }
    return true;
}

std::optional<double> LogReader::fraction_read() const noexcept {
    if (source_.size() == 0) return std::nullopt;
    return std::min(static_cast<double>(source_.position()) / static_cast<double>(source_.size()), 1.0);
}

LogWriter::LogWriter(std::filesystem::path path, UniqueFd fd, std::unique_ptr<logs::IEncoder> encoder)
    : path_{std::move(path)}, fd_{std::move(fd)}, encoder_{std::move(encoder)}, is_regular_{is_regular(fd_)} {}

Result<LogWriter> LogWriter::create(const std::filesystem::path& path) {
    EXECUTOR_TRY(check_log_format(path));
    UniqueFd fd{::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
    if (!fd) return write_error(path, errno);
    LogWriter writer{path, std::move(fd), format_of(path).make_encoder()};
    if (const int code = writer.is_regular_ ? writer.write_header() : 0; code != 0) return write_error(path, code);
    return writer;
}

Result<void> LogWriter::flush() {
    if (buffer_.empty()) return {};
    EXECUTOR_TRY(measurement_.check());
    const int code = write_buffer();
    buffer_.clear();
    if (code == 0) return {};
    // Half a line or half a container would make other programs refuse the file.
    const auto whole = static_cast<off_t>(header_size_ + body_size_);
    if (is_regular_ && ::ftruncate(fd_.get(), whole) == 0) ::lseek(fd_.get(), whole, SEEK_SET);
    return write_error(path_, code);
}

std::vector<std::string> LogWriter::warnings() const {
    std::vector<std::string> warnings = measurement_.warnings();
    for (std::string& warning : warnings) warning.insert(0, path_.string() + ": ");
    return warnings;
}

/// In an order that a kill may interrupt anywhere: the start before the frames that count from it, and the size after.
int LogWriter::write_buffer() {
    if (const int code = body_size_ == 0 ? write_header() : 0; code != 0) return code;
    encoder_->seal(buffer_);
    if (const int code = write_all(fd_.get(), buffer_); code != 0) return code;
    body_size_ += buffer_.size();
    return is_regular_ ? write_header() : 0;
}

int LogWriter::write_header() {
    const std::string header = encoder_->header(measurement_, body_size_);
    if (std::exchange(header_size_, header.size()) == 0) return write_all(fd_.get(), header);
    return !is_regular_ || ::pwrite(fd_.get(), header.data(), header.size(), 0) >= 0 ? 0 : errno;
}

}  // namespace executor::can
