#include "src/ros/msg_text.hpp"

#include <algorithm>

namespace executor::ros {
namespace {

/// A field that is one bounded list is written as that list's items, since ROS 2 has such lists itself.
const Layout::Field* written_as(const Layout::Field* field) {
    const bool is_list =
        field->nested != nullptr && field->nested->is_list && !field->nested->is_text && field->count == 0;
    return is_list ? field->nested->fields.data() : field;
}

}  // namespace

std::string type_name(const Layout& layout) { return layout.package + "/msg/" + layout.name; }

std::string part_name(const Layout& layout) { return layout.package + '/' + layout.name; }

Declaration declaration_of(const Layout& layout, const Layout::Field& field) {
    using enum Declaration::Shape;
    if (auto declared = field.declared.empty() ? std::nullopt : Declaration::parse(field.declared)) return *declared;
    const Layout::Field& shape = *written_as(&field);
    const bool is_text = shape.nested != nullptr && shape.nested->is_text;
    return {.element = is_text ? "string" : (shape.nested != nullptr ? part_name(*shape.nested) : shape.scalar),
            .longest_string = is_text ? shape.nested->fields[0].count : 0,
            .shape = shape.count == 0 ? single : (layout.is_list || &shape != &field ? bounded : array),
            .count = shape.count};
}

std::vector<const Layout*> parts_of(const Layout& layout) {
    std::vector<const Layout*> parts{&layout};
    for (std::size_t i = 0; i < parts.size(); ++i) {
        for (const Layout::Field& field : parts[i]->fields) {
            const Layout* const nested = written_as(&field)->nested;
            // One message may have several layouts, with different bounds.
            const auto is_it = [&](const Layout* part) { return part_name(*part) == part_name(*nested); };
            if (nested != nullptr && !nested->is_text && std::ranges::none_of(parts, is_it)) parts.push_back(nested);
        }
    }
    return parts;
}

std::string msg_text(const Layout& layout) {
    std::string text;
    for (const Layout::Field& field : layout.fields) {
        text.append(declaration_of(layout, field).text()).append(" ").append(field.name);
        text.append(field.initial.empty() ? "" : " ").append(field.initial) += '\n';
    }
    return text;
}

std::string msg_text_with_parts(const Layout& layout) {
    std::string text;
    for (const Layout* part : parts_of(layout))
        text += (part != &layout ? part_heading(part_name(*part)) : "") + msg_text(*part);
    return text;
}

std::string part_heading(std::string_view name) { return std::string(80, '=').append("\nMSG: ").append(name) + '\n'; }

std::string description_of(const Layout& layout) {
    constexpr unsigned nested_id = 1;
    constexpr unsigned bounded_string_id = 21;
    constexpr unsigned ids_in_a_shape = 48;
    const auto describe = [](const Layout& part) {
        std::string json = R"({"type_name": ")" + type_name(part) + R"(", "fields": [)";
        for (const Layout::Field& field : part.fields) {
            auto [element, longest_string, shape, count] = declaration_of(part, field);
            const Primitive* const primitive = primitive_named(element);
            const unsigned id =
                primitive == nullptr ? nested_id : (longest_string > 0 ? bounded_string_id : primitive->id);
            json.append(json.back() == '[' ? "" : ", ").append(R"({"name": ")").append(field.name);
            json.append(R"(", "type": {"type_id": )")
                .append(std::to_string(id + ids_in_a_shape * static_cast<unsigned>(shape)));
            json.append(R"(, "capacity": )").append(std::to_string(count));
            json.append(R"(, "string_capacity": )").append(std::to_string(longest_string));
            json.append(R"(, "nested_type_name": ")")
                .append(primitive != nullptr ? "" : element.insert(element.find('/'), "/msg")) += "\"}}";
        }
        return json + "]}";
    };
    std::vector<const Layout*> parts = parts_of(layout);
    std::ranges::sort(parts.begin() + 1, parts.end(), {}, [](const Layout* part) { return type_name(*part); });
    std::string json = R"({"type_description": )" + describe(layout) + R"(, "referenced_type_descriptions": [)";
    for (std::size_t i = 1; i < parts.size(); ++i) json.append(i > 1 ? ", " : "").append(describe(*parts[i]));
    return json + "]}";
}

}  // namespace executor::ros
