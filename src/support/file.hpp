#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "src/core/result.hpp"

/// Threads: any. Realtime: unsafe.
namespace executor {

/// Reads a whole file, and refuses one of more than `limit` bytes.
[[nodiscard]] Result<std::string> read_file(const std::filesystem::path& path, std::size_t limit);

/// Writes all of `bytes`. Returns 0 or the errno.
[[nodiscard]] int write_all(int fd, std::string_view bytes) noexcept;

[[nodiscard]] Error write_error(const std::filesystem::path& path, int code);

}  // namespace executor
