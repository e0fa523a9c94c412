#pragma once

#include <string_view>

namespace executor::rt::detail {

struct ThreadConfig {
    std::string_view name;
    int priority = 0;  ///< SCHED_FIFO, 1 to 99; 0 is ordinary scheduling
    int cpu = -1;      ///< negative: not pinned
};

}  // namespace executor::rt::detail
