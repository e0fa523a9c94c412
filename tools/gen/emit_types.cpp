#include "tools/gen/emit.hpp"

namespace executor::gen {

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
        const std::string name = portable_identifier(type.name);
        code.line("\n// {}", position_of(type.location));
        if (type.header.empty()) {
            code.line("typedef struct {} {{", name);
            for (const model::Field& field : type.fields) {
                std::string extents;
                for (const std::size_t extent : field.extents) extents += fmt::format("[{}]", extent);
                code.line("    {} {}{};", field.type ? portable_identifier(field.c_type) : field.c_type,
                          portable_identifier(field.name), extents);
            }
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
