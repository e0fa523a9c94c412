#pragma once

#include "tools/hil/scenario.hpp"

/// The fields of topics, by the names that the system file gives them. Threads: any.
namespace executor::hil {

/// `path` is such as "objects.list[2].distance".
[[nodiscard]] Result<FieldRef> find_field(const model::System& system, std::string_view path);
/// A sample with the values of `fields`, and zeros elsewhere. It reports its mistakes where they stand.
[[nodiscard]] std::string read_sample(const model::Node& fields, const model::System& system, const model::Type& type);
/// The shortest text that reads back as those bits.
[[nodiscard]] std::string field_text(const FieldRef& field, std::uint64_t bits);
[[nodiscard]] std::size_t size_of_scalar(std::string_view scalar);

}  // namespace executor::hil
