#include "tools/ctl/convert.hpp"

#include <fmt/core.h>

#include "src/support/file.hpp"
#include "tools/ctl/log_stream.hpp"

namespace executor::ctl {
namespace {

/// In `convert *.log`, the last of the inputs is taken for the output.
Result<void> keep_earlier_output(const std::filesystem::path& output, Console& console) {
    std::error_code failure;
    if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(output, failure)) ||
        std::filesystem::is_empty(output, failure))
        return {};
    const std::filesystem::path aside = dated_name(output, std::time(nullptr));
    std::filesystem::rename(output, aside, failure);
    if (failure) return write_error(aside, failure.value());
    console.say(fmt::format("the earlier '{}' is now '{}'", output.string(), aside.filename().string()));
    return {};
}

}  // namespace

Result<void> convert(const ConvertOptions& options, Console& console) {
    constexpr std::uint64_t frames_a_flush = 8192;
    const std::vector<std::filesystem::path> inputs{options.inputs.begin(), options.inputs.end()};
    EXECUTOR_TRY(can::check_log_output(options.output, OldFile::stays_until_commit, inputs));
    auto stream = LogStream::open(options.inputs, options.selection, LogStream::Times::as_logged, console);
    EXECUTOR_TRY(stream);
    auto writer = can::LogWriter::create(options.output, OldFile::stays_until_commit);
    EXECUTOR_TRY(writer);

    while (const can::LogEntry* entry = stream->next()) {
        writer->append(*entry);
        if (stream->selected() % frames_a_flush == 0) EXECUTOR_TRY(writer->flush());
    }
    EXECUTOR_TRY(writer->flush());
    for (const std::string& warning : writer->warnings()) console.warn(warning);
    if (const auto whole = stream->finish(); !whole) {
        const Error& error = whole.error();
        if (stream->has_frames()) {
            const std::string kept = stream->selected() > 0 && writer->file().salvage()
                                         ? fmt::format("has the {} frames {}", stream->selected(),
                                                       inputs.size() > 1 ? "that could be read" : "before that place")
                                         : "is as it was";
            return Error{error.message, fmt::format("{}; '{}' {}", error.hint, options.output, kept)};
        }
        console.warn(error.message);
    }
    if (inputs.size() > 1) EXECUTOR_TRY(keep_earlier_output(options.output, console));
    return writer->file().commit();
}

}  // namespace executor::ctl
