#include "tools/hil/fields.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "src/support/text.hpp"
#include "tools/model/sections.hpp"

namespace executor::hil {
namespace {

using model::Part;
using model::size_of_scalar;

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
    } else if (const auto written = write_field({{}, part.offset, part.scalar}, node.text(), sample); !written) {
        node.error(written.error().message, written.error().hint);
    }
}

}  // namespace

Result<FieldRef> find_field(const model::System& system, std::string_view path) {
    const auto topic = model::find_shared_topic(system, take_until(path, '.'));
    EXECUTOR_TRY(topic);
    const model::Edge& edge = system.edges[*topic];
    const auto part = follow_path(system, Part{&system.types[edge.type]}, path);
    EXECUTOR_TRY(part);
    if (part->type != nullptr || !part->extents.empty())
        return Error{"this is no single number", "go on with .FIELD or [INDEX]; a list has a .count"};
    return FieldRef{edge.name, part->offset, part->scalar, part->in_lists};
}

Result<void> write_field(const FieldRef& field, const std::string& text, std::string& sample) {
    const auto bits = bits_of(field.scalar, text);
    if (!bits) return Error{fmt::format("'{}' is no {}", excerpt(text), field.scalar), "give a number that fits"};
    std::memcpy(sample.data() + field.offset, &*bits, size_of_scalar(field.scalar));
    for (const auto& [offset, index] : field.in_lists) {
        std::uint32_t count = 0;
        std::memcpy(&count, sample.data() + offset, sizeof count);
        count = std::max(count, static_cast<std::uint32_t>(index + 1));
        std::memcpy(sample.data() + offset, &count, sizeof count);
    }
    return {};
}

std::string read_sample(const model::Node& fields, const model::System& system, const model::Type& type) {
    std::string sample(type.size, '\0');
    if (fields) fill_part(fields, system, {&type}, sample);
    return sample;
}

}  // namespace executor::hil
