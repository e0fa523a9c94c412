#pragma once

#include <string>

#include "can/transport/bytes.hpp"

/// UDS and OBD in the standards' words. Threads: any.
namespace executor::tester {

/// "ReadDataByIdentifier", "ReadDataByIdentifier response", or "ReadDataByIdentifier refused: requestOutOfRange".
/// `message` is not empty.
[[nodiscard]] std::string describe(can::Bytes message);

/// "U0121-00"
[[nodiscard]] std::string code_text(std::uint32_t code);

}  // namespace executor::tester
