#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "src/core/clock.hpp"
#include "src/core/exit_status.hpp"
#include "src/core/file.hpp"
#include "src/ipc/guard.hpp"
#include "src/runtime/command_line.hpp"
#include "src/runtime/flight_signals.hpp"
#include "src/runtime/system.hpp"

namespace executor::runtime {
namespace {

std::atomic<Time> interrupted_at{never};

void on_signal(int /*number*/) {
    // A second signal ends a stop that hangs. Not at once, though: `timeout` and terminals send theirs twice.
    const Time now = monotonic_now();
    Time first = never;
    if (!interrupted_at.compare_exchange_strong(first, now) && now - first > std::chrono::seconds{2})
        ::_exit(exit_failed);
}

void catch_signals() {
    struct sigaction action {};
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART;
    ::sigaction(SIGINT, &action, nullptr);
    ::sigaction(SIGTERM, &action, nullptr);
    if (struct sigaction hangup{}; ::sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN) {
        ::sigaction(SIGHUP, &action, nullptr);
    }
    std::signal(SIGPIPE, SIG_IGN);
}

void print(const std::string& text) {
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
}

int run(const Options& options) {
    if (!options.stats.empty()) {
        if (const auto writable = check_writable(options.stats); !writable) return complain(writable.error());
    }
    prepare_cuda(options.config);
    catch_signals();
    auto system = System::create(options, [](const std::string& line) { print(line + "\n"); });
    if (!system) return complain(system.error());
    catch_signals();  // again: PoCL's LLVM installs handlers of its own
    // In virtual time the recorder is on the thread that would crash.
    if (!options.flight_folder.empty()) catch_flight_signals(!options.virtual_time());
    if (!options.virtual_time()) print(std::string{options.config.name} + " is running; Ctrl-C stops it\n");

    System::Outcome outcome = (*system)->run([] { return interrupted_at.load(std::memory_order_relaxed) != never; });
    print(to_table(outcome.stats));
    if (!options.stats.empty()) {
        if (const auto written = write_file(options.stats, to_json(outcome.stats)); !written) {
            outcome.errors.push_back(written.error());
        }
    }
    for (const Error& error : outcome.errors) complain(error);
    if ((*system)->is_stuck()) ::_exit(exit_failed);
    return outcome.errors.empty() ? exit_fine : exit_failed;
}

}  // namespace

int detail::run_main(const SystemConfig& config, int argc, const char* const* argv) noexcept {
    int status = exit_failed;
    try {
        CommandLine command_line{config};
        if (const auto early = command_line.parse(argc, argv)) return *early;
        status = run(command_line.options());
    } catch (const std::bad_alloc&) {
        complain(
            {"there is not enough memory", "free some, raise `ulimit -l`, or make the topics smaller or shallower"});
    } catch (const std::exception& error) {
        complain({error.what()});
    }
    if (ipc::has_lost_thread()) {
        std::fflush(nullptr);
        ::_exit(status);
    }
    return status;
}

}  // namespace executor::runtime
