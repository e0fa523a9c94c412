#include "src/core/version.hpp"

namespace executor {

std::string release_name() { return "executor " EXECUTOR_VERSION; }

}  // namespace executor
