#pragma once

#include <filesystem>

#include "src/core/result.hpp"

namespace executor::gen {

/// Copies the project in `original` to `folder`, which must be new or empty, and adds the schema.
/// Threads: any. Realtime: unsafe.
Result<void> create_starter(const std::filesystem::path& original, const std::filesystem::path& folder);

}  // namespace executor::gen
