#pragma once

#include <map>
#include <string>

namespace executor::test {

/// From here on, a system also has modes, several triggers and queued messages.
inline constexpr unsigned first_ecu_seed = 2'000'000;

/// The files of a system with two buses, two or three cores, a GPU and up to three chains, drawn from every key that
/// affects time. By their names, of which "system.yaml" is the first to read.
[[nodiscard]] std::map<std::string, std::string> random_system(unsigned seed);

}  // namespace executor::test
