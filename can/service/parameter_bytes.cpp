#include "can/service/parameter_bytes.hpp"

#include <fmt/core.h>

#include <cfloat>
#include <cmath>

#include "src/support/text.hpp"

namespace executor::can {
namespace {

using runtime::detail::Numbers;
using runtime::detail::Value;
using Seconds = std::chrono::duration<double>;

std::uint64_t bits_of_real(double number) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::clamp<double>(number, -FLT_MAX, FLT_MAX)));
}

std::uint64_t bits_at(const Value& value, std::size_t index) {
    const auto bits = [&]<class T>(const T& each) -> std::uint64_t {
        if constexpr (std::is_same_v<T, Numbers>) return bits_of_real(each[index]);
        if constexpr (std::is_same_v<T, double>) return bits_of_real(each);
        if constexpr (std::is_same_v<T, Duration>) return bits_of_real(Seconds{each}.count());
        if constexpr (std::is_integral_v<T>) return static_cast<std::uint64_t>(each);
        return 0;
    };
    return std::visit(bits, value);
}

std::optional<double> real_of(std::uint64_t bits) {
    const auto number = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    return std::isfinite(number) ? parse_number<double>(fmt::format("{}", number)) : std::nullopt;
}

std::optional<OwnedValue> scalar_from(std::uint64_t bits, const Value& present) {
    const auto make = [&]<class T>(const T& /*each*/) -> std::optional<OwnedValue> {
        constexpr double longest = 1e9;  // seconds
        if constexpr (std::is_integral_v<T>) {
            if (!std::is_same_v<T, bool> || bits <= 1) return OwnedValue{static_cast<T>(bits)};
        } else if (const auto number = real_of(bits); number && std::is_same_v<T, double>) {
            return OwnedValue{*number};
        } else if (number && *number >= 0 && *number <= longest) {
            return OwnedValue{std::chrono::round<Duration>(Seconds{*number})};
        }
        return std::nullopt;
    };
    return std::visit(make, present);
}

}  // namespace

void append_parameter(std::vector<std::uint8_t>& bytes, const Value& value, std::endian order) {
    const ParameterLayout layout = layout_of(value);
    for (std::size_t i = 0; i < layout.count; ++i) {
        order == std::endian::big ? Packer{bytes}.big(bits_at(value, i), layout.element_size)
                                  : Packer{bytes}.little(bits_at(value, i), layout.element_size);
    }
}

std::optional<OwnedValue> parameter_from(Bytes bytes, const Value& present, std::endian order) {
    const std::size_t size = layout_of(present).element_size;
    const auto given = [&](std::size_t index) {
        const Bytes element = bytes.subspan(index * size, size);
        return order == std::endian::big ? big_endian<std::uint64_t>(element) : little_endian<std::uint64_t>(element);
    };
    const auto* before = std::get_if<Numbers>(&present);
    if (before == nullptr)
        return given(0) == bits_at(present, 0) ? OwnedValue{present} : scalar_from(given(0), present);
    std::vector<double> numbers{before->begin(), before->end()};
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        const auto number = given(i) == bits_of_real(numbers[i]) ? numbers[i] : real_of(given(i));
        if (!number) return std::nullopt;
        numbers[i] = *number;
    }
    return OwnedValue::of_numbers(std::move(numbers));
}

}  // namespace executor::can
