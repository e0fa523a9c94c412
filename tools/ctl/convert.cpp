#include "tools/ctl/convert.hpp"

#include <fmt/core.h>

#include "can/codec/log/log_file.hpp"

namespace executor::ctl {

Result<void> convert(const ConvertOptions& options, Console& console) {
    constexpr std::uint64_t frames_a_flush = 8192;
    auto reader = can::LogReader::open(options.input);
    EXECUTOR_TRY(reader);
    const std::filesystem::path input = options.input;
    EXECUTOR_TRY(can::check_log_output(options.output, OldFile::stays_until_commit, {&input, 1}));
    auto entry = reader->next();
    EXECUTOR_TRY(entry);
    auto writer = can::LogWriter::create(options.output, OldFile::stays_until_commit);
    EXECUTOR_TRY(writer);

    std::uint64_t frames = 0;
    for (; entry && *entry; entry = reader->next()) {
        writer->append(**entry);
        if (++frames % frames_a_flush != 0) continue;
        EXECUTOR_TRY(writer->flush());
        console.show_progress(frames, reader->fraction_read());
    }
    EXECUTOR_TRY(writer->flush());
    for (const std::string& warning : reader->warnings()) console.warn(warning);
    for (const std::string& warning : writer->warnings()) console.warn(warning);
    if (!entry) {
        const std::string kept =
            writer->file().salvage() ? fmt::format("has the {} frames before that place", frames) : "is as it was";
        return Error{entry.error().message, fmt::format("{}; '{}' {}", entry.error().hint, options.output, kept)};
    }
    EXECUTOR_TRY(writer->file().commit());
    if (frames == 0) console.warn(fmt::format("the log '{}' has no frames", options.input));
    return {};
}

}  // namespace executor::ctl
