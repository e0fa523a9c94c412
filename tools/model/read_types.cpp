#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "src/core/memory.hpp"
#include "src/support/text.hpp"
#include "tools/model/sections.hpp"
#include "tools/model/type_builder.hpp"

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

void refuse_element(const Node& node, const std::string& element) {
    node.error(fmt::format("there is no type '{}'", element),
               "use bool, u8, u16, u32, u64, i8, i16, i32, i64, f32, f64, or a type declared above this one");
}

std::string add_bounded(const Node& at, const std::string& name, const std::string& element, std::size_t capacity,
                        const char* declared, System& system) {
    if (const auto known = index_named(system.types, name)) {
        if (system.types[*known].capacity == 0)
            at.error(fmt::format("this list needs the name '{}'", name), "rename the type that has it");
        return name;
    }
    TypeBuilder builder{{name, at.location()}, system};
    builder.add("count", "u32");
    if (!builder.add("items", element, {capacity}, declared)) refuse_element(at, element);
    Type& list = builder.finish();
    list.capacity = capacity;
    list.has_lists = true;
    return name;
}

void read_field(const Entry& entry, System& system, TypeBuilder& builder) {
    std::string text = entry.value.text("u8");
    const std::size_t bound = text.find("<=");
    const bool is_list = bound != std::string::npos && bound > text.find('[');
    if (is_list) text.erase(bound, 2);
    const std::size_t bracket = std::min(text.find('['), text.size());
    std::string element{trim(std::string_view{text}.substr(0, bracket))};
    std::vector<std::size_t> extents = read_extents(entry.value, text.substr(bracket));
    if (is_list && extents.size() > 1)
        entry.value.error("a bounded list has one dimension", "declare a type for its element");
    if (is_list && !extents.empty()) element = add_list(entry.value, element, std::exchange(extents, {})[0], system);
    if (!builder.add(entry.identifier(), element, std::move(extents))) refuse_element(entry.value, element);
}

bool is_of_ros(const std::vector<Entry>& entries) {
    // A field may be called "ros", but no type has a slash in its name.
    const auto ros = index_named(entries, "ros");
    return ros && (entries[*ros].value.text().find('/') != std::string::npos);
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

bool TypeBuilder::add(std::string name, std::string element, std::vector<std::size_t> extents, std::string declared) {
    if (element == "bool" && !index_named(system_.types, element)) {
        element = "u8";  // since OpenCL allows no bool in a buffer
        if (declared.empty()) declared = "bool";
    }
    Field field{std::move(name), element, index_named(system_.types, element), std::move(extents)};
    field.declared = std::move(declared);
    std::size_t size = 1;
    std::size_t alignment = 1;
    const auto* scalar = std::ranges::find(scalars, element, &Scalar::name);
    if (scalar != scalars.end()) {
        field.c_type = scalar->c_type;
        field.type.reset();
        size = alignment = scalar->size;
    } else if (field.type) {
        const Type& nested = system_.types[*field.type];
        size = nested.size;
        alignment = nested.alignment;
        element = fmt::format("{:016x}", nested.layout_hash);
        type_.has_lists = type_.has_lists || nested.has_lists;
    }
    field.offset = round_up(type_.size, alignment);
    field.scalar = field.type ? "" : element;
    for (const std::size_t extent : field.extents) {
        size = std::min(size * extent, largest_type + 1);
        element += fmt::format("[{}]", extent);
    }
    type_.size = std::min(field.offset + size, largest_type + 1);
    type_.alignment = std::max(type_.alignment, alignment);
    description_ += fmt::format("{}:{};", field.name, element);
    return type_.fields.emplace_back(std::move(field)).type || scalar != scalars.end();
}

Type& TypeBuilder::finish() {
    type_.size = round_up(type_.size, type_.alignment);
    type_.layout_hash = hash_of(description_);
    return system_.types.emplace_back(std::move(type_));
}

std::string add_list(const Node& at, const std::string& element, std::size_t capacity, System& system) {
    return add_bounded(at, fmt::format("{}_list{}", element, capacity), element, capacity, "", system);
}

std::string add_text(const Node& at, std::size_t capacity, System& system) {
    return add_bounded(at, fmt::format("string{}", capacity), "u8", capacity, "string", system);
}

std::optional<Constant> make_constant(std::string name, std::string_view scalar, std::string_view text) {
    const Scalar& type = *std::ranges::find(scalars, scalar, &Scalar::name);
    const auto number = parse_typed_number<long double>(text);
    const long double span = std::ldexp(1.0L, static_cast<int>(8 * type.size) - (scalar[0] == 'i' ? 1 : 0));
    if (!number || !std::isfinite(*number)) return std::nullopt;
    if (scalar[0] == 'f' &&
        std::abs(*number) > (type.size == 4 ? static_cast<long double>(std::numeric_limits<float>::max())
                                            : static_cast<long double>(std::numeric_limits<double>::max())))
        return std::nullopt;
    if (scalar[0] != 'f' &&
        (*number != std::floor(*number) || *number >= span || *number < (scalar[0] == 'i' ? -span : 0)))
        return std::nullopt;
    return Constant{std::move(name), std::string{type.c_type}, fmt::format("{:#}L", *number)};
}

void read_types(const Node& node, System& system, Diagnostics& diagnostics) {
    for (const Entry& entry : node.entries()) {
        const Named named{entry.identifier(), entry.key.location()};
        if (index_named(system.types, entry.name))
            entry.key.error(fmt::format("the name '{}' is taken by a bounded list or a port", entry.name),
                            "rename this type");
        const auto fields = entry.value.entries();
        if (is_of_ros(fields)) {
            read_ros_type(entry, system, diagnostics);
        } else if (is_users_own(fields)) {
            read_users_own(entry, system.types.emplace_back(Type{named}));
        } else {
            if (fields.empty())
                entry.key.error(fmt::format("type '{}' has no fields", entry.name), "write {speed: f32, count: u32}");
            TypeBuilder builder{named, system};
            for (const Entry& field : fields) read_field(field, system, builder);
            builder.finish();
        }
        if (system.types.back().size > largest_type) {
            entry.key.error(fmt::format("type '{}' is larger than {}", entry.name, format_size(largest_type)),
                            "shrink its arrays");
        }
    }
}

std::size_t add_message_type(const Node& at, const PortType& port, std::size_t size, System& system) {
    const std::string list = add_list(at, "u8", size, system);
    const std::string name = port.tag.empty() ? list : fmt::format("{}{}", port.name, size);
    const auto known = index_named(system.types, name);
    if (!known) {
        TypeBuilder builder{{name, at.location()}, system};
        builder.add(std::string{port.tag}, "u8");
        builder.add("data", list);
        builder.finish();
    } else if (!port.tag.empty() &&
               (system.types[*known].fields.size() != 2 || system.types[*known].fields[1].c_type != list)) {
        at.error(fmt::format("this port needs the name '{}'", name), "rename the type that has it");
    }
    return known.value_or(system.types.size() - 1);
}

std::size_t add_state_type(const Task& task, std::size_t numbers, System& system) {
    TypeBuilder builder{{task.name + "_state", task.location}, system};
    builder.add("values", "f32", {numbers});
    builder.finish();
    return system.types.size() - 1;
}

std::size_t add_live_type(const Task& stage, System& system) {
    // By the alternatives of a Value. Not every device has doubles.
    constexpr std::array elements{"u32", "u32", "i32", "u64", "i64", "f32", "i64", "", "f32", ""};
    TypeBuilder builder{{stage.name + "_parameters", stage.location}, system};
    for (const Parameter& parameter : stage.parameters) {
        const runtime::detail::ParameterRules& rules = parameter.rules;
        if (!rules.is_live) continue;
        std::vector<std::size_t> extents;
        const auto* numbers = std::get_if<runtime::detail::Numbers>(&parameter.initial.value);
        if (numbers != nullptr) extents = {rules.rows > 0 ? rules.rows : numbers->size()};
        if (rules.rows > 0) builder.add(parameter.name + (rules.columns > 0 ? "_rows" : "_at"), "f32", extents);
        if (rules.columns > 0) builder.add(parameter.name + "_columns", "f32", {extents.emplace_back(rules.columns)});
        builder.add(parameter.name, elements.at(parameter.initial.value.index()), extents);
    }
    builder.finish();
    return system.types.size() - 1;
}

}  // namespace executor::model
