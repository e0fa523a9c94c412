#include "tools/model/fields.hpp"

#include <fmt/format.h>

#include <bit>

#include "src/support/text.hpp"
#include "tools/model/sections.hpp"

namespace executor::model {

std::size_t size_of_scalar(std::string_view scalar) {
    return parse_number<std::size_t>(scalar.substr(1)).value_or(8) / 8;
}

std::size_t Part::size() const {
    std::size_t bytes = type != nullptr ? type->size : size_of_scalar(scalar);
    for (const std::size_t extent : extents) bytes *= extent;
    return bytes;
}

Result<std::size_t> find_shared_topic(const System& system, std::string_view name) {
    std::vector<std::string> topics;
    for (const Edge& edge : system.edges) {
        if (edge.is_shared()) topics.push_back(edge.name);
    }
    if (std::ranges::count(topics, name) > 0) return *index_named(system.edges, name);
    return Error{fmt::format("there is no topic '{}' in shared memory", name), suggest(name, topics)};
}

Result<Part> member_of(const System& system, const Part& part, std::string_view name) {
    if (part.type == nullptr || !part.extents.empty() || part.type->fields.empty()) {
        return Error{fmt::format("there is no field '{}' here", name),
                     "only a type that the system file declares has fields; an array takes [0]"};
    }
    const auto index = index_named(part.type->fields, name);
    if (!index) {
        return Error{fmt::format("'{}' has no field '{}'", part.type->name, name),
                     suggest(name, names_of(part.type->fields))};
    }
    const Field& field = part.type->fields[*index];
    return Part{field.type ? &system.types[*field.type] : nullptr, field.scalar, field.extents,
                part.offset + field.offset, part.in_lists};
}

Result<Part> element_of(const System& system, Part part, std::optional<std::size_t> index) {
    if (part.is_list()) {
        part.in_lists.push_back({part.offset, index.value_or(0)});
        part = *member_of(system, part, "items");
    }
    if (part.extents.empty()) return Error{"this is no array or list", "remove the index or the brackets"};
    if (!index || *index >= part.extents[0])
        return Error{fmt::format("this has {} elements", part.extents[0]), "count them from 0"};
    part.extents = part.extents.subspan(1);
    part.offset += *index * part.size();
    return part;
}

Result<Part> follow_path(const System& system, Result<Part> part, std::string_view path) {
    while (part && !path.empty()) {
        if (path.starts_with('[')) {
            path.remove_prefix(1);
            part = element_of(system, *part, parse_number<std::size_t>(take_until(path, ']')));
        } else {
            if (path.starts_with('.')) path.remove_prefix(1);
            const std::string_view name = path.substr(0, path.find_first_of(".["));
            path.remove_prefix(name.size());
            part = member_of(system, *part, name);
        }
    }
    return part;
}

std::string scalar_text(std::string_view scalar, std::uint64_t bits) {
    const std::size_t unused = 64 - 8 * size_of_scalar(scalar);
    if (scalar[0] == 'u') return fmt::to_string(bits);
    if (scalar[0] == 'i') return fmt::to_string(static_cast<std::int64_t>(bits << unused) >> unused);
    return unused > 0 ? fmt::to_string(std::bit_cast<float>(static_cast<std::uint32_t>(bits)))
                      : fmt::to_string(std::bit_cast<double>(bits));
}

}  // namespace executor::model
