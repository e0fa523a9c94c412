#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "can/codec/frame_time.hpp"
#include "tools/hil/scenario.hpp"

/// Threads: any.
namespace executor::hil {

[[nodiscard]] inline double physical_of(const can::dbc::Signal& signal, std::uint64_t raw) noexcept {
    std::array<std::uint8_t, 64> data{};
    can::detail::write_raw(data.data(), signal.layout, raw);
    return can::detail::decode<double>(data.data(), signal.layout);
}

[[nodiscard]] inline Level level_of_raw(const can::dbc::Signal& signal, std::uint64_t raw) noexcept {
    using can::detail::Coding;
    const auto& layout = signal.layout;
    if (layout.coding == Coding::ieee_float) return static_cast<Level>(physical_of(signal, raw));
    const Level steps = layout.coding == Coding::signed_integer
                            ? static_cast<Level>(can::detail::sign_extend(raw, layout.bits))
                            : static_cast<Level>(raw);
    return layout.factor < 0 ? -steps : steps;
}

/// The physical value, with every bit of an unscaled one.
[[nodiscard]] inline Level number_of(const can::dbc::Signal& signal, std::uint64_t raw) noexcept {
    return can::detail::is_unscaled(signal.layout) ? level_of_raw(signal, raw)
                                                   : static_cast<Level>(physical_of(signal, raw));
}

/// The level of a physical difference. One that is meant as a whole number of steps, as 5.1 is of 0.1, is exactly that.
[[nodiscard]] inline Level level_of_span(const can::dbc::Signal& signal, Level span) noexcept {
    if (signal.layout.coding == can::detail::Coding::ieee_float || can::detail::is_unscaled(signal.layout)) return span;
    const Level steps = span / std::abs(static_cast<Level>(signal.layout.factor));
    return std::abs(steps - std::round(steps)) <= 1e-6L + std::abs(steps) * 1e-15L ? std::round(steps) : steps;
}

[[nodiscard]] inline Level level_of_physical(const can::dbc::Signal& signal, Level number) noexcept {
    const auto& layout = signal.layout;
    if (layout.coding != can::detail::Coding::ieee_float)
        return level_of_span(signal, number - static_cast<Level>(layout.offset));
    const double scaled = (static_cast<double>(number) - layout.offset) / layout.factor;
    return level_of_raw(signal, can::detail::nearest_raw(layout, scaled));
}

/// Physical values that it can certainly take.
[[nodiscard]] inline std::pair<double, double> range_of(const can::dbc::Signal& signal) noexcept {
    constexpr double most = 0x1p50;  // beyond which a double may round out of the range
    const auto& layout = signal.layout;
    if (layout.coding == can::detail::Coding::ieee_float) return {-most, most};
    const double first =
        std::max(static_cast<double>(can::detail::lowest_raw(layout)), -most) * layout.factor + layout.offset;
    const double last =
        std::min(static_cast<double>(can::detail::highest_raw(layout)), most) * layout.factor + layout.offset;
    return {std::min(first, last), std::max(first, last)};
}

/// With enough digits to tell it from the next.
[[nodiscard]] inline std::string show_number(const can::dbc::Signal& signal, std::uint64_t raw) {
    const auto& layout = signal.layout;
    if (can::detail::is_unscaled(layout)) return fmt::format("{:.0f}", level_of_raw(signal, raw));
    const double number = physical_of(signal, raw);
    if (layout.coding != can::detail::Coding::ieee_float) return fmt::format("{:.14g}", number);
    return layout.bits == 32 ? fmt::format("{}", static_cast<float>(number)) : fmt::format("{}", number);
}

/// Its label, or else the number with its unit.
[[nodiscard]] inline std::string show_value(const can::dbc::Signal& signal, std::uint64_t raw) {
    for (const can::dbc::Choice& choice : signal.choices) {
        if (((static_cast<std::uint64_t>(choice.raw) ^ raw) & can::detail::low_bits(signal.layout.bits)) == 0)
            return choice.label;
    }
    return fmt::format("{}{}{}", show_number(signal, raw), signal.unit.empty() ? "" : " ", signal.unit);
}

/// What a frame takes of its bus, at 500 kbit/s if that declares no rate.
[[nodiscard]] inline Duration wire_time(const model::Channel& bus, const can::Frame& frame) {
    return can::time_of(can::bits_of(can::shape_of(frame)), bus.bitrate != 0 ? bus.bitrate : 500'000, bus.data_bitrate);
}

[[nodiscard]] inline double in_seconds(Duration time) noexcept { return std::chrono::duration<double>{time}.count(); }

/// A moment of a scenario: "1.250 s".
[[nodiscard]] inline std::string show_time(Duration time) { return fmt::format("{:.3f} s", in_seconds(time)); }

}  // namespace executor::hil
