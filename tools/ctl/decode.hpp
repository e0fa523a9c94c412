#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "src/core/result.hpp"
#include "tools/ctl/console.hpp"
#include "tools/ctl/selection.hpp"
#include "tools/ctl/signal_printer.hpp"

namespace executor::ctl {

struct DecodeOptions {
    std::string log;
    std::vector<std::string> dbc_files{};   ///< FILE for every interface, or INTERFACE=FILE
    std::vector<std::string> interfaces{};  ///< those to decode; empty: all
    Style style = Style::table;
    std::vector<IdRange> isotp_ids{};
    bool has_address_byte = false;  ///< in the frames of those
};

struct DecodeCounts {
    std::uint64_t frames = 0;
    std::uint64_t decoded = 0;
};

using WriteText = std::function<Result<void>(std::string_view)>;

/// Streams the signals of each frame that a DBC file knows to `write`. Of a damaged log it writes all before the
/// damage, and fails. Threads: any. Realtime: unsafe.
Result<DecodeCounts> decode(const DecodeOptions& options, const WriteText& write, Console& console);

}  // namespace executor::ctl
