#include "src/support/version.hpp"

namespace executor {

std::string release_name() { return "executor " EXECUTOR_VERSION; }

}  // namespace executor
