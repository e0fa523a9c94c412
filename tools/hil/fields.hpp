#pragma once

#include "tools/hil/scenario.hpp"
#include "tools/model/fields.hpp"

/// The fields of topics, by the names that the system file gives them. Threads: any.
namespace executor::hil {

/// `path` is such as "objects.list[2].distance".
[[nodiscard]] Result<FieldRef> find_field(const model::System& system, std::string_view path);
/// A sample with the values of `fields`, and zeros elsewhere. It reports its mistakes where they stand.
[[nodiscard]] std::string read_sample(const model::Node& fields, const model::System& system, const model::Type& type);
/// Also lengthens the lists that the field is in, if they end before it.
Result<void> write_field(const FieldRef& field, const std::string& text, std::string& sample);

}  // namespace executor::hil
