#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "src/core/result.hpp"

/// The one way from users' bytes to text, for the tools. Threads: any. Realtime: unsafe.
namespace executor {

/// As UTF-8 with no BOM, and with lines that end in a line feed. It takes UTF-8, UTF-16 and UTF-32 with a BOM, GBK
/// and cp1252.
[[nodiscard]] std::string decode_text(std::string_view bytes);

/// A whole file in that form. One of more than `limit` bytes is refused.
[[nodiscard]] Result<std::string> read_text_file(const std::filesystem::path& path, std::size_t limit);

/// An excerpt that stays text in HTML and XML.
[[nodiscard]] std::string escape_markup(std::string_view text, std::size_t limit = 1000);

}  // namespace executor
