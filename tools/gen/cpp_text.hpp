#pragma once

#include <set>
#include <string>
#include <string_view>

#include <executor/core/time.hpp>

/// Names and values from YAML and DBC files, made safe to stand in C++.
namespace executor::gen {

/// Unchanged if it can be. Other characters become underscores, a leading digit gets an "n", and a keyword or a
/// macro gets a trailing underscore.
[[nodiscard]] std::string identifier(std::string_view name);

/// As identifier(), avoiding OpenCL's keywords too.
[[nodiscard]] std::string portable_identifier(std::string_view name);
/// The same for a type, which must also differ from the C library's global names.
[[nodiscard]] std::string type_identifier(std::string_view name);

/// "LeadDistance" and "LEAD_DISTANCE" both give "lead_distance".
[[nodiscard]] std::string snake_case(std::string_view name);

/// Hands out the identifiers of one scope. A name that is taken gets trailing underscores.
class Scope {
public:
    explicit Scope(std::set<std::string> taken = {}) : taken_{std::move(taken)} {}
    [[nodiscard]] std::string claim(std::string_view name);

private:
    std::set<std::string> taken_;
};

[[nodiscard]] std::string string_literal(std::string_view text);
[[nodiscard]] std::string double_literal(double value);
/// Needs std::chrono_literals.
[[nodiscard]] std::string duration_literal(Duration duration);
/// Printable ASCII that cannot end or continue a comment.
[[nodiscard]] std::string comment_text(std::string_view text);

}  // namespace executor::gen
