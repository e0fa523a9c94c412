#include "tools/gen/emit.hpp"

namespace executor::gen {
namespace {

std::string type_of(const model::System& system, const model::Field& field) {
    return field.type ? name_of(system.types[*field.type]) : field.c_type;
}

void emit_fields(const model::System& system, const model::Type& type, Code& code) {
    const std::vector<std::string> names = field_names(system, type);
    for (std::size_t i = 0; i < names.size(); ++i) {
        const std::string of = type_of(system, type.fields[i]);
        std::string extents;
        for (const std::size_t extent : type.fields[i].extents) extents += fmt::format("[{}]", extent);
        code.line("    {}{} {}{};", std::ranges::count(names, of) > 0 ? "struct " : "", of, names[i], extents);
    }
}

/// A count from a kernel or another process cannot make these leave the items.
void emit_list_functions(const model::System& system, const model::Type& type, Code& code) {
    code.line(R"(#ifdef __cplusplus
    static constexpr uint32_t capacity() {{ return {1}; }}
    constexpr uint32_t size() const {{ return count < {1} ? count : {1}; }}
    constexpr bool empty() const {{ return count == 0; }}
    /// Returns false if it is full.
    constexpr bool push_back(const {0}& item) {{ return count < {1} && (items[count++] = item, true); }}
    constexpr void clear() {{ count = 0; }}
    constexpr {0}& operator[](uint32_t index) {{ return items[index]; }}
    constexpr const {0}& operator[](uint32_t index) const {{ return items[index]; }}
    constexpr {0}* begin() {{ return items; }}
    constexpr {0}* end() {{ return items + size(); }}
    constexpr const {0}* begin() const {{ return items; }}
    constexpr const {0}* end() const {{ return items + size(); }}
#endif)",
              (type.fields[1].type ? "::" : "") + type_of(system, type.fields[1]), type.capacity);
}

void emit_text_functions(const model::Type& type, Code& code) {
    code.line(R"(#ifdef __cplusplus
    /// Returns false if it is too long, and keeps its start.
    constexpr bool assign(const char* text) {{
        for (count = 0; text[count] != 0 && count < {0}; ++count) items[count] = static_cast<uint8_t>(text[count]);
        return text[count] == 0;
    }}
    constexpr bool operator==(const char* text) const {{
        uint32_t same = 0;
        while (same < size() && text[same] != 0 && items[same] == static_cast<uint8_t>(text[same])) ++same;
        return same == size() && text[same] == 0;
    }}
#endif)",
              type.capacity);
}

void emit_constants(const model::System& system, const model::Type& type, Code& code) {
    const std::vector<std::string> fields = field_names(system, type);
    Scope scope{{fields.begin(), fields.end()}};
    code.line("#ifdef __cplusplus");
    for (const auto& [name, c_type, literal] : type.constants)
        code.line("    static constexpr {0} {1} = static_cast<{0}>({2});", c_type, scope.claim(snake_case(name)),
                  literal);
    code.line("#endif");
}

}  // namespace

std::vector<std::string> field_names(const model::System& system, const model::Type& type) {
    // Within a struct, a field hides the type of its name, unless that is written with `struct`.
    std::set<std::string> plain_types;
    for (const model::Field& field : type.fields) {
        if (!field.type || !system.types[*field.type].header.empty()) plain_types.insert(type_of(system, field));
    }
    std::vector<std::string> names;
    std::set<std::string> taken;
    for (const model::Field& field : type.fields) {
        std::string& name = names.emplace_back(portable_identifier(field.name));
        while (plain_types.contains(name) || !taken.insert(name).second) name += '_';
    }
    return names;
}

std::string name_of(const model::Type& type) {
    return type.header.empty() ? type_identifier(type.name) : portable_identifier(type.name);
}

std::string emit_types(const model::System& system) {
    Code code{system};
    code.line(
        R"(// Valid as C++, CUDA and OpenCL C. It needs nothing else of executor, so other programs can include it too.
#ifndef EXECUTOR_GEN_TYPES_H
#define EXECUTOR_GEN_TYPES_H

#ifdef __OPENCL_VERSION__
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef uint uint32_t;
typedef ulong uint64_t;
typedef char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
#else
#include <stdint.h>
#endif)");
    for (const model::Type& type : system.types) {
        const std::string name = name_of(type);
        code.line("\n// {}", position_of(type.location));
        if (type.header.empty()) {
            code.line("typedef struct {} {{", name);
            emit_fields(system, type, code);
            if (type.capacity > 0) emit_list_functions(system, type, code);
            if (type.is_text()) emit_text_functions(type, code);
            if (!type.constants.empty()) emit_constants(system, type, code);
            code.line("}} {};", name);
        } else {
            code.line("#include \"{}\"", type.header);
        }
        code.line("#ifdef __cplusplus");
        code.line("inline constexpr uint64_t {}_layout_hash = 0x{:016X};", type.name, type.layout_hash);
        code.line("static_assert(sizeof({0}) == {1} && alignof({0}) == {2}, {3});", name, type.size, type.alignment,
                  string_literal(
                      fmt::format("{}: '{}' has another size or alignment", position_of(type.location), type.name)));
        if (!type.header.empty()) {
            code.line("static_assert(__is_trivially_copyable({}), \"a topic's type is plain data\");", name);
        }
        code.line("#endif");
    }
    code.line("\n#endif");
    return code.text();
}

}  // namespace executor::gen
