#pragma once

#include <CLI/CLI.hpp>
#include <csignal>
#include <exception>
#include <optional>

#include "src/support/exit_status.hpp"
#include "src/support/version.hpp"

namespace executor {

/// Returns an exit status if the program should not run, having printed the help or the mistake.
/// Threads: the main one. Realtime: unsafe.
[[nodiscard]] inline std::optional<int> parse_or_explain(CLI::App& app, int argc, const char* const* argv,
                                                         const std::string& version = release_name()) {
    app.set_version_flag("--version", version);
    try {
        app.parse(argc, argv);
        return std::nullopt;
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& mistake) {
        return complain({mistake.what(), "--help shows the usage"}, exit_usage);
    }
}

/// A tool's main(): an exception that escapes `run` becomes an error message. Threads: the main one. Realtime: unsafe.
[[nodiscard]] inline int run_tool(int (&run)(int, const char* const*), int argc, const char* const* argv) {
    std::signal(SIGXFSZ, SIG_IGN);  // so that `ulimit -f` is an error like a full disk
    try {
        return run(argc, argv);
    } catch (const std::exception& error) {
        return complain({error.what()});
    }
}

}  // namespace executor
