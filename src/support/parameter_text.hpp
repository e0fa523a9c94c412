#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <executor/runtime/detail/parameter.hpp>

#include "src/core/result.hpp"

/// A parameter's value as people write it. Threads: any. Realtime: unsafe.
namespace executor {

inline constexpr std::size_t most_parameter_numbers = 2048;

/// A value, with the text or the numbers that it points to.
struct OwnedValue {
    runtime::detail::Value value{};
    std::shared_ptr<const void> storage{};

    [[nodiscard]] static OwnedValue of_text(std::string_view text);
    [[nodiscard]] static OwnedValue of_numbers(std::vector<double> numbers);
};

/// Reads a value of the type and size that `present` has, and checks it. An error has only a hint.
[[nodiscard]] Result<OwnedValue> parse_parameter(std::string_view text, const runtime::detail::Value& present,
                                                 const runtime::detail::ParameterRules& rules);
/// Its range, and that its axes rise. An error has only a hint.
[[nodiscard]] Result<void> check_parameter(const runtime::detail::Value& value,
                                           const runtime::detail::ParameterRules& rules);
/// So that parse_parameter() gives exactly that value.
[[nodiscard]] std::string format_parameter(const runtime::detail::Value& value,
                                           const runtime::detail::ParameterRules& rules);
/// "from 0.5 to 3", or nothing if it has no limit.
[[nodiscard]] std::string format_range(const runtime::detail::Value& value,
                                       const runtime::detail::ParameterRules& rules);

}  // namespace executor
