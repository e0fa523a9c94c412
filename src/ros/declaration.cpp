#include "src/ros/declaration.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace executor::ros {
namespace {

constexpr std::array primitives{
    Primitive{"int8", "i8", "int8", 2},        Primitive{"uint8", "u8", "uint8", 3},
    Primitive{"int16", "i16", "short", 4},     Primitive{"uint16", "u16", "unsigned short", 5},
    Primitive{"int32", "i32", "long", 6},      Primitive{"uint32", "u32", "unsigned long", 7},
    Primitive{"int64", "i64", "long long", 8}, Primitive{"uint64", "u64", "unsigned long long", 9},
    Primitive{"float32", "f32", "float", 10},  Primitive{"float64", "f64", "double", 11},
    Primitive{"char", "u8", "uint8", 3},       Primitive{"bool", "bool", "boolean", 15},
    Primitive{"byte", "u8", "octet", 16},      Primitive{"string", "", "string", 17}};

/// Zero unless it is a whole number.
std::size_t count_of(std::string_view text) noexcept {
    std::size_t count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    return error == std::errc{} && end == text.data() + text.size() ? count : 0;
}

}  // namespace

const Primitive* primitive_named(std::string_view name) noexcept {
    const auto* const found = std::ranges::find(primitives, name, &Primitive::name);
    return found != primitives.end() ? found : nullptr;
}

std::optional<Declaration> Declaration::parse(std::string_view text) {
    Declaration declaration;
    if (const std::size_t open = text.find('['); open != std::string_view::npos) {
        if (!text.ends_with(']')) return std::nullopt;
        const std::string_view size = text.substr(open + 1, text.size() - open - 2);
        declaration.shape = size.empty() ? Shape::unbounded : (size.starts_with("<=") ? Shape::bounded : Shape::array);
        declaration.count = count_of(size.substr(declaration.shape == Shape::bounded ? 2 : 0));
        if (declaration.count == 0 && !size.empty()) return std::nullopt;
        text = text.substr(0, open);
    }
    if (constexpr std::string_view bounded = "string<="; text.starts_with(bounded)) {
        declaration.longest_string = count_of(text.substr(bounded.size()));
        if (declaration.longest_string == 0) return std::nullopt;
        text = "string";
    }
    declaration.element = text;
    return declaration;
}

std::string Declaration::text() const {
    std::string whole = element;
    if (longest_string > 0) whole.append("<=").append(std::to_string(longest_string));
    if (shape == Shape::single) return whole;
    return whole.append(shape == Shape::bounded ? "[<=" : "[").append(count > 0 ? std::to_string(count) : "") += ']';
}

}  // namespace executor::ros
