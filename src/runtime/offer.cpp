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

}  // namespace

Offer::Offer(const std::shared_ptr<pool::PoolExecutor>& pool, std::vector<Gpu> gpus) : gpus_{std::move(gpus)} {
    static auto* const ever_offered = new std::vector<std::shared_ptr<pool::PoolExecutor>>;
    const std::lock_guard lock{mutex};
    if (current != nullptr) return;
    current = this;
    if (pool) ever_offered->push_back(pool);
    current_pool.store(pool.get(), std::memory_order_release);
}

Offer::~Offer() {
    if (const std::lock_guard lock{mutex}; current == this) {
        current = nullptr;
        current_pool.store(nullptr, std::memory_order_release);
    }
    stop();
}

void Offer::stop() {
    for (const Gpu& gpu : gpus_) {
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
    const auto gpu = std::ranges::find_if(current->gpus_, [&](const Gpu& each) { return each.config.name == name; });
    if (gpu == current->gpus_.end()) return nullptr;
    ExecutorResult result;
    if (!gpu->executor)
        gpu->executor = gpu::DeviceExecutor::create(gpu->config, monitor::Supervision::shared(), result, gpu->device);
    if (!result) throw ExecutorError{result.error_code, result.message};
    return gpu->executor;
}

std::vector<std::string> Offer::gpu_names() {
    const std::lock_guard lock{mutex};
    if (current == nullptr) return {};
    std::vector<std::string> names(current->gpus_.size());
    std::ranges::transform(current->gpus_, names.begin(), [](const Gpu& gpu) { return gpu.config.name; });
    return names;
}

}  // namespace executor::runtime
