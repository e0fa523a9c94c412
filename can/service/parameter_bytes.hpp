#pragma once

#include <bit>

#include "can/transport/bytes.hpp"
#include "src/support/parameter_text.hpp"

/// A parameter's value on the bus. Reals, and durations in seconds, are f32. Threads: any. Realtime: unsafe.
namespace executor::can {

struct ParameterLayout {
    std::string_view scalar;  ///< such as "f32"
    std::size_t element_size = 0;
    std::size_t count = 0;  ///< zero for a text or a file, which have no such form

    [[nodiscard]] std::size_t size() const noexcept { return element_size * count; }
};

[[nodiscard]] inline ParameterLayout layout_of(const runtime::detail::Value& value) {
    // By its alternatives.
    constexpr auto layouts = std::to_array<ParameterLayout>(
        {{"u8", 1, 1}, {"u32", 4, 1}, {"i32", 4, 1}, {"u64", 8, 1}, {"i64", 8, 1}, {"f32", 4, 1}, {"f32", 4, 1}});
    if (const auto* numbers = std::get_if<runtime::detail::Numbers>(&value)) return {"f32", 4, numbers->size()};
    return value.index() < layouts.size() ? layouts[value.index()] : ParameterLayout{};
}

void append_parameter(std::vector<std::uint8_t>& bytes, const runtime::detail::Value& value, std::endian order);

/// `present` with other bytes, as many as it has. A number whose bytes are the same keeps all its digits, and another
/// gets the fewest that say the same, so 0.3 is within a limit of 0.3. Nothing if they are no value of that type.
[[nodiscard]] std::optional<OwnedValue> parameter_from(Bytes bytes, const runtime::detail::Value& present,
                                                       std::endian order);

}  // namespace executor::can
