// For tools/fuzz. The first byte picks a format, and the rest is the log. Whatever is read must be a possible frame,
// and must come back from each writer.

#include <cstdlib>
#include <string>
#include <vector>

#include "can/codec/frame_rules.hpp"
#include "can/codec/log/log_file.hpp"
#include "src/support/file.hpp"
#include "src/support/output_file.hpp"

namespace executor::can {
namespace {

void require(bool condition) {
    if (!condition) std::abort();
}

/// Without what a format may change: the time, and the details of an error.
std::vector<Frame> read_and_copy(const std::filesystem::path& log, LogWriter* copy) {
    std::vector<Frame> frames;
    auto reader = LogReader::open(log);
    for (auto entry = reader->next(); entry && *entry && frames.size() < 200; entry = reader->next()) {
        Frame frame = (*entry)->frame;
        require(is_wire_length(frame.length) && (frame.fd ? !frame.remote : frame.length <= 8));
        require(frame.id <= (frame.extended || frame.error ? max_extended_id : max_standard_id));
        if (copy != nullptr) copy->append(**entry);
        frame.time = {};
        frames.push_back(frame.error ? Frame{.error = true} : frame);
    }
    return frames;
}

void check(std::size_t choice, std::string_view bytes) {
    constexpr std::array extensions{".log", ".asc", ".blf", ".mcap", ".trc"};
    const std::string stem = std::filesystem::temp_directory_path() / ("log-fuzz-" + std::to_string(::getpid()));
    const std::string input = stem + extensions[choice % 5];
    const std::string output = stem + "-copy" + extensions[choice / 5 % 4];
    require(static_cast<bool>(write_file(input, bytes)));
    std::filesystem::remove(output);
    auto writer = LogWriter::create(output);
    const std::vector<Frame> frames = read_and_copy(input, &*writer);
    require(writer->finish() && read_and_copy(output, nullptr) == frames);
}

}  // namespace
}  // namespace executor::can

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    if (size > 0) executor::can::check(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
    return 0;
}
