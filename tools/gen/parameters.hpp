#pragma once

#include "tools/gen/emit.hpp"

/// A task's parameters in C++.
namespace executor::gen {

[[nodiscard]] std::string parameter_type(const model::Parameter& parameter);
/// What stands between the braces that initialise one of that type.
[[nodiscard]] std::string parameter_literal(const model::Parameter& parameter);
/// The members of its Parameters, in order.
[[nodiscard]] std::vector<std::string> parameter_names(const model::Task& task);

/// Of a `file` parameter: its symbol, and the name of its copy under gen/, which both change with its bytes.
[[nodiscard]] std::string file_symbol(runtime::detail::FileBytes bytes);
/// Of a task with a network.
[[nodiscard]] runtime::detail::FileBytes program_of(const model::Task& task);
/// The bytes of every `file` parameter and every network, by their symbol.
[[nodiscard]] std::map<std::string, runtime::detail::FileBytes> files_of(const model::System& system);

}  // namespace executor::gen
