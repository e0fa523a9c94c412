#include "tests/support/files.hpp"

#include <cstdlib>

#include "can/codec/log/log_file.hpp"
#include "src/support/file.hpp"
#include "src/support/output_file.hpp"

namespace executor::test {

namespace fs = std::filesystem;

TempDir::TempDir() {
    std::string pattern = fs::temp_directory_path() / "executor-test-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) throw std::runtime_error{"cannot create " + pattern};
    path_ = pattern;
}

TempDir::~TempDir() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

std::string TempDir::write(std::string_view name, std::string_view text) const {
    must(write_file(path_ / name, text));
    return path_ / name;
}

std::string read_text(const fs::path& path) { return must(read_file(path, std::size_t{1} << 30U)); }

std::vector<can::Frame> read_frames(const fs::path& log) {
    auto reader = must(can::LogReader::open(log));
    std::vector<can::Frame> frames;
    while (const auto entry = must(reader.next())) frames.push_back(entry->frame);
    return frames;
}

fs::path source_folder() { return EXECUTOR_SOURCE_DIR; }

fs::path build_folder() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path().parent_path(); }

fs::path can_data() {
    const char* chosen = std::getenv("EXECUTOR_CAN_DATA");  // NOLINT(concurrency-mt-unsafe)
    return chosen != nullptr ? chosen : source_folder().parent_path() / "shared/can-data";
}

}  // namespace executor::test
