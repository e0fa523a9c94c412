#pragma once

#include <map>
#include <string>

namespace executor::test {

/// The files of a system with two buses, two or three cores, a GPU and up to three chains, drawn from every key that
/// affects time. By their names, of which "system.yaml" is the first to read.
[[nodiscard]] std::map<std::string, std::string> random_system(unsigned seed);

}  // namespace executor::test
