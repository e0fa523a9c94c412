#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Threads: any. Realtime: unsafe.
namespace executor::ros {

/// A type that ROS 2 has built in.
struct Primitive {
    std::string_view name;
    std::string_view scalar;  ///< as a system file names it; empty for a string
    std::string_view idl;
    unsigned id;  ///< in a type's description
};

/// Null for any other name.
[[nodiscard]] const Primitive* primitive_named(std::string_view name) noexcept;

/// A field's type as a .msg file writes it, such as "float64[<=9]" or "std_msgs/Header".
struct Declaration {
    enum class Shape : std::uint8_t { single, array, bounded, unbounded };

    /// Nothing if it is malformed.
    [[nodiscard]] static std::optional<Declaration> parse(std::string_view text);
    [[nodiscard]] std::string text() const;

    std::string element;
    std::size_t longest_string = 0;  ///< zero: no bound
    Shape shape{};
    std::size_t count = 0;
};

}  // namespace executor::ros
