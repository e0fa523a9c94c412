#include "src/ros/layout.hpp"

#include <algorithm>

namespace executor::ros {
namespace {

constexpr bool is_upper(char c) noexcept { return c >= 'A' && c <= 'Z'; }
constexpr bool is_lower(char c) noexcept { return c >= 'a' && c <= 'z'; }
constexpr bool is_digit(char c) noexcept { return c >= '0' && c <= '9'; }

/// "leadDistance_" gives "lead_distance".
std::string snake_case(std::string_view name) {
    std::string result;
    char before = '_';
    for (const char c : name) {
        if (is_upper(c) || is_lower(c) || is_digit(c)) {
            const bool follows_small = is_lower(before) || is_digit(before);
            if (!result.empty() && !is_upper(before) && (!follows_small || is_upper(c))) result += '_';
            result += is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
        }
        before = c;
    }
    return is_lower(result[0]) ? result : 'x' + result;
}

Layout::Field scalar_field(const ipc::detail::FieldConfig& config) {
    const std::string bits{config.type.substr(1)};
    const char* const kind = config.type[0] == 'f' ? "float" : (config.type[0] == 'i' ? "int" : "uint");
    return {
        .name = {}, .scalar = config.declared.starts_with("bool") ? "bool" : kind + bits, .size = std::stoul(bits) / 8};
}

}  // namespace

std::string camel_case(std::string_view name) {
    std::string result;
    bool begins_word = true;
    for (const char c : name) {
        const bool is_kept = is_upper(c) || is_lower(c) || is_digit(c);
        if (is_kept) result += begins_word && is_lower(c) ? static_cast<char>(c - 'a' + 'A') : c;
        begins_word = !is_kept;
    }
    return is_upper(result[0]) ? result : 'X' + result;
}

Layouts::Layouts(std::string_view system, std::span<const ipc::detail::FieldConfig> fields)
    : Layouts{fields, snake_case(system) + "_msgs"} {}

Layouts::Layouts(std::span<const ipc::detail::FieldConfig> fields, std::string package)
    : package_{std::move(package)}, fields_{fields} {
    // In the order of the file, so that it does not matter which of two like names is asked for first.
    for (const ipc::detail::FieldConfig& field : fields) of(field.owner, 0);
}

const Layout& Layouts::of(std::string_view type, std::size_t size) {  // NOLINT(misc-no-recursion)
    if (const auto known = layouts_.find(std::string{type}); known != layouts_.end()) return known->second;
    Layout layout{package_, camel_case(type)};
    bool has_fixed_name = false;
    for (const ipc::detail::FieldConfig& config : fields_) {
        if (config.owner != type) continue;
        Layout::Field field = config.size == 0 ? scalar_field(config) : Layout::Field{.name = {}, .size = config.size};
        if (config.size > 0) field.nested = &of(config.type, config.size);
        field.offset = config.offset;
        field.count = config.count;
        field.name = snake_case(config.name);
        while (std::ranges::count(layout.fields, field.name, &Layout::Field::name) > 0) field.name += '2';
        layout.is_list = config.is_bounded;
        layout.is_text = layout.is_list && config.declared == "string";
        if (const std::size_t slash = config.ros_owner.find('/'); slash != std::string_view::npos) {
            layout.package = config.ros_owner.substr(0, slash);
            layout.is_of_ros = true;
            field.declared = config.declared;
        }
        if (!config.ros_owner.empty()) layout.name = config.ros_owner.substr(config.ros_owner.find('/') + 1);
        has_fixed_name = !config.ros_owner.empty();
        if (layout.is_list) layout.fields.clear();  // its count is the sequence's
        layout.fields.push_back(std::move(field));
    }
    if (layout.fields.empty()) layout.fields.push_back({.name = "data", .scalar = "uint8", .size = 1, .count = size});
    const auto has_its_name = [&](const auto& other) {
        return other.second.package == layout.package && other.second.name == layout.name;
    };
    while (!has_fixed_name && std::ranges::any_of(layouts_, has_its_name)) layout.name += '2';
    return layouts_.emplace(type, std::move(layout)).first->second;
}

}  // namespace executor::ros
