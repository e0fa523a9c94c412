#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/ctl/decode.hpp"
#include "tools/ctl/selection.hpp"

namespace executor::ctl {

struct TableOptions {
    std::string log;
    std::vector<std::string> dbc_files{};
    std::vector<std::string> signals{};
    Duration every = std::chrono::milliseconds{100};
    Duration max_age = Duration::max();  ///< an older value leaves its cell empty
    Selection selection{};
};

/// Streams CSV with a column for each signal, and its latest value in each row. It reads the log twice, since the
/// columns come first. Threads: any. Realtime: unsafe.
Result<void> tabulate(const TableOptions& options, const WriteText& write, Console& console);

}  // namespace executor::ctl
