#pragma once

#include <functional>
#include <string>

namespace executor::runtime {

/// Takes a line for the user, from an ordinary thread.
using Notify = std::function<void(const std::string&)>;

}  // namespace executor::runtime
