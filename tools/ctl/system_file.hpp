#pragma once

#include <fmt/core.h>

#include "tools/model/model.hpp"

namespace executor::ctl {

/// Prints the file's mistakes. Threads: any. Realtime: unsafe.
[[nodiscard]] inline Result<model::System> load_system_file(const std::string& file) {
    model::Diagnostics diagnostics;
    auto system = model::read_system(file, model::data_folder() / "targets", diagnostics);
    if (system) return std::move(*system);
    std::fputs(diagnostics.text().c_str(), stderr);
    return Error{fmt::format("'{}' cannot be used", file), "`executor-gen check` shows the same"};
}

}  // namespace executor::ctl
