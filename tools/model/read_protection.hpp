#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <executor/codec/detail/protection.hpp>

#include "can/codec/dbc.hpp"

namespace executor::model {

class Node;

struct Protection {
    can::detail::ProtectionConfig config{};
    std::string function{};  ///< the C++ name of the user's function, which `config` cannot point to yet
};

/// Which message of a scan is meant, since each may have a data id of its own.
struct ScanPosition {
    std::size_t index = 0;
    std::size_t count = 1;
};

[[nodiscard]] std::vector<std::string> protection_methods();

/// Reads the value of a `protection` key. Returns nothing if it is absent, or after reporting a mistake.
[[nodiscard]] std::optional<Protection> read_protection(const Node& node, const can::dbc::Message& message,
                                                        ScanPosition position = {});

}  // namespace executor::model
