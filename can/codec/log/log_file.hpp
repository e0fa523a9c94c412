#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "can/codec/log/candump.hpp"
#include "can/codec/log/format.hpp"
#include "can/codec/log/measurement.hpp"
#include "can/codec/log/source.hpp"
#include "src/support/output_file.hpp"

/// A log's extension gives its format: .mcap, .asc, .blf, .trc, and the text of `candump -L` for any other. One that
/// is read may have .gz after that.
namespace executor::can {

/// Streams the frames of a log in constant memory. Threads: one at a time. Realtime: unsafe.
class LogReader {
public:
    [[nodiscard]] static Result<LogReader> open(const std::filesystem::path& path);

    /// From now on, an MCAP file's messages that are no frames are entries too.
    void give_messages() noexcept { parser_->gives_messages = true; }
    /// After that, a text's comments that begin with a time gather here, for the caller to clear.
    [[nodiscard]] std::vector<std::string>& events() noexcept { return parser_->events; }
    /// Null unless the log is an MCAP file.
    [[nodiscard]] const mcap::Reader* mcap() const noexcept { return parser_->mcap(); }

    /// The next entry, valid until the next call; nothing at the end. An error names the place, and ends the log.
    [[nodiscard]] Result<std::optional<LogEntry>> next();
    /// The same with no copy. Returns false at the end.
    [[nodiscard]] Result<bool> next(LogEntry& entry);

    /// Of the last entry: "file:line" in a text log.
    [[nodiscard]] std::string position() const { return parser_->position(source_); }

    /// From 0 to 1; nothing for a pipe.
    [[nodiscard]] std::optional<double> fraction_read() const noexcept;

    /// What was left out or had to be assumed so far.
    [[nodiscard]] std::vector<std::string> warnings() const;

private:
    LogReader(logs::Source source, std::unique_ptr<logs::IParser> parser)
        : source_{std::move(source)}, parser_{std::move(parser)} {}

    logs::Source source_;
    std::unique_ptr<logs::IParser> parser_;
    std::optional<Duration> shift_;  // known from the first frame on
};

/// Writes a log that can be read after each flush(). Threads: one at a time. Realtime: unsafe.
class LogWriter {
public:
    [[nodiscard]] static Result<LogWriter> create(const std::filesystem::path& path,
                                                  OldFile old = OldFile::is_set_aside);

    /// Where channels have numbers, gives the interface its own now, and not at its first frame.
    void declare(std::string_view interface) { encoder_->declare(interface, measurement_); }

    /// Buffers the entry until flush().
    void append(const LogEntry& entry) { encoder_->append(buffer_, entry, measurement_); }

    /// A whole line that starts with '#'. Returns false unless the log is the text of `candump -L`.
    bool append_comment(std::string_view line) {
        if (takes_comments_) buffer_ += line;
        return takes_comments_;
    }

    /// After a failure, the file is as the last flush left it.
    Result<void> flush();
    /// The last flush. An MCAP file then has its index.
    Result<void> finish();

    /// For messages that are no frames. Null unless the log is an MCAP file.
    [[nodiscard]] mcap::Writer* mcap() const noexcept { return encoder_->mcap(); }
    /// Whether that holds a chunk's worth, and should be flushed.
    [[nodiscard]] bool is_full() const noexcept;

    [[nodiscard]] OutputFile& file() noexcept { return file_; }

    /// What the format could not keep.
    [[nodiscard]] std::vector<std::string> warnings() const;

private:
    LogWriter(OutputFile file, std::unique_ptr<logs::IEncoder> encoder);
    [[nodiscard]] int write_buffer();
    [[nodiscard]] int write_header();

    OutputFile file_;
    std::unique_ptr<logs::IEncoder> encoder_;
    logs::Measurement measurement_;
    std::string buffer_;
    std::uint64_t header_size_ = 0;
    std::uint64_t body_size_ = 0;
    bool takes_comments_ = false;
    bool is_regular_;  // and not a pipe or a device, whose header cannot be written again
};

/// By its name. Threads: any.
[[nodiscard]] bool is_candump_log(const std::filesystem::path& path);
[[nodiscard]] bool is_mcap_log(const std::filesystem::path& path);

/// As check_output(), and also refuses the name of a format that is not written. Threads: any. Realtime: unsafe.
Result<void> check_log_output(const std::filesystem::path& path, OldFile old,
                              std::span<const std::filesystem::path> inputs = {});

}  // namespace executor::can
