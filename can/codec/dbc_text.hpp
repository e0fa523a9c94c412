#pragma once

#include <string>
#include <string_view>

namespace executor::can::dbc {

/// A DBC file's bytes as UTF-8, with lines that end in a line feed. The format names no encoding: this takes UTF-8,
/// UTF-16 with a BOM, GBK and cp1252. Threads: any. Realtime: unsafe.
[[nodiscard]] std::string to_text(std::string_view bytes);

}  // namespace executor::can::dbc
