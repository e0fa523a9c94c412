#pragma once

#include <cctype>

#include "src/support/backend_names.hpp"
#include "tools/gen/emit.hpp"
#include "tools/gen/table_fields.hpp"
#include "tools/plan/plan.hpp"

/// What the writers of the tables share. Threads: one at a time. Realtime: unsafe.
namespace executor::gen {

inline std::string thread_literal(const plan::Thread& thread) {
    return fmt::format("{{.name = {}, .priority = {}, .cpu = {}}}", string_literal(thread.proc_name), thread.priority,
                       thread.cpu);
}

inline std::string backend_literal(gpu::GpuBackend backend) {
    std::string name{gpu::name_of(backend)};
    for (char& c : name) c = static_cast<char>(std::toupper(c));
    return "executor::gpu::GpuBackend::" + name;
}

inline std::string modes_literal(model::ModeSet modes) {
    return modes == model::every_mode ? "" : fmt::format("{:#b}", modes);
}

inline std::string id_literal(const can::detail::MessageId& id) {
    return Fields{}
        .add("id", fmt::format("0x{:X}", id.id))
        .flag("extended", id.extended)
        .add("mask", id.mask == can::max_extended_id ? "" : fmt::format("0x{:X}", id.mask))
        .text();
}

/// Writes constant arrays, each under a name of its own.
struct Tables {
    /// Returns the table's name, or nothing if it has no rows.
    std::string table(std::string_view type, std::string_view wanted, const Rows& rows) {
        if (rows.empty()) return {};
        std::string name = scope.claim(wanted);
        const std::string line = fmt::to_string(fmt::join(rows, ", "));
        if (line.size() < 50) {
            code.line("\nconstexpr {} {}[] = {{{}}};", type, name, line);
        } else {
            code.line("\nconstexpr {} {}[] = {{\n    {},\n}};", type, name, fmt::join(rows, ",\n    "));
        }
        return name;
    }

    std::string indices(std::string_view name, const std::vector<std::size_t>& values) {
        return table("std::size_t", name, rows_of(values, [](std::size_t value) { return fmt::to_string(value); }));
    }

    Code& code;
    Scope scope{};
};

/// Writes what a task's row refers to, and returns the row.
[[nodiscard]] std::string task_row(Tables& tables, const model::System& system, const Names& names,
                                   const plan::Plan& plan, std::size_t task);

/// Writes those of a system's `dds`, and returns the name of the first.
[[nodiscard]] std::string add_dds(Tables& tables, const model::System& system, const Names& names);

/// Writes the tables of the transports and services, and adds them and their features.
void add_services(Tables& tables, const model::System& system, Fields& fields, Rows& features);

}  // namespace executor::gen
