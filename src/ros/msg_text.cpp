#include "src/ros/msg_text.hpp"

#include <algorithm>

namespace executor::ros {
namespace {

/// A field that is one bounded list is written as that list's items, since ROS 2 has such lists itself.
const Layout::Field* written_as(const Layout::Field* field) {
    const bool is_list = field->nested != nullptr && field->nested->is_list && field->count == 0;
    return is_list ? field->nested->fields.data() : field;
}

std::string part_name(const Layout& layout) { return layout.package + '/' + layout.name; }

}  // namespace

std::string type_name(const Layout& layout) { return layout.package + "/msg/" + layout.name; }

std::string msg_text(const Layout& layout) {
    std::string text;
    for (const Layout::Field& field : layout.fields) {
        const Layout::Field& shape = *written_as(&field);
        text += shape.nested != nullptr ? part_name(*shape.nested) : shape.scalar;
        if (shape.count > 0)
            text.append(layout.is_list || &shape != &field ? "[<=" : "[").append(std::to_string(shape.count)) += ']';
        text.append(" ").append(field.name) += '\n';
    }
    return text;
}

std::string msg_text_with_parts(const Layout& layout) {
    std::string text;
    std::vector<const Layout*> parts{&layout};
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const Layout& part = *parts[i];
        if (i > 0) text += part_heading(part_name(part));
        text += msg_text(part);
        for (const Layout::Field& field : part.fields) {
            const Layout* const nested = written_as(&field)->nested;
            if (nested != nullptr && std::ranges::count(parts, nested) == 0) parts.push_back(nested);
        }
    }
    return text;
}

std::string part_heading(std::string_view name) { return std::string(80, '=').append("\nMSG: ").append(name) + '\n'; }

}  // namespace executor::ros
