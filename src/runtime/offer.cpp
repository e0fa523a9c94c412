#include "src/runtime/offer.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

namespace executor::runtime {
namespace {

std::mutex mutex;
Offer* current = nullptr;
std::atomic<pool::PoolExecutor*> current_pool{nullptr};
std::atomic<std::uint64_t> offer_epoch{0};

}  // namespace

Offer::Offer(const std::shared_ptr<pool::PoolExecutor>& pool, Devices devices) : devices_{std::move(devices)} {
    static auto* const ever_offered = new std::vector<std::shared_ptr<pool::PoolExecutor>>;
    const std::lock_guard lock{mutex};
    if (current != nullptr) return;
    current = this;
    ++offer_epoch;
    if (pool) ever_offered->push_back(pool);
    current_pool.store(pool.get(), std::memory_order_release);
}

Offer::~Offer() {
    if (const std::lock_guard lock{mutex}; current == this) {
        current = nullptr;
        ++offer_epoch;
        current_pool.store(nullptr, std::memory_order_release);
    }
    stop();
}

void Offer::stop() {
    for (const Gpu& gpu : devices_.gpus) {
        std::unique_lock lock{mutex};
        const auto executor = gpu.executor;
        lock.unlock();
        if (executor) executor->stop();
    }
}

pool::PoolExecutor* Offer::pool() noexcept { return current_pool.load(std::memory_order_acquire); }

std::shared_ptr<IGpuExecutor> Offer::gpu(const std::string& name) {
    const std::lock_guard lock{mutex};
    if (current == nullptr) return nullptr;
    const auto gpu =
        std::ranges::find_if(current->devices_.gpus, [&](const Gpu& each) { return each.config.name == name; });
    if (gpu == current->devices_.gpus.end()) return nullptr;
    ExecutorResult result;
    if (!gpu->executor)
        gpu->executor = gpu::DeviceExecutor::create(gpu->config, monitor::Supervision::shared(), result, gpu->device);
    if (!result) throw ExecutorError{result.error_code, result.message};
    return gpu->executor;
}

std::vector<std::string> Offer::gpu_names() {
    const std::lock_guard lock{mutex};
    if (current == nullptr) return {};
    std::vector<std::string> names(current->devices_.gpus.size());
    std::ranges::transform(current->devices_.gpus, names.begin(), [](const Gpu& gpu) { return gpu.config.name; });
    return names;
}

std::map<std::string, std::vector<std::string>> Offer::groups() {
    const std::lock_guard lock{mutex};
    return current != nullptr ? current->devices_.groups : Devices{}.groups;
}

double Offer::cpu_watts() {
    const std::lock_guard lock{mutex};
    return current != nullptr ? current->devices_.cpu_watts : 0;
}

std::uint64_t Offer::epoch() noexcept { return offer_epoch.load(); }

}  // namespace executor::runtime
