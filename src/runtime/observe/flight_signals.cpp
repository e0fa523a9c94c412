#include "src/runtime/observe/flight_signals.hpp"

#include <poll.h>

#include <atomic>
#include <csignal>

namespace executor::runtime {
namespace {

std::atomic<int> flight_signal{0};
std::atomic<bool> crash_is_recorded{false};

void on_request(int number) {
    int none = 0;
    flight_signal.compare_exchange_strong(none, number);
}

void on_crash(int number) {
    flight_signal = number;
    for (int i = 0; i < 1000 && !crash_is_recorded; ++i) ::poll(nullptr, 0, 2);  // a sleep that --strict allows
    std::signal(number, SIG_DFL);
    std::raise(number);
}

}  // namespace

void catch_flight_signals(bool crashes) {
    struct sigaction action {};
    action.sa_flags = SA_RESTART;
    action.sa_handler = on_request;
    ::sigaction(SIGUSR1, &action, nullptr);
    if (!crashes) return;
    action.sa_flags = SA_ONSTACK;
    action.sa_handler = on_crash;
    for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) ::sigaction(number, &action, nullptr);
}

int take_flight_signal() noexcept { return flight_signal.exchange(0); }

void answer_flight_signal(int signal) noexcept {
    if (signal != SIGUSR1) crash_is_recorded = true;
}

}  // namespace executor::runtime
