#pragma once

#include <string>

#include "tools/model/read_protection.hpp"

namespace executor::gen {

/// A constant expression. It needs <executor/codec/detail/protection.hpp>, the user's function, and the namespace
/// alias `wire` for executor::can::detail. Lines after the first begin with `indent`.
[[nodiscard]] std::string protection_literal(const model::Protection& protection, std::string_view indent = "    ");

}  // namespace executor::gen
