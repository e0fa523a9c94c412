#include "src/rt/allow_list.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstddef>

#include "src/support/exit_status.hpp"
#include "src/support/file.hpp"

namespace executor::rt {
namespace {

constexpr std::array allowed_calls{
    SYS_futex, SYS_ppoll, SYS_read, SYS_recvmmsg, SYS_sendto, SYS_timerfd_settime, SYS_clock_gettime,
#ifdef SYS_poll
    SYS_poll,
#endif
    // To go on after SIGSTOP, to crash, and to end.
    SYS_restart_syscall, SYS_rt_sigreturn, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_getpid, SYS_gettid, SYS_tgkill,
    SYS_getrusage, SYS_sigaltstack, SYS_madvise, SYS_exit, SYS_exit_group};

/// Standard error under a number that a confined thread may write to.
int complaints = -1;
[[gnu::tls_model("initial-exec")]] thread_local std::string_view confined_name;

void on_forbidden_call(int /*number*/, siginfo_t* info, void* /*context*/) {
    std::array<char, 400> text{};
    const auto written = fmt::format_to_n(
        text.data(), text.size(),
        "error: thread '{}' made system call {}, which --strict forbids\n"
        "hint: a task there allocates, prints, sleeps or uses a file; a debugger stops at the place, with SIGSYS\n",
        confined_name, info->si_syscall);
    static_cast<void>(write_all(complaints, {text.data(), written.out}));
    ::_exit(exit_failed);
}

constexpr sock_filter statement(unsigned code, std::uint32_t value, std::size_t if_true = 0, std::size_t if_false = 0) {
    return {static_cast<std::uint16_t>(code), static_cast<std::uint8_t>(if_true), static_cast<std::uint8_t>(if_false),
            value};
}

}  // namespace

Result<void> prepare_allow_list() {
    std::uint32_t action = SECCOMP_RET_TRAP;
    if (::syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action) != 0)
        return Error{"this kernel has no seccomp filters: " + errno_text(errno), "leave --strict out"};
    if (complaints < 0) complaints = ::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    struct sigaction handler {};
    handler.sa_sigaction = on_forbidden_call;
    handler.sa_flags = SA_SIGINFO;
    ::sigaction(SIGSYS, &handler, nullptr);
    return {};
}

// This finds mistakes, and is no sandbox: hence no check of the calling convention.
void confine_this_thread(std::string_view name) noexcept {
    confined_name = name;
    std::array<sock_filter, allowed_calls.size() + 6> program{};
    std::size_t size = 0;
    const auto to_allow = [&] { return program.size() - size - 2; };
    const auto add = [&](const sock_filter& instruction) { program[size++] = instruction; };
    add(statement(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)));
    for (const auto call : allowed_calls)
        add(statement(BPF_JMP | BPF_JEQ, static_cast<std::uint32_t>(call), to_allow()));
    // A write is for frames and wake-ups, unless it is to a standard stream.
    add(statement(BPF_JMP | BPF_JEQ, SYS_write, 0, 2));
    add(statement(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)));
    add(statement(BPF_JMP | BPF_JGT, STDERR_FILENO, to_allow()));
    add(statement(BPF_RET, SECCOMP_RET_TRAP));
    add(statement(BPF_RET, SECCOMP_RET_ALLOW));

    const sock_fprog filter{static_cast<unsigned short>(size), program.data()};
    // Without that flag, some kernels would slow the thread down with defences against speculation.
    if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter) == 0) {
        return;
    }
    ::_exit(complain({"the kernel refuses the filter of --strict: " + errno_text(errno), "leave --strict out"}));
}

}  // namespace executor::rt
