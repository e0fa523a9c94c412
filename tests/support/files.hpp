#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <executor/codec/frame.hpp>

#include "src/core/result.hpp"

namespace executor::test {

/// A folder that is removed with this object.
class TempDir {
public:
    TempDir();
    TempDir(const TempDir&) = delete;
    TempDir& operator=(const TempDir&) = delete;
    ~TempDir();

    [[nodiscard]] std::string operator/(std::string_view name) const { return path_ / name; }
    /// Returns the file's path.
    std::string write(std::string_view name, std::string_view text) const;  // NOLINT(*-nodiscard)

private:
    std::filesystem::path path_;
};

/// The value of a Result that a test relies on. An error ends the test.
template <class T>
T must(Result<T> result) {  // NOLINT(*-unnecessary-value-param): moved from, unless void
    if (!result) throw std::runtime_error{result.error().report()};
    if constexpr (!std::is_void_v<T>) return std::move(*result);
}

[[nodiscard]] std::string read_text(const std::filesystem::path& path);
[[nodiscard]] std::vector<can::Frame> read_frames(const std::filesystem::path& log);

[[nodiscard]] std::filesystem::path source_folder();
[[nodiscard]] std::filesystem::path build_folder();

/// Other people's recordings and DBC files, which are not part of the project: $EXECUTOR_CAN_DATA, or
/// ../shared/can-data. The folder may not exist.
[[nodiscard]] std::filesystem::path can_data();

}  // namespace executor::test
