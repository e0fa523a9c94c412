#include "src/rt/this_thread.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

namespace executor::rt {

std::vector<int> cores_other_than(const std::vector<int>& avoided) {
    cpu_set_t own{};
    ::sched_getaffinity(0, sizeof own, &own);
    std::vector<int> left;
    for (int core = 0; core < CPU_SETSIZE; ++core) {
        if (CPU_ISSET(static_cast<std::size_t>(core), &own) && std::ranges::count(avoided, core) == 0)
            left.push_back(core);
    }
    return left;
}

void move_to(const std::vector<int>& cores) noexcept {
    cpu_set_t wanted{};
    for (const int core : cores) CPU_SET(static_cast<std::size_t>(core), &wanted);
    if (!cores.empty()) ::sched_setaffinity(0, sizeof wanted, &wanted);
}

OnCores::OnCores(const std::vector<int>& cores) noexcept {
    ::sched_getaffinity(0, sizeof before_, &before_);
    move_to(cores);
}

OnCores::~OnCores() { ::sched_setaffinity(0, sizeof before_, &before_); }

void ask_for_short_slice() noexcept {
    // The kernel's sched_attr, which glibc declares only from 2.41 on.
    struct {
        std::uint32_t size, policy;
        std::uint64_t flags;
        std::int32_t nice;
        std::uint32_t priority;
        std::uint64_t runtime, deadline, period;
    } attributes{};
    if (::syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 || attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = 100'000;  // ns, the least that it grants
    ::syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace executor::rt
