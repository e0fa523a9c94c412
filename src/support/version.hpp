#pragma once

#include <string>

namespace executor {

/// "executor 1.2.3". Threads: any. Realtime: unsafe.
[[nodiscard]] std::string release_name();

}  // namespace executor
