#pragma once

#include <fmt/core.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "src/support/text.hpp"

namespace executor::runtime {

/// The position of the table's entry with that name. Threads: any. Realtime: unsafe.
template <class Entry, class Name>
Result<std::size_t> index_of(std::span<const Entry> entries, Name name_of, std::string_view name,
                             std::string_view what) {
    for (std::size_t i = 0; i < entries.size(); ++i) {
        if (std::invoke(name_of, entries[i]) == name) return i;
    }
    std::vector<std::string> names;
    for (const Entry& entry : entries) names.emplace_back(std::invoke(name_of, entry));
    return Error{fmt::format("there is no {} '{}'", what, excerpt(name)), suggest(name, names)};
}

}  // namespace executor::runtime
