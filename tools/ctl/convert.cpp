#include "tools/ctl/convert.hpp"

#include <fmt/core.h>

#include "can/codec/log/mcap_reader.hpp"
#include "src/support/file.hpp"
#include "tools/ctl/log_stream.hpp"
#include "tools/ctl/message_copier.hpp"
#include "tools/ctl/signal_channels.hpp"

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

/// Nothing without a DBC file.
Result<std::optional<SignalChoice>> choose_signals(const ConvertOptions& options, Console& console) {
    if (options.dbc_files.empty()) return std::nullopt;
    if (!can::is_mcap_log(options.output)) {
        return Error{fmt::format("'{}' has no room for the signals of --dbc", options.output),
                     "name an .mcap file, or print them with `executor-ctl decode`"};
    }
    auto choice = SignalChoice::make(options.dbc_files, {}, {}, console);
    EXECUTOR_TRY(choice);
    return std::move(*choice);
}

/// Returns the number of frames.
Result<std::uint64_t> copy_entries(const ConvertOptions& options, LogStream& stream, SignalChoice* choice,
                                   can::LogWriter& writer, Console& console) {
    constexpr std::uint64_t frames_a_flush = 8192;
    const auto keeps_ros_profile = [](const can::mcap::Reader* reader) { return reader->profile() == "ros2"; };
    if (writer.mcap() != nullptr &&
        (choice != nullptr || !std::ranges::all_of(stream.mcap_readers(), keeps_ros_profile)))
        writer.mcap()->allow_any_encoding();
    MessageCopier copier{stream, writer,
                         choice == nullptr && options.selection.ids.empty() && options.selection.interfaces.empty()};
    std::optional<SignalChannels> signals;
    if (choice != nullptr) {
        signals.emplace(*choice, *writer.mcap());
        stream.join_transfers(choice->buses());
    }
    std::uint64_t frames = 0;
    while (const can::LogEntry* entry = stream.next()) {
        copier.add(*entry);
        const bool is_frame = entry->message == nullptr && !stream.is_joined(*entry);
        if (is_frame) writer.append(*entry);
        if (signals && entry->message == nullptr) signals->add(*entry);
        if ((is_frame && ++frames % frames_a_flush == 0) || writer.is_full()) EXECUTOR_TRY(writer.flush());
    }
    copier.finish();
    EXECUTOR_TRY(writer.finish());
    for (const std::string& warning : writer.warnings()) console.warn(warning);
    copier.warn(options.output, console);
    if (choice == nullptr) return frames;
    if (const Result<void> decoded = choice->finish(); !decoded) {
        if (choice->is_full()) return Error{decoded.error().message, "choose frames with --interface and --id"};
        console.warn(decoded.error().message);
    }
    return frames;
}

}  // namespace

Result<void> convert(const ConvertOptions& options, Console& console) {
    const std::vector<std::filesystem::path> inputs{options.inputs.begin(), options.inputs.end()};
    EXECUTOR_TRY(can::check_log_output(options.output, OldFile::stays_until_commit, inputs));
    auto choice = choose_signals(options, console);
    EXECUTOR_TRY(choice);
    auto stream = LogStream::open(options.inputs, options.selection, LogStream::Times::as_logged, console,
                                  LogStream::Entries::messages_too);
    EXECUTOR_TRY(stream);
    auto writer = can::LogWriter::create(options.output, OldFile::stays_until_commit);
    EXECUTOR_TRY(writer);

    const auto frames = copy_entries(options, *stream, *choice ? &**choice : nullptr, *writer, console);
    EXECUTOR_TRY(frames);
    if (const auto whole = stream->finish(); !whole) {
        const Error& error = whole.error();
        if (stream->has_frames()) {
            const std::string kept = stream->selected() > 0 && writer->file().salvage()
                                         ? fmt::format("has the {} frames {}", *frames,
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
