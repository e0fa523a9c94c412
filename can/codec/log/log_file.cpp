#include "can/codec/log/log_file.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "can/codec/log/fields.hpp"
#include "can/codec/log/mcap_writer.hpp"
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
                                        Format{".mcap", logs::make_mcap_parser, logs::make_mcap_encoder},
                                        Format{".trc", logs::make_trc_parser, nullptr}};
    const std::filesystem::path extension = (logs::is_gzip_name(path.native()) ? path.stem() : path).extension();
    for (const Format& format : formats) {
        if (logs::is_word(extension.native(), format.extension)) return format;
    }
    return formats[0];
}

bool is_regular(int descriptor) {
    struct stat status {};
    return ::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

bool has_extension(const std::filesystem::path& path, std::initializer_list<std::string_view> extensions) {
    return std::ranges::any_of(extensions,
                               [&](std::string_view each) { return logs::is_word(path.extension().native(), each); });
}

Result<void> check_log_format(const std::filesystem::path& path) {
    const bool promises_another =
        has_extension(path, {".mf4", ".mdf",  ".pcap", ".pcapng", ".db",   ".mat",  ".parquet", ".csv",
                             ".tsv", ".xlsx", ".json", ".xml",    ".html", ".yaml", ".yml",     ".dbc",
                             ".gz",  ".bz2",  ".xz",   ".zst",    ".lz4",  ".zip",  ".7z",      ".tar"});
    if (format_of(path).make_encoder != nullptr && !promises_another) return {};
    return Error{"cannot write '" + path.string() +
                     "': " + (promises_another ? "no log is written in this format" : "this format can only be read"),
                 has_extension(path, {".csv"}) ? "`executor-ctl decode --csv` prints a table of the signals"
                                               : "name a .log, .asc, .blf or .mcap file"};
}

bool reads_as_log(const std::filesystem::path& path) {
    auto reader = LogReader::open(path);
    return reader && reader->next();
}

/// One that a power cut has torn must not keep the next start from recording.
bool is_named_or_reads_as_log(const std::filesystem::path& path) {
    return has_extension(path, {".log", ".asc", ".blf", ".mcap"}) || reads_as_log(path);
}

}  // namespace

bool is_candump_log(const std::filesystem::path& path) { return format_of(path).extension == ".log"; }
bool is_mcap_log(const std::filesystem::path& path) { return format_of(path).extension == ".mcap"; }

Result<void> check_log_output(const std::filesystem::path& path, OldFile old,
                              std::span<const std::filesystem::path> inputs) {
    EXECUTOR_TRY(
        check_output(path, "log", old == OldFile::is_set_aside ? is_named_or_reads_as_log : reads_as_log, inputs));
    return check_log_format(path);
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
    if (!shift_) {
        // Frames from before a trigger, in a log with no date.
        const auto lead = std::chrono::ceil<std::chrono::seconds>(std::max(Time{} - entry.frame.time, Duration{}));
        if (lead.count() > 0) {
            parser_->remarks.add("it starts before time 0 and has no date, so {} s are added to its times",
                                 static_cast<std::uint64_t>(lead.count()));
        }
        shift_ = lead;
    }
    entry.frame.time += *shift_;
    if (entry.frame.time < Time{} || entry.frame.time >= Time{logs::time_range}) {
        return Error{position() + ": the frame's time is negative, or after the year 2106",
                     "export the log again, with times that count from its start"};
    }
    return true;
}

std::optional<double> LogReader::fraction_read() const noexcept {
    if (source_.size() == 0) return std::nullopt;
    return std::min(static_cast<double>(source_.stored_position()) / static_cast<double>(source_.size()), 1.0);
}

std::vector<std::string> LogReader::warnings() const {
    std::vector<std::string> warnings;
    for (const auto& [text, count] : parser_->remarks.counts())
        warnings.push_back(source_.path() + ": " + fmt::format(fmt::runtime(text), count));
    return warnings;
}

LogWriter::LogWriter(OutputFile file, std::unique_ptr<logs::IEncoder> encoder)
    : file_{std::move(file)}, encoder_{std::move(encoder)}, is_regular_{is_regular(file_.descriptor())} {}

Result<LogWriter> LogWriter::create(const std::filesystem::path& path, OldFile old) {
    EXECUTOR_TRY(check_log_format(path));
    auto file = OutputFile::create(path, old);
    EXECUTOR_TRY(file);
    LogWriter writer{std::move(*file), format_of(path).make_encoder()};
    writer.takes_comments_ = is_candump_log(path);
    if (const int code = writer.is_regular_ ? writer.write_header() : 0; code != 0) return write_error(path, code);
    return writer;
}

Result<void> LogWriter::flush() {
    if (mcap() != nullptr) EXECUTOR_TRY(mcap()->health());
    if (mcap() != nullptr ? mcap()->held() == 0 : buffer_.empty()) return {};
    EXECUTOR_TRY(measurement_.check());
    const int code = write_buffer();
    buffer_.clear();
    if (code == 0) return {};
    // Half a line or half a container would make other programs refuse the file.
    const auto whole = static_cast<off_t>(header_size_ + body_size_);
    if (is_regular_ && ::ftruncate(file_.descriptor(), whole) == 0) ::lseek(file_.descriptor(), whole, SEEK_SET);
    return write_error(file_.path(), code);
}

Result<void> LogWriter::finish() {
    EXECUTOR_TRY(flush());
    if (mcap() == nullptr) return {};
    return mcap()->finish([&](std::string_view bytes) {
        const int code = write_all(file_.descriptor(), bytes);
        return code == 0 ? Result<void>{} : write_error(file_.path(), code);
    });
}

bool LogWriter::is_full() const noexcept { return mcap() != nullptr && mcap()->held() >= mcap::chunk_size; }

std::vector<std::string> LogWriter::warnings() const {
    std::vector<std::string> warnings = measurement_.warnings();
    for (std::string& warning : warnings) warning.insert(0, file_.path().string() + ": ");
    return warnings;
}

/// In an order that a kill may interrupt anywhere: the start before the frames that count from it, and the size after.
int LogWriter::write_buffer() {
    if (const int code = body_size_ == 0 ? write_header() : 0; code != 0) return code;
    encoder_->seal(buffer_);
    if (const int code = write_all(file_.descriptor(), buffer_); code != 0) return code;
    body_size_ += buffer_.size();
    return is_regular_ ? write_header() : 0;
}

int LogWriter::write_header() {
    const std::string header = encoder_->header(measurement_, body_size_);
    if (std::exchange(header_size_, header.size()) == 0) return write_all(file_.descriptor(), header);
    return !is_regular_ || ::pwrite(file_.descriptor(), header.data(), header.size(), 0) >= 0 ? 0 : errno;
}

}  // namespace executor::can
