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

/// Creates or replaces a file.
Result<void> write_file(const std::filesystem::path& path, std::string_view bytes);

/// The same, but the file appears only once it is whole and on the disk.
Result<void> store_file(const std::filesystem::path& path, std::string_view bytes);

/// Finds out whether write_file() may succeed, and changes nothing.
Result<void> check_writable(const std::filesystem::path& path);

[[nodiscard]] Error write_error(const std::filesystem::path& path, int code);

}  // namespace executor
