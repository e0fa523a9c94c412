#include <fmt/format.h>

#include <array>
#include <bit>

#include "src/core/memory.hpp"
#include "src/support/text.hpp"
#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

struct Scalar {
    std::string_view name;
    std::string_view c_type;
    std::size_t size;
};

constexpr std::array scalars{Scalar{"u8", "uint8_t", 1},   Scalar{"u16", "uint16_t", 2}, Scalar{"u32", "uint32_t", 4},
                             Scalar{"u64", "uint64_t", 8}, Scalar{"i8", "int8_t", 1},    Scalar{"i16", "int16_t", 2},
                             Scalar{"i32", "int32_t", 4},  Scalar{"i64", "int64_t", 8},  Scalar{"f32", "float", 4},
                             Scalar{"f64", "double", 8}};

std::vector<std::size_t> read_extents(const Node& node, std::string_view text) {
    std::vector<std::size_t> extents;
    for (; !text.empty(); text = trim(text.substr(text.find(']') + 1))) {
        const std::size_t close = text.find(']');
        const auto extent = text.starts_with('[') && close != std::string_view::npos
                                ? parse_number<std::size_t>(trim(text.substr(1, close - 1)))
                                : std::nullopt;
        if (!extent || *extent == 0 || *extent > largest_type) {
            node.error(fmt::format("'{}' is not the size of an array", text), "write \"f32[16]\" or \"i16[4][128]\"");
            break;
        }
        extents.push_back(*extent);
    }
    return extents;
}

/// Appends the field to `type`, and returns its part of the text that is hashed. Being part of the sample format, that
/// text must not change.
std::string read_field(const Entry& entry, const System& system, Type& type) {
    const std::string text = entry.value.text("u8");
    const std::size_t bracket = std::min(text.find('['), text.size());
    std::string element{trim(std::string_view{text}.substr(0, bracket))};
    Field field{entry.identifier(), element, index_named(system.types, element),
                read_extents(entry.value, text.substr(bracket))};
    std::size_t size = 1;
    std::size_t alignment = 1;
    if (const auto* scalar = std::ranges::find(scalars, element, &Scalar::name); scalar != scalars.end()) {
        field.c_type = scalar->c_type;
        field.type.reset();
        size = alignment = scalar->size;
    } else if (field.type) {
        const Type& nested = system.types[*field.type];
        size = nested.size;
        alignment = nested.alignment;
        element = fmt::format("{:016x}", nested.layout_hash);
    } else {
        entry.value.error(fmt::format("there is no type '{}'", element),
                          "use u8, u16, u32, u64, i8, i16, i32, i64, f32, f64, or a type declared above this one");
    }
    field.offset = round_up(type.size, alignment);
    field.scalar = field.type ? "" : element;
    for (const std::size_t extent : field.extents) {
        size = std::min(size * extent, largest_type + 1);
        element += fmt::format("[{}]", extent);
    }
    type.size = std::min(round_up(type.size, alignment) + size, largest_type + 1);
    type.alignment = std::max(type.alignment, alignment);
    type.fields.push_back(std::move(field));
    return fmt::format("{}:{};", entry.name, element);
}

bool is_users_own(const std::vector<Entry>& entries) {
    // A field may be called "header", but no type has a dot in its name.
    return std::ranges::any_of(entries, [](const Entry& entry) {
        return entry.name == "header" && entry.value.text().find('.') != std::string::npos;
    });
}

void read_users_own(const Entry& entry, Type& type) {
    const Mapping keys{entry.value, fmt::format("type '{}'", entry.name), all_keys().own_type};
    type.header = keys["header"].text();
    if (std::ranges::any_of(type.header, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; })) {
        keys["header"].error("this cannot be the name of a header", "give it as it would stand in an #include");
    }
    type.size = static_cast<std::size_t>(keys["size"].integer(1));
    type.alignment = static_cast<std::size_t>(keys["align"].integer(1));
    if (!std::has_single_bit(type.alignment))
        keys["align"].error("an alignment is a power of two", "give the type's alignof");
    type.layout_hash = hash_of(fmt::format("{}:{}:{}", type.name, type.size, type.alignment));
}

}  // namespace

void read_types(const Node& node, System& system) {
    for (const Entry& entry : node.entries()) {
        Type type{{entry.identifier(), entry.key.location()}};
        if (const auto fields = entry.value.entries(); is_users_own(fields)) {
            read_users_own(entry, type);
        } else {
            if (fields.empty())
                entry.key.error(fmt::format("type '{}' has no fields", entry.name), "write {speed: f32, count: u32}");
            std::string description;
            for (const Entry& field : fields) description += read_field(field, system, type);
            type.size = round_up(type.size, type.alignment);
            type.layout_hash = hash_of(description);
        }
        if (type.size > largest_type) {
            entry.key.error(fmt::format("type '{}' is larger than {}", entry.name, format_size(largest_type)),
                            "shrink its arrays");
        }
        system.types.push_back(std::move(type));
    }
}

}  // namespace executor::model
