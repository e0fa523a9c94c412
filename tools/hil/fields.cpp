#include "tools/hil/fields.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "src/support/text.hpp"
#include "tools/model/sections.hpp"

namespace executor::hil {
namespace {

/// A part of a sample: a number, a struct, or an array of either.
struct Part {
    const model::Type* type = nullptr;
    std::string scalar{};
    std::span<const std::size_t> extents{};
    std::size_t offset = 0;
    decltype(FieldRef::in_lists) in_lists{};

    [[nodiscard]] bool is_list() const { return extents.empty() && type != nullptr && type->capacity > 0; }
};

Result<Part> member_of(const model::System& system, const Part& part, std::string_view name) {
    if (part.type == nullptr || !part.extents.empty() || part.type->fields.empty()) {
        return Error{fmt::format("there is no field '{}' here", name),
                     "only a type that the system file declares has fields; an array takes [0]"};
    }
    const auto index = model::index_named(part.type->fields, name);
    if (!index) {
        return Error{fmt::format("'{}' has no field '{}'", part.type->name, name),
                     suggest(name, model::names_of(part.type->fields))};
    }
    const model::Field& field = part.type->fields[*index];
    return Part{field.type ? &system.types[*field.type] : nullptr, field.scalar, field.extents,
                part.offset + field.offset, part.in_lists};
}

Result<Part> element_of(const model::System& system, Part part, std::optional<std::size_t> index) {
    if (part.is_list()) {
        part.in_lists.emplace_back(part.offset, index.value_or(0));
        part = *member_of(system, part, "items");
    }
    if (part.extents.empty()) return Error{"this is no array or list", "remove the index or the brackets"};
    if (!index || *index >= part.extents[0])
        return Error{fmt::format("this has {} elements", part.extents[0]), "count them from 0"};
    part.extents = part.extents.subspan(1);
    std::size_t stride = part.type != nullptr ? part.type->size : size_of_scalar(part.scalar);
    for (const std::size_t extent : part.extents) stride *= extent;
    part.offset += *index * stride;
    return part;
}

Result<Part> follow_path(const model::System& system, Result<Part> part, std::string_view path) {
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

std::optional<std::uint64_t> bits_of(std::string_view scalar, const std::string& text) {
    const std::size_t unused = 64 - 8 * size_of_scalar(scalar);
    if (scalar[0] == 'f') {
        const auto number = parse_typed_number<double>(text);
        if (!number) return std::nullopt;
        return unused > 0 ? std::bit_cast<std::uint32_t>(static_cast<float>(*number))
                          : std::bit_cast<std::uint64_t>(*number);
    }
    if (scalar[0] == 'u') {
        const auto number =
            text == "true" || text == "false" ? std::uint64_t{text == "true"} : parse_typed_number<std::uint64_t>(text);
        return number && *number << unused >> unused == *number ? number : std::nullopt;
    }
    const auto number = parse_typed_number<std::int64_t>(text);
    if (!number || *number << unused >> unused != *number) return std::nullopt;
    return static_cast<std::uint64_t>(*number);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the type
void fill_part(const model::Node& node, const model::System& system, const Part& part, std::string& sample) {
    if (node.is_mapping()) {
        for (const model::Entry& entry : node.entries()) {
            const auto member =
                entry.name.empty() ? Error{"this names no field"} : follow_path(system, part, entry.name);
            member ? fill_part(entry.value, system, *member, sample)
                   : entry.key.error(member.error().message, member.error().hint);
        }
    } else if (node.is_sequence()) {
        std::uint32_t count = 0;
        for (const model::Node& item : node.items()) {
            const auto element = element_of(system, part, count++);
            if (!element) return item.error(element.error().message, "give no more than that");
            fill_part(item, system, *element, sample);
        }
        if (part.is_list()) std::memcpy(sample.data() + part.offset, &count, sizeof count);
    } else if (part.type != nullptr || !part.extents.empty()) {
        node.error("this is no single number", "write {name: value} for a struct, and [1, 2] for an array or a list");
    } else if (const auto bits = bits_of(part.scalar, node.text())) {
        std::memcpy(sample.data() + part.offset, &*bits, size_of_scalar(part.scalar));
    } else {
        node.error(fmt::format("'{}' is no {}", node.text(), part.scalar), "give a number that fits");
    }
}

}  // namespace

std::size_t size_of_scalar(std::string_view scalar) {
    return parse_number<std::size_t>(scalar.substr(1)).value_or(8) / 8;
}

Result<FieldRef> find_field(const model::System& system, std::string_view path) {
    const std::string_view name = take_until(path, '.');
    std::vector<std::string> topics;
    for (const model::Edge& edge : system.edges) {
        if (edge.kind == model::Edge::Kind::topic && !edge.on_device) topics.push_back(edge.name);
    }
    if (std::ranges::count(topics, name) == 0)
        return Error{fmt::format("there is no topic '{}' in shared memory", name), suggest(name, topics)};
    const model::Edge& edge = system.edges[*model::index_named(system.edges, name)];
    const auto part = follow_path(system, Part{&system.types[edge.type]}, path);
    EXECUTOR_TRY(part);
    if (part->type != nullptr || !part->extents.empty())
        return Error{"this is no single number", "go on with .FIELD or [INDEX]; a list has a .count"};
    return FieldRef{edge.name, part->offset, part->scalar, part->in_lists};
}

std::string read_sample(const model::Node& fields, const model::System& system, const model::Type& type) {
    std::string sample(type.size, '\0');
    if (fields) fill_part(fields, system, {&type}, sample);
    return sample;
}

std::string field_text(const FieldRef& field, std::uint64_t bits) {
    const std::size_t unused = 64 - 8 * size_of_scalar(field.scalar);
    if (field.scalar[0] == 'u') return fmt::to_string(bits);
    if (field.scalar[0] == 'i') return fmt::to_string(static_cast<std::int64_t>(bits << unused) >> unused);
    return unused > 0 ? fmt::to_string(std::bit_cast<float>(static_cast<std::uint32_t>(bits)))
                      : fmt::to_string(std::bit_cast<double>(bits));
}

}  // namespace executor::hil
