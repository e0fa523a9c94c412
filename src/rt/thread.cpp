#include "src/rt/thread.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "src/rt/signal_stack.hpp"

namespace executor::rt {
namespace {

/// A thread of ours passes on the cores that it had before it was pinned.
[[gnu::tls_model("initial-exec")]] thread_local const cpu_set_t* own_first_cores = nullptr;

cpu_set_t cores_for_new_threads() noexcept {
    if (own_first_cores != nullptr) return *own_first_cores;
    cpu_set_t cores{};
    ::sched_getaffinity(0, sizeof cores, &cores);
    return cores;
}

/// For runs without memory locking, which would fault in the whole stack.
[[gnu::noinline]] void touch_stack() noexcept {
    std::array<volatile char, std::size_t{128} << 10U> stack;  // NOLINT(*-member-init): written below
    for (std::size_t i = 0; i < stack.size(); i += 4096) stack[i] = 0;
}

}  // namespace

Result<std::unique_ptr<Thread>> Thread::spawn(std::string name, std::function<void()> body, Thread::Kind kind) {
    std::unique_ptr<Thread> thread{new Thread{std::move(name), std::move(body)}};
    pthread_attr_t attributes;
    ::pthread_attr_init(&attributes);
    ::pthread_attr_setstacksize(&attributes, std::size_t{kind == Kind::realtime ? 1U : 8U} << 20U);
    thread->first_cores_ = cores_for_new_threads();
    if (own_first_cores != nullptr) ::pthread_attr_setaffinity_np(&attributes, sizeof(cpu_set_t), own_first_cores);
    // A thread made by a realtime thread must not inherit its priority.
    const sched_param ordinary{};
    int policy = SCHED_OTHER;
    sched_param own{};
    if (::pthread_getschedparam(::pthread_self(), &policy, &own) == 0 && own.sched_priority > 0) {
        ::pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
        ::pthread_attr_setschedpolicy(&attributes, SCHED_OTHER);
        ::pthread_attr_setschedparam(&attributes, &ordinary);
    }
    sigset_t blocked;
    sigset_t previous;
    ::sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF}) ::sigdelset(&blocked, fault);
    ::pthread_sigmask(SIG_SETMASK, kind == Kind::realtime ? &blocked : nullptr, &previous);
    const int code = ::pthread_create(&thread->handle_, &attributes, &Thread::enter, thread.get());
    ::pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    ::pthread_attr_destroy(&attributes);
    if (code != 0) {
        return Error{fmt::format("cannot start thread '{}': {}", thread->name_, errno_text(code)),
                     "raise `ulimit -u` and `ulimit -l`, or free some memory"};
    }
    thread->started_ = true;
    ::pthread_setname_np(thread->handle_, thread->name_.substr(0, 15).c_str());
    return thread;
}

Thread::~Thread() {
    if (started_) ::pthread_join(handle_, nullptr);
}

void* Thread::enter(void* self) noexcept {
    ::prctl(PR_SET_TIMERSLACK, 1UL);  // ordinary scheduling would add 50 us to every timer
    touch_stack();
    own_first_cores = &static_cast<Thread*>(self)->first_cores_;
    const SignalStack for_overflows;
    static_cast<Thread*>(self)->body_();
    return nullptr;
}

Result<void> Thread::set_priority(int priority) {
    if (priority == 0) return {};
    const sched_param parameter{.sched_priority = priority};
    const int code = ::pthread_setschedparam(handle_, SCHED_FIFO, &parameter);
    if (code == 0) return {};
    return Error{fmt::format("cannot run '{}' at SCHED_FIFO priority {}: {}", name_, priority, errno_text(code)),
                 code == EINVAL ? "choose a priority from 1 to 99"
                                : fmt::format("grant CAP_SYS_NICE or raise `ulimit -r` to {}", priority)};
}

Result<void> Thread::set_affinity(std::span<const int> cpus) {
    if (cpus.empty()) return {};
    cpu_set_t wanted;
    CPU_ZERO(&wanted);
    int code = 0;
    for (const int cpu : cpus) {
        if (cpu < 0 || cpu >= CPU_SETSIZE) code = EINVAL;
        if (code == 0) CPU_SET(static_cast<std::size_t>(cpu), &wanted);
    }
    if (code == 0) code = ::pthread_setaffinity_np(handle_, sizeof wanted, &wanted);
    // The kernel drops cores that it cannot give, and fails only if none is left.
    cpu_set_t granted;
    if (code == 0) code = ::pthread_getaffinity_np(handle_, sizeof granted, &granted);
    if (code == 0 && CPU_EQUAL(&wanted, &granted)) return {};
    return Error{fmt::format("cannot pin '{}' to cpu {}: {}", name_, fmt::join(cpus, ", "),
                             code == 0 || code == EINVAL ? "this process has no such core" : errno_text(code)),
                 fmt::format("choose from the cores 0 to {} that the process's cpuset allows",
                             ::sysconf(_SC_NPROCESSORS_ONLN) - 1)};
}

unsigned usable_cores() noexcept {
    const cpu_set_t usable = cores_for_new_threads();
    const int cores = CPU_COUNT(&usable);
    return cores > 0 ? static_cast<unsigned>(cores) : 1;
}

}  // namespace executor::rt
