#include "src/runtime/schedule/allow_list.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <memory>

#include "src/support/exit_status.hpp"
#include "src/support/file.hpp"
#include "src/support/unique_fd.hpp"

namespace executor::runtime {
namespace {

constexpr std::array allowed_calls{
    SYS_futex, SYS_ppoll, SYS_read, SYS_recvmmsg, SYS_sendto, SYS_timerfd_settime, SYS_clock_gettime,
#ifdef SYS_poll
    SYS_poll,
#endif
    // To go on after SIGSTOP, to crash, and to end.
    SYS_restart_syscall, SYS_rt_sigreturn, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_getpid, SYS_gettid, SYS_tgkill,
    SYS_getrusage, SYS_sigaltstack, SYS_madvise, SYS_exit, SYS_exit_group};

/// Made ahead, so that a thread allocates and frees nothing to confine itself.
std::array<sock_filter, 256> filter_code{};
unsigned short filter_length = 0;

/// Standard error under a number that a confined thread may write to.
int complaints = -1;
void (*last_duty)() = nullptr;
[[gnu::tls_model("initial-exec")]] thread_local std::string_view confined_name;

void on_forbidden_call(int /*number*/, siginfo_t* info, void* /*context*/) {
    std::array<char, 400> text{};
    const auto written = fmt::format_to_n(
        text.data(), text.size(),
        "error: thread '{}' made system call {}, which --strict forbids\n"
        "hint: a task there allocates, prints, sleeps or uses a file; a debugger stops at the place, with SIGSYS\n",
        confined_name, info->si_syscall);
    last_duty();
    // A pipe that no one reads must not keep the process alive.
    if (pollfd stream{complaints, POLLOUT, 0}; ::poll(&stream, 1, 0) == 1)
        static_cast<void>(write_all(complaints, {text.data(), written.out}));
    ::_exit(exit_failed);
}

/// Returns 0 or the errno.
int compile_filter() {
    const std::unique_ptr<void, decltype(&seccomp_release)> rules{seccomp_init(SCMP_ACT_TRAP), seccomp_release};
    if (!rules) return ENOSYS;
    for (const auto call : allowed_calls) {
        if (const int code = seccomp_rule_add_array(rules.get(), SCMP_ACT_ALLOW, call, 0, nullptr)) return -code;
    }
    // A write is for frames and wake-ups, unless it is to a standard stream.
    const scmp_arg_cmp is_no_stream{0, SCMP_CMP_GT, STDERR_FILENO, 0};
    if (const int code = seccomp_rule_add_array(rules.get(), SCMP_ACT_ALLOW, SYS_write, 1, &is_no_stream)) return -code;

    const UniqueFd file{::memfd_create("allow-list", MFD_CLOEXEC)};
    if (const int code = seccomp_export_bpf(rules.get(), file.get())) return -code;
    const ssize_t size = ::pread(file.get(), filter_code.data(), sizeof filter_code, 0);
    if (size < 0) return errno;
    filter_length = static_cast<unsigned short>(static_cast<std::size_t>(size) / sizeof(sock_filter));
    return 0;
}

}  // namespace

Result<void> prepare_allow_list(void (*before_exit)()) {
    last_duty = before_exit;
    if (const int code = compile_filter())
        return Error{"no seccomp filter can be made here: " + errno_text(code), "leave --strict out"};
    if (complaints < 0) complaints = ::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    struct sigaction handler {};
    handler.sa_sigaction = on_forbidden_call;
    handler.sa_flags = SA_SIGINFO;
    ::sigaction(SIGSYS, &handler, nullptr);
    return {};
}

void confine_this_thread(std::string_view name) noexcept {
    confined_name = name;
    const sock_fprog filter{filter_length, filter_code.data()};
    // Without that flag, some kernels would slow the thread down with defences against speculation.
    if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter) == 0) {
        return;
    }
    ::_exit(complain({"the kernel refuses the filter of --strict: " + errno_text(errno), "leave --strict out"}));
}

}  // namespace executor::runtime
