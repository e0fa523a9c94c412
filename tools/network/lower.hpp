#pragma once

#include "tools/network/onnx_file.hpp"

namespace executor::network {

/// Describes every node in steps. A trial gives `examples`, one for each input: they fix its shape, and stand in where
/// a constant is needed. An input of whole numbers is then a constant, and no input of the result. Throws Refusal.
[[nodiscard]] std::unique_ptr<Network> lower(const OnnxFile& file, const Dimensions& dimensions,
                                             const std::vector<Constant>& examples = {});

[[nodiscard]] std::vector<std::string> supported_operators();

}  // namespace executor::network
