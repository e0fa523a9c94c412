#include "tools/gen/parameters.hpp"

#include <array>
#include <limits>

#include "src/support/text.hpp"
#include "tools/gen/table_fields.hpp"

namespace executor::gen {

using runtime::detail::FileBytes;
using runtime::detail::Numbers;

namespace {

std::string numbers_literal(Numbers numbers, const runtime::detail::ParameterRules& rules) {
    const auto take = [&](std::size_t count) {
        const Numbers part = std::exchange(numbers, numbers.subspan(count)).first(count);
        return fmt::format("{{{}}}",
                           fmt::join(rows_of(std::vector<double>{part.begin(), part.end()}, double_literal), ", "));
    };
    if (rules.rows == 0) return take(numbers.size());
    Rows parts{take(rules.rows)};
    parts.push_back(take(rules.columns > 0 ? rules.columns : rules.rows));
    Rows rows;
    while (!numbers.empty()) rows.push_back(take(rules.columns));
    if (!rows.empty()) parts.push_back(fmt::format("{{{{{}}}}}", fmt::join(rows, ", ")));
    return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

std::string parameter_type(const model::Parameter& parameter) {
    constexpr std::array types{"bool",
                               "std::uint32_t",
                               "std::int32_t",
                               "std::uint64_t",
                               "std::int64_t",
                               "double",
                               "executor::Duration",
                               "std::string_view",
                               "",
                               "std::span<const std::byte>"};
    static_assert(types.size() == std::variant_size_v<runtime::detail::Value>);
    const auto* numbers = std::get_if<Numbers>(&parameter.initial.value);
    if (numbers == nullptr) return types.at(parameter.initial.value.index());
    const auto& rules = parameter.rules;
    if (rules.columns > 0) return fmt::format("executor::Map<{}, {}>", rules.rows, rules.columns);
    return rules.rows > 0 ? fmt::format("executor::Curve<{}>", rules.rows)
                          : fmt::format("std::array<double, {}>", numbers->size());
}

std::string parameter_literal(const model::Parameter& parameter) {
    const auto literal = [&]<class T>(const T& value) -> std::string {
        if constexpr (std::is_same_v<T, std::string_view>) {
            return string_literal(value);
        } else if constexpr (std::is_same_v<T, Numbers>) {
            return numbers_literal(value, parameter.rules);
        } else if constexpr (std::is_same_v<T, FileBytes>) {
            return fmt::format("::{}, {}", file_symbol(value), value.size());
        } else if constexpr (std::is_same_v<T, Duration>) {
            return fmt::to_string(value.count());
        } else if constexpr (std::is_same_v<T, double>) {
            return double_literal(value);
        } else if constexpr (std::is_same_v<T, std::int64_t>) {
            return value == std::numeric_limits<T>::min() ? "INT64_MIN" : fmt::to_string(value);
        } else {
            return fmt::format("{}{}", value, std::is_same_v<T, std::uint64_t> ? "U" : "");
        }
    };
    return std::visit(literal, parameter.initial.value);
}

std::vector<std::string> parameter_names(const model::Task& task) {
    Scope scope{{"Parameters"}};
    return rows_of(task.parameters, [&](const model::Parameter& parameter) { return scope.claim(parameter.name); });
}

std::string file_symbol(FileBytes bytes) {
    return fmt::format("executor_file_{:016x}", hash_of({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
}

FileBytes program_of(const model::Task& task) { return std::as_bytes(std::span{task.network->program}); }

std::map<std::string, FileBytes> files_of(const model::System& system) {
    std::map<std::string, FileBytes> files;
    for (const model::Task& task : system.tasks) {
        if (task.network) files[file_symbol(program_of(task))] = program_of(task);
        for (const model::Parameter& parameter : task.parameters) {
            if (const auto* bytes = std::get_if<FileBytes>(&parameter.initial.value))
                files[file_symbol(*bytes)] = *bytes;
        }
    }
    return files;
}

}  // namespace executor::gen
