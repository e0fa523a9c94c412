#pragma once

#include <cstdint>

namespace executor::detail {

/// A bit for each of a system's modes.
using ModeSet = std::uint32_t;

inline constexpr ModeSet every_mode = ~ModeSet{0};
inline constexpr unsigned most_modes = 32;

[[nodiscard]] constexpr bool has_mode(ModeSet modes, unsigned mode) noexcept { return (modes >> mode & 1U) != 0; }

}  // namespace executor::detail
