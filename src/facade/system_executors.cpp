#include "src/facade/system_executors.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

namespace executor::detail {
namespace {

std::mutex registration_mutex;
SystemExecutors* registered = nullptr;
std::atomic<pool::PoolExecutor*> registered_pool{nullptr};
std::atomic<std::uint64_t> registration_epoch{0};

}  // namespace

SystemExecutors::SystemExecutors(const std::shared_ptr<pool::PoolExecutor>& pool, Devices devices)
    : devices_{std::move(devices)} {
    static auto* const ever_registered = new std::vector<std::shared_ptr<pool::PoolExecutor>>;
    const std::lock_guard lock{registration_mutex};
    if (registered != nullptr) return;
    registered = this;
    ++registration_epoch;
    if (pool) ever_registered->push_back(pool);
    registered_pool.store(pool.get(), std::memory_order_release);
}

SystemExecutors::~SystemExecutors() {
    if (const std::lock_guard lock{registration_mutex}; registered == this) {
        registered = nullptr;
        ++registration_epoch;
        registered_pool.store(nullptr, std::memory_order_release);
    }
    stop();
}

void SystemExecutors::stop() {
    for (const Gpu& gpu : devices_.gpus) {
        std::unique_lock lock{registration_mutex};
        const auto executor = gpu.executor;
        lock.unlock();
        if (executor) executor->stop();
    }
}

pool::PoolExecutor* SystemExecutors::pool() noexcept { return registered_pool.load(std::memory_order_acquire); }

std::shared_ptr<IGpuExecutor> SystemExecutors::gpu(const std::string& name) {
    const std::lock_guard lock{registration_mutex};
    if (registered == nullptr) return nullptr;
    const auto gpu =
        std::ranges::find_if(registered->devices_.gpus, [&](const Gpu& each) { return each.config.name == name; });
    if (gpu == registered->devices_.gpus.end()) return nullptr;
    ExecutorResult result;
    if (!gpu->executor)
        gpu->executor = gpu::DeviceExecutor::create(gpu->config, monitor::Supervision::shared(), result, gpu->device);
    if (!result) throw ExecutorError{result.error_code, result.message};
    return gpu->executor;
}

std::vector<std::string> SystemExecutors::gpu_names() {
    const std::lock_guard lock{registration_mutex};
    if (registered == nullptr) return {};
    std::vector<std::string> names(registered->devices_.gpus.size());
    std::ranges::transform(registered->devices_.gpus, names.begin(), [](const Gpu& gpu) { return gpu.config.name; });
    return names;
}

std::map<std::string, std::vector<std::string>> SystemExecutors::groups() {
    const std::lock_guard lock{registration_mutex};
    return registered != nullptr ? registered->devices_.groups : Devices{}.groups;
}

double SystemExecutors::cpu_watts() {
    const std::lock_guard lock{registration_mutex};
    return registered != nullptr ? registered->devices_.cpu_watts : 0;
}

std::uint64_t SystemExecutors::epoch() noexcept { return registration_epoch.load(); }

}  // namespace executor::detail
