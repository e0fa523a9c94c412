#include "tools/ctl/convert.hpp"

#include <fmt/core.h>

#include "can/codec/log/log_file.hpp"

namespace executor::ctl {

Result<void> convert(const ConvertOptions& options, Console& console) {
    constexpr std::uint64_t frames_a_flush = 8192;
    auto reader = can::LogReader::open(options.input);
    EXECUTOR_TRY(reader);
    if (std::error_code ignored; std::filesystem::equivalent(options.input, options.output, ignored)) {
        return Error{fmt::format("writing '{}' would overwrite the input", options.output), "name another file"};
    }
    auto entry = reader->next();
    EXECUTOR_TRY(entry);
    auto writer = can::LogWriter::create(options.output);
    EXECUTOR_TRY(writer);

    std::uint64_t frames = 0;
    for (; entry && *entry; entry = reader->next()) {
        writer->append(**entry);
        if (++frames % frames_a_flush != 0) continue;
        EXECUTOR_TRY(writer->flush());
        console.show_progress(frames, reader->fraction_read());
    }
    EXECUTOR_TRY(writer->flush());
    for (const std::string& warning : writer->warnings()) console.warn(warning);
    if (!entry) {
        return Error{entry.error().message, fmt::format("{}; '{}' has the {} frames before that place",
                                                        entry.error().hint, options.output, frames)};
    }
    if (frames == 0) console.warn(fmt::format("the log '{}' has no frames", options.input));
    return {};
}

}  // namespace executor::ctl
