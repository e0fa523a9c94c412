#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "tools/gen/cpp_text.hpp"

/// The text of constant tables. Threads: one at a time. Realtime: unsafe.
namespace executor::gen {

using Rows = std::vector<std::string>;

/// A braced list of named fields. What is empty, false or zero is left to the table's default.
class Fields {
public:
    Fields& add(std::string_view name, const std::string& value) {
        if (!value.empty()) fields_.push_back(fmt::format(".{} = {}", name, value));
        return *this;
    }
    Fields& add(std::string_view name, Duration value) {
        return add(name, value == Duration::zero() ? "" : duration_literal(value));
    }
    Fields& flag(std::string_view name, bool value) { return add(name, value ? "true" : ""); }
    Fields& number(std::string_view name, std::uint64_t value) { return add(name, fmt::to_string(value)); }

    [[nodiscard]] std::string text(std::string_view indent = "    ") const {
        const std::string line = fmt::format("{{{}}}", fmt::join(fields_, ", "));
        return line.size() <= 110 ? line : fmt::format("{{{}}}", fmt::join(fields_, fmt::format(",\n{} ", indent)));
    }

private:
    Rows fields_;
};

template <class Item, class Convert>
Rows rows_of(const std::vector<Item>& items, Convert convert) {
    Rows rows;
    for (const Item& item : items) rows.push_back(convert(item));
    return rows;
}

}  // namespace executor::gen
