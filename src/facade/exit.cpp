#include "src/facade/exit.hpp"

#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <set>

namespace executor::detail {
namespace {

struct Known {
    std::mutex mutex;
    std::set<std::weak_ptr<Registry>, std::owner_less<>> registries;
    std::set<gpu::GpuBackend> backends;
};

Known& known() {
    static auto* const instance = new Known;
    return *instance;
}

void shut_down_all() {
    std::unique_lock lock{known().mutex};
    const auto registries = known().registries;
    lock.unlock();
    for (const auto& entry : registries) {
        if (const auto alive = entry.lock()) alive->shutdown(true);
    }
}

/// An OpenCL compiler makes static objects at any time, and so outruns every atexit handler. The thread-local objects
/// of the thread that exits go before them all.
struct MainThreadExit {
    ~MainThreadExit() {
        if (::gettid() == process) shut_down_all();
    }
    pid_t process = ::getpid();
};

thread_local const MainThreadExit main_thread_exit;
[[maybe_unused]] const pid_t constructs_it_before_main = main_thread_exit.process;

}  // namespace

void shut_down_before_drivers_exit(const std::shared_ptr<Registry>& registry, gpu::GpuBackend backend) {
    const std::lock_guard lock{known().mutex};
    std::erase_if(known().registries, [](const auto& entry) { return entry.expired(); });
    known().registries.insert(registry);
    if (known().backends.insert(backend).second) std::atexit(shut_down_all);  // for an exit from another thread
}

}  // namespace executor::detail
