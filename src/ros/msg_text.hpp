#pragma once

#include <string>
#include <string_view>

#include "src/ros/declaration.hpp"
#include "src/ros/layout.hpp"

/// A type in the language of .msg files. Threads: any. Realtime: unsafe.
namespace executor::ros {

/// "ecu_msgs/msg/Objects"
[[nodiscard]] std::string type_name(const Layout& layout);

/// "ecu_msgs/Objects", as a field names it.
[[nodiscard]] std::string part_name(const Layout& layout);

[[nodiscard]] Declaration declaration_of(const Layout& layout, const Layout::Field& field);

/// The type, and then each message within it once.
[[nodiscard]] std::vector<const Layout*> parts_of(const Layout& layout);

/// The text whose SHA-256 is the type's hash, RIHS01, by REP 2011.
[[nodiscard]] std::string description_of(const Layout& layout);

/// The type's own file.
[[nodiscard]] std::string msg_text(const Layout& layout);

/// That and the files of all types within it, as a recording keeps them.
[[nodiscard]] std::string msg_text_with_parts(const Layout& layout);

/// What stands before the file of such a part, which is named "package/Type".
[[nodiscard]] std::string part_heading(std::string_view name);

}  // namespace executor::ros
