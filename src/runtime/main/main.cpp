#include <fmt/core.h>
#include <poll.h>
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
#include "src/runtime/main/program.hpp"
#include "src/runtime/observe/flight_recorder.hpp"
#include "src/runtime/supervise/safe_state.hpp"
#include "src/runtime/supervise/sudden_end.hpp"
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
std::atomic<bool> has_tasks{true};  // whose destructors have not all run
std::atomic<const char*> destroyed_task{nullptr};

constexpr FileKind stats_file{"--stats file", "{\n  \"system\": "};

/// The time for the stop is over. What is left of the runtime's own clearing up is no loss; a user's destructor is.
/// Threads: any, also in a signal handler.
[[noreturn]] void cut_clearing_up_short(int status) {
    if (!has_tasks) ::_exit(status);
    const char* const task = destroyed_task;
    std::array<char, 400> text{};
    const auto written = fmt::format_to_n(
        text.data(), text.size(),
        "error: the stop took too long, and {}{}{}\nhint: SIGTERM leaves under a second for all; Ctrl-C waits\n",
        task != nullptr ? "cut off the destructor of task '" : "the tasks' destructors did not run",
        task != nullptr ? task : "", task != nullptr ? "'" : "");
    if (pollfd stream{STDERR_FILENO, POLLOUT, 0}; ::poll(&stream, 1, 0) == 1)
        static_cast<void>(write_all(STDERR_FILENO, {text.data(), written.out}));
    ::_exit(exit_failed);
}

void on_signal(int number) {
    // A second signal ends a stop that hangs. Not at once, though: `timeout` and terminals send theirs twice.
    const Time now = monotonic_now();
    Time none = never;
    if (number == SIGTERM) stop_awaiting_disk();
    if (number == SIGTERM && terminated_at.compare_exchange_strong(none, now) && !is_supervised) {
        // No watchdog runs yet, or in virtual time ever, and no frame has been sent on a bus.
        std::signal(SIGALRM, [](int /*number*/) {
            if (!is_supervised) cut_clearing_up_short(reported_status >= 0 ? reported_status.load() : exit_failed);
        });
        ::ualarm(900'000, 0);
    }
    Time first = never;
    const bool is_first = interrupted_at.compare_exchange_strong(first, now);
    main_thread_bell.wake();
    if (is_first || now - first <= std::chrono::seconds{2}) return;
    prepare_sudden_end("a second signal to stop");
    ::_exit(exit_failed);
}

void catch_signals(const Options& options, const Host* host) {
    struct sigaction action {};
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART;
    if (host == nullptr) {
        ::sigaction(SIGINT, &action, nullptr);
        ::sigaction(SIGTERM, &action, nullptr);
        if (struct sigaction hangup{}; ::sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
            ::sigaction(SIGHUP, &action, nullptr);
    }
    action.sa_handler = [](int /*number*/) { FlightRecorder::is_requested = true; };
    if (!options.flight_folder.empty()) ::sigaction(SIGUSR1, &action, nullptr);
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);  // so that `ulimit -f` is an error like a full disk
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

Result<void> write_stats(const Options& options, const Stats& stats) {
    return options.stats.empty() ? Result<void>{} : write_file(options.stats, to_json(stats));
}

/// Of the main thread and the watchdog, the first reports. Returns the exit status.
int report(const Options& options, const System::Outcome& outcome) {
    if (!is_reporting.exchange(true)) {
        // The file first, since a terminal or a pipe may block.
        const Result<void> written = write_stats(options, outcome.stats);
        print(to_table(outcome.stats));
        for (const Error& error : outcome.errors) complain(error);
        if (!written) complain(written.error());
        reported_status = written && outcome.errors.empty() ? exit_fine : exit_failed;
    }
    return await_report();
}

[[noreturn]] void end_now(const Options& options, const System::Outcome* outcome) {
    stop_awaiting_disk();
    // In case even the report is stuck.
    const auto patience = std::chrono::round<Duration>(std::chrono::milliseconds{120} * options.time_scale);
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGKILL;
    const itimerspec setting{.it_interval = {}, .it_value = to_timespec(Time{patience})};
    if (timer_t timer{}; ::timer_create(CLOCK_MONOTONIC, &event, &timer) == 0)
        ::timer_settime(timer, 0, &setting, nullptr);
    if (outcome != nullptr) ::_exit(report(options, *outcome));
    cut_clearing_up_short(await_report());
}

System::Environment environment_for(const Options& options) {
    return {.terminated_at = termination_time,
            .end = [&options](const System::Outcome* outcome) { end_now(options, outcome); },
            .crashed = [&options](const Stats& stats) { static_cast<void>(write_stats(options, stats)); },
            .destroying =
                [](std::string_view task) {
                    destroyed_task = task.data();  // a literal of the tables
                    has_tasks = !task.empty();
                }};
}

int send_substitutes(const Options& options) {
    const auto sent = send_owed_substitutes(options);
    if (!sent) return complain(sent.error());
    if (*sent > 0) print(fmt::format("{} did not stop by itself; substitutes sent: {}\n", options.config.name, *sent));
    return exit_fine;
}

int run(const Options& options, const Host* host) {
    if (options.sends_owed_substitutes) return send_substitutes(options);
    if (!options.stats.empty()) {
        if (const auto writable = check_output(options.stats, stats_file); !writable) return complain(writable.error());
    }
    is_reporting = false;
    reported_status = -1;
    if (host == nullptr) prepare_cuda(options.config);
    catch_signals(options, host);
    auto system = System::create(
        options, [](const std::string& line) { print(line + "\n"); }, environment_for(options));
    if (!system) return complain(system.error());
    catch_signals(options, host);  // again: PoCL's LLVM installs handlers of its own
    is_supervised = !options.virtual_time();

    const auto announce = [&] {
        if (!options.virtual_time())
            print(fmt::format("{} is running{}\n", options.config.name, host == nullptr ? "; Ctrl-C stops it" : ""));
        if (host != nullptr) host->on_start();
    };
    const auto is_interrupted = [] { return interrupted_at.load(std::memory_order_relaxed) != never; };
    const int status = report(options, (*system)->run(host != nullptr ? host->is_to_stop : is_interrupted, announce));
    if ((*system)->is_stuck()) ::_exit(exit_failed);
    return status;
}

}  // namespace

int detail::run_main(const SystemConfig& config, int argc, const char* const* argv) noexcept {
    return run_program(config, argc, argv, nullptr);
}

int run_program(const detail::SystemConfig& config, int argc, const char* const* argv, const Host* host) noexcept {
    int status = exit_failed;
    try {
        CommandLine command_line{config};
        if (const auto early = command_line.parse(argc, argv)) return *early;
        status = run(command_line.options(), host);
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
