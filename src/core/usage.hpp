#pragma once

#include <CLI/CLI.hpp>
#include <optional>

#include "src/core/exit_status.hpp"

namespace executor {

/// Returns an exit status if the program should not run, having printed the help or the mistake.
/// Threads: the main one. Realtime: unsafe.
[[nodiscard]] inline std::optional<int> parse_or_explain(CLI::App& app, int argc, const char* const* argv) {
    try {
        app.parse(argc, argv);
        return std::nullopt;
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& mistake) {
        return complain({mistake.what(), "--help shows the usage"}, exit_usage);
    }
}

}  // namespace executor
