#include "src/runtime/supervise/sudden_end.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "src/support/file.hpp"

namespace executor::runtime {
namespace {

constexpr std::array crash_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGQUIT, SIGXCPU};

/// Whether it would end the process now. Those that are no fault are left to whoever handles them.
bool is_fatal(int number, const struct sigaction& action) {
    constexpr std::array harmless{SIGCHLD, SIGCONT, SIGURG, SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU};
    if (std::ranges::count(crash_signals, number) != 0) return action.sa_handler != SIG_IGN;
    return action.sa_handler == SIG_DFL && std::ranges::count(harmless, number) == 0;
}

/// All that a signal handler touches. It outlives every thread.
struct Guarded {
    std::atomic<Dataflow*> dataflow{nullptr};
    IWaker* finisher = nullptr;
    int complaints = -1;  // standard error, under a number that --strict allows
    std::array<struct sigaction, NSIG> earlier{};
    std::atomic<bool> has_begun{false};
    std::array<char, 200> cause{};
    std::atomic<std::size_t> cause_length{0};
    std::atomic<bool> may_end{false};
} guarded;

/// Returns false if there is no system, or another thread was first.
bool halt_system() noexcept {
    Dataflow* const dataflow = guarded.dataflow.load();
    if (dataflow == nullptr || guarded.has_begun.exchange(true)) return false;
    dataflow->halt();
    return true;
}

void start_finishing(std::string_view cause) noexcept {
    guarded.cause_length = cause.copy(guarded.cause.data(), guarded.cause.size());
    guarded.finisher->wake();
}

/// Not for ever: the finisher may need a lock that the thread which crashed is holding.
void await_finishing() noexcept {
    const Time give_up = monotonic_now() + std::chrono::seconds{2};
    while (guarded.has_begun && !guarded.may_end && monotonic_now() < give_up) ::poll(nullptr, 0, 1);
    // For a sender that was preempted in the middle of a frame.
    if (Dataflow* const dataflow = guarded.dataflow.load(); dataflow != nullptr && guarded.has_begun) dataflow->halt();
}

void blame_this_thread(std::string_view deed, std::string_view detail) noexcept {
    const Worker* const worker = Worker::of_this_thread();
    const std::string_view task = worker != nullptr ? worker->activity().value_or("") : "";
    std::array<char, 16> thread{};
    if (worker == nullptr) ::pthread_getname_np(::pthread_self(), thread.data(), thread.size());
    const std::string_view name = !task.empty() ? task : (worker != nullptr ? worker->config.name : thread.data());
    std::array<char, 200> cause{};
    const char* const end = fmt::format_to_n(cause.data(), cause.size(), "{} '{}' {}{}",
                                             task.empty() ? "thread" : "task", name, deed, detail)
                                .out;
    start_finishing({cause.data(), end});
    // A pipe that no one reads must not keep the process alive.
    if (pollfd stream{guarded.complaints, POLLOUT, 0}; ::poll(&stream, 1, 0) != 1) return;
    std::array<char, 400> text{};
    const auto written = fmt::format_to_n(text.data(), text.size(),
                                          "error: {}\nhint: the substitutes were sent; to find the cause, run with "
                                          "--flight-recorder, and replay its recording under a debugger\n",
                                          CrashGuard::cause());
    static_cast<void>(write_all(guarded.complaints, {text.data(), written.out}));
}

void on_crash(int number, siginfo_t* info, void* context) {
    const struct sigaction& earlier = guarded.earlier[static_cast<std::size_t>(number)];
    // PoCL lets a kernel divide by zero, as OpenCL demands, by catching this signal on its own threads.
    if (number == SIGFPE && Worker::of_this_thread() == nullptr && (earlier.sa_flags & SA_SIGINFO) != 0)
        return earlier.sa_sigaction(number, info, context);
    const char* const name = ::sigabbrev_np(number);
    if (halt_system()) blame_this_thread("crashed with signal SIG", name != nullptr ? name : "RT");
    await_finishing();
    // A fault comes again on return, for a sanitizer's or a user's handler, or for the core dump.
    const bool comes_again =
        (number == SIGSEGV || number == SIGBUS || number == SIGILL) && info->si_code > 0 && info->si_code != SI_KERNEL;
    if (comes_again || number == SIGABRT) {
        ::sigaction(number, &earlier, nullptr);
    } else {
        std::signal(number, SIG_DFL);
    }
    if (!comes_again) std::raise(number);
}

void on_exit_call() {
    if (halt_system()) blame_this_thread("called exit()", "");
    await_finishing();
}

}  // namespace

CrashGuard::CrashGuard(Dataflow& dataflow, IWaker& finisher) {
    if (guarded.complaints < 0) {
        guarded.complaints = ::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        std::atexit(on_exit_call);
    }
    guarded.finisher = &finisher;
    guarded.dataflow = &dataflow;
    struct sigaction action {};
    action.sa_sigaction = on_crash;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (int number = 1; number < NSIG; ++number) {
        struct sigaction& earlier = guarded.earlier[static_cast<std::size_t>(number)];
        if (::sigaction(number, nullptr, &earlier) == 0 && is_fatal(number, earlier))
            ::sigaction(number, &action, nullptr);
    }
}

CrashGuard::~CrashGuard() {
    guarded.dataflow = nullptr;
    for (int number = 1; number < NSIG; ++number) {
        if (struct sigaction now{}; ::sigaction(number, nullptr, &now) == 0 && now.sa_sigaction == on_crash)
            ::sigaction(number, &guarded.earlier[static_cast<std::size_t>(number)], nullptr);
    }
    // The thread that began an end also brings it about, and with it the right exit status.
    for (int i = 0; i < 3000 && guarded.has_begun; ++i) ::poll(nullptr, 0, 1);
}

std::string_view CrashGuard::cause() noexcept { return {guarded.cause.data(), guarded.cause_length}; }

void CrashGuard::let_go() noexcept { guarded.may_end = true; }

void prepare_sudden_end(std::string_view cause) noexcept {
    if (halt_system()) start_finishing(cause);
    await_finishing();
}

}  // namespace executor::runtime
