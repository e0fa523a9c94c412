#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>

#include "can/codec/dbc.hpp"

/// Threads: any.
namespace executor::hil {

[[nodiscard]] inline double physical_of(const can::dbc::Signal& signal, std::uint64_t raw) noexcept {
    std::array<std::uint8_t, 64> data{};
    can::detail::write_raw(data.data(), signal.layout, raw);
    return can::detail::decode<double>(data.data(), signal.layout);
}

/// Its label, or else the number with its unit.
[[nodiscard]] inline std::string show_value(const can::dbc::Signal& signal, std::uint64_t raw) {
    for (const can::dbc::Choice& choice : signal.choices) {
        if (((static_cast<std::uint64_t>(choice.raw) ^ raw) & can::detail::low_bits(signal.layout.bits)) == 0)
            return choice.label;
    }
    return fmt::format("{:.10g}{}{}", physical_of(signal, raw), signal.unit.empty() ? "" : " ", signal.unit);
}

[[nodiscard]] inline double in_seconds(Duration time) noexcept { return std::chrono::duration<double>{time}.count(); }

/// A moment of a scenario: "1.250 s".
[[nodiscard]] inline std::string show_time(Duration time) { return fmt::format("{:.3f} s", in_seconds(time)); }

}  // namespace executor::hil
