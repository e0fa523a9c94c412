#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <thread>

#include "src/core/clock.hpp"
#include "src/iceoryx/guard.hpp"
#include "src/runtime/main/command_line.hpp"
#include "src/runtime/observe/flight_signals.hpp"
#include "src/runtime/system/system.hpp"
#include "src/support/exit_status.hpp"
#include "src/support/file.hpp"

namespace executor::runtime {
namespace {

std::atomic<Time> interrupted_at{never};

std::atomic<Time> terminated_at{never};
std::atomic<bool> is_supervised{false};
std::atomic<bool> is_reporting{false};
std::atomic<int> reported_status{-1};

void on_signal(int number) {
    // A second signal ends a stop that hangs. Not at once, though: `timeout` and terminals send theirs twice.
    const Time now = monotonic_now();
    Time none = never;
    if (number == SIGTERM && terminated_at.compare_exchange_strong(none, now) && !is_supervised) {
        // No watchdog runs yet, or in virtual time ever, and no frame has been sent on a bus.
        std::signal(SIGALRM, [](int /*number*/) {
            if (!is_supervised) ::_exit(reported_status >= 0 ? reported_status.load() : exit_failed);
        });
        ::ualarm(900'000, 0);
    }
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

/// For the watchdog, which blocks the signal, and so sees it wait while a spinning thread keeps the main one from it.
Time termination_time() {
    sigset_t waiting;
    const bool waits = ::sigpending(&waiting) == 0 && ::sigismember(&waiting, SIGTERM) == 1;
    return waits ? std::min(monotonic_now(), terminated_at.load()) : terminated_at.load();
}

int await_report() {
    while (reported_status < 0) std::this_thread::sleep_for(std::chrono::milliseconds{1});
    return reported_status;
}

/// Of the main thread and the watchdog, the first reports. Returns the exit status.
int report(const Options& options, const System::Outcome& outcome) {
    if (!is_reporting.exchange(true)) {
        // The file first, since a terminal or a pipe may block.
        const Result<void> written =
            options.stats.empty() ? Result<void>{} : write_file(options.stats, to_json(outcome.stats));
        print(to_table(outcome.stats));
        for (const Error& error : outcome.errors) complain(error);
        if (!written) complain(written.error());
        reported_status = written && outcome.errors.empty() ? exit_fine : exit_failed;
    }
    return await_report();
}

[[noreturn]] void end_now(const Options& options, const System::Outcome* outcome) {
    // In case even the report is stuck.
    const auto patience = std::chrono::round<Duration>(std::chrono::milliseconds{120} * options.time_scale);
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGKILL;
    const itimerspec setting{.it_interval = {}, .it_value = to_timespec(Time{patience})};
    if (timer_t timer{}; ::timer_create(CLOCK_MONOTONIC, &event, &timer) == 0)
        ::timer_settime(timer, 0, &setting, nullptr);
    if (outcome != nullptr) report(options, *outcome);
    ::_exit(await_report());
}

int run(const Options& options) {
    if (!options.stats.empty()) {
        if (const auto writable = check_writable(options.stats); !writable) return complain(writable.error());
    }
    prepare_cuda(options.config);
    catch_signals();
    auto system =
        System::create(options, [](const std::string& line) { print(line + "\n"); },
                       {termination_time, [&options](const System::Outcome* outcome) { end_now(options, outcome); }});
    if (!system) return complain(system.error());
    catch_signals();  // again: PoCL's LLVM installs handlers of its own
    // In virtual time the recorder is on the thread that would crash.
    if (!options.flight_folder.empty()) catch_flight_signals(!options.virtual_time());
    if (!options.virtual_time()) print(std::string{options.config.name} + " is running; Ctrl-C stops it\n");
    is_supervised = !options.virtual_time();

    const int status =
        report(options, (*system)->run([] { return interrupted_at.load(std::memory_order_relaxed) != never; }));
    if ((*system)->is_stuck()) ::_exit(exit_failed);
    return status;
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
