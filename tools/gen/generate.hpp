#pragma once

#include <filesystem>

#include "tools/gen/emit.hpp"

namespace executor::gen {

/// Writes the system's code under `folder`/gen. A file whose text is unchanged is left alone, so that it is not
/// compiled again. `folder`/generated.d lists every input for the build tool, as the needs of `folder`/generated.stamp.
Result<void> generate(model::System system, const UserCode& user, const std::filesystem::path& folder);

}  // namespace executor::gen
