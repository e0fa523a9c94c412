#include "src/rt/memory_lock.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cerrno>

#include "src/support/text.hpp"

namespace executor::rt {
namespace {

Error refusal(int code) {
    rlimit limit{};
    ::getrlimit(RLIMIT_MEMLOCK, &limit);
    return {fmt::format("cannot lock memory (the limit is {}): {}",
                        limit.rlim_cur == RLIM_INFINITY ? "off" : format_size(limit.rlim_cur), errno_text(code)),
            "grant CAP_IPC_LOCK or set `ulimit -l unlimited`"};
}

}  // namespace

Result<void> lock_memory() {
    if (::mlockall(MCL_CURRENT | MCL_FUTURE) != 0) return refusal(errno);
    return {};
}

Result<void> check_memory_lock() {
    if (::mlockall(MCL_CURRENT | MCL_ONFAULT) != 0) return refusal(errno);
    ::munlockall();
    return {};
}

}  // namespace executor::rt
