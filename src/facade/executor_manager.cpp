#include <executor/executor_manager.hpp>

#include <thread>
#include <utility>

#include "src/facade/registry.hpp"

namespace executor {

ExecutorManager& ExecutorManager::instance() {
    // Never destroyed, so that other static objects can still free their memory through it. It only shuts down.
    static auto* const shared = new ExecutorManager{true};
    static const struct AtExit {
        ~AtExit() { shared->shutdown(); }
    } at_exit;
    return *shared;
}

ExecutorManager::ExecutorManager() : ExecutorManager{false} {}

ExecutorManager::ExecutorManager(bool is_shared) : registry_{std::make_shared<detail::Registry>(is_shared)} {}

ExecutorManager::~ExecutorManager() {
    shutdown();
    // A task has destroyed its own executor. Its thread cannot join itself, so another does once it has returned.
    if (registry_->supervision().is_served_by_this_thread()) {
        std::thread{[registry = std::move(registry_)] { registry->shutdown(true); }}.detach();
    }
}

IAsyncExecutor* ExecutorManager::get_default_async_executor() { return &registry_->started_pool(); }

IRealtimeExecutor* ExecutorManager::get_realtime_executor(const std::string& name) const {
    return registry_->realtime(name);
}

std::unique_ptr<IGpuExecutor> ExecutorManager::create_gpu_executor(const gpu::GpuExecutorConfig& config,
                                                                   ExecutorResult* result) {
    ExecutorResult ignored;
    return registry_->create_gpu(config, result != nullptr ? *result : ignored);
}

bool ExecutorManager::register_gpu_executor(const std::string& name, std::unique_ptr<IGpuExecutor> executor) {
    return executor && registry_->add_gpu(name, std::move(executor));
}

IGpuExecutor* ExecutorManager::get_gpu_executor(const std::string& name) const { return registry_->gpu(name).get(); }

std::vector<std::string> ExecutorManager::get_gpu_executor_names() const { return registry_->gpu_names(); }

void ExecutorManager::shutdown(bool wait_for_tasks) { registry_->shutdown(wait_for_tasks); }

}  // namespace executor
