#pragma once

#include <cstddef>
#include <cstdint>

#include <executor/core/time.hpp>

/// What a log may ask of its reader. Each is far above real use; docs/logs.md lists them.
namespace executor::can::logs {

inline constexpr std::uint64_t largest_file = std::uint64_t{1} << 40U;
inline constexpr std::size_t longest_line = 1U << 20U;
/// Of a BLF object, and of a container's contents.
inline constexpr std::size_t largest_object = 64U << 20U;
/// A BLF or gzip file may unpack to this much, plus so many times the bytes read.
inline constexpr std::uint64_t unpacked_allowance = 256U << 20U;
inline constexpr std::uint64_t highest_compression = 200;
/// Of an MCAP record, and of a chunk's contents. The largest sample fits, also where CDR pads it.
inline constexpr std::size_t largest_chunk = 512U << 20U;
/// Of all schemas and channels of an MCAP file.
inline constexpr std::size_t largest_definitions = 64U << 20U;
/// Times run from 1970 into 2106.
inline constexpr Duration time_range = std::chrono::seconds{std::int64_t{1} << 32U};
/// Of an ASC or BLF file that is written.
inline constexpr unsigned most_channels = 255;

}  // namespace executor::can::logs
