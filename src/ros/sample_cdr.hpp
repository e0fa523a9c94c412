#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "src/core/result.hpp"
#include "src/ros/cdr.hpp"
#include "src/ros/layout.hpp"

/// A sample as the message that msg_text() describes, and back. Threads: any. Realtime: unsafe.
namespace executor::ros {

/// Replaces what `message` holds. A list whose count is too high gives all its items.
void to_cdr(const Layout& layout, const std::byte* sample, std::string& message);

/// Leaves padding and the unused items of lists as they are. Returns false if the message is not of this type.
[[nodiscard]] bool from_cdr(const Layout& layout, std::string_view message, std::byte* sample);

/// The same two, for the last part of a message. An error says why it is not of this type.
void put_sample(const Layout& layout, const std::byte* sample, CdrWriter& writer);
Result<void> get_sample(const Layout& layout, CdrReader& reader, std::byte* sample);

}  // namespace executor::ros
