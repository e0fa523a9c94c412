#include <executor/executor.hpp>

#include <fmt/core.h>

#include <utility>

#include "gpu/executor/device_executor.hpp"
#include "src/facade/registry.hpp"
#include "src/support/failure.hpp"

namespace executor {

using Code = ExecutorErrorCode;

Executor& Executor::instance() {
    static auto* const shared = new Executor{ExecutorManager::instance()};
    return *shared;
}

Executor::Executor() : own_manager_{std::make_unique<ExecutorManager>()}, manager_{*own_manager_} {}

Executor::Executor(ExecutorManager& shared) : manager_{shared} {}

Executor::~Executor() = default;

Duration Executor::duration_of(std::int64_t milliseconds) noexcept { return from_milliseconds(milliseconds); }

ExecutorResult Executor::initialize_ex(const ExecutorConfig& config) { return manager_.registry_->start_pool(config); }

void Executor::wait_for_completion() {
    if (auto* started = manager_.registry_->pool()) started->wait_for_completion();
    for (const std::string& name : get_gpu_executor_names()) {
        if (const auto gpu = manager_.registry_->gpu(name)) gpu->wait_for_completion();
    }
}

void Executor::set_failure_callback(FailureCallback callback) {
    manager_.registry_->supervision().set_callback(std::move(callback));
}

void Executor::enable_monitoring(bool on) { manager_.registry_->supervision().set_monitoring(on); }

ExecutorResult Executor::cancel_task_ex(const std::string& id) {
    if (IAsyncExecutor* started = manager_.registry_->pool(); started != nullptr && started->cancel(id)) return {};
    return refusal(Code::NotFound,
                   {fmt::format("there is no periodic task '{}'", id), "it may have been cancelled already"});
}

AsyncExecutorStatus Executor::get_async_executor_status() const {
    const auto* started = manager_.registry_->pool();
    return started != nullptr ? started->get_status() : AsyncExecutorStatus{.name = pool::PoolOptions{}.name};
}

ExecutorResult Executor::explain_realtime(const std::string& name, Code code) {
    switch (code) {
        case Code::Ok: return {};
        case Code::NotFound:
            return refusal(code, {fmt::format("there is no realtime task '{}'", name), "register it first"});
        case Code::QueueFull:
            return refusal(
                code, {fmt::format("the queue of the realtime task '{}' is full", name), "raise its queue_capacity"});
        default: return refusal(code, {fmt::format("the realtime task '{}' is not running", name), "start it first"});
    }
}

ExecutorResult Executor::register_realtime_task_ex(const std::string& name, const RealtimeThreadConfig& config) {
    return manager_.registry_->add_realtime(name, config);
}

ExecutorResult Executor::start_realtime_task_ex(const std::string& name) {
    IRealtimeExecutor* task = manager_.get_realtime_executor(name);
    return task != nullptr ? task->start() : explain_realtime(name, Code::NotFound);
}

ExecutorResult Executor::stop_realtime_task_ex(const std::string& name) {
    IRealtimeExecutor* task = manager_.get_realtime_executor(name);
    if (task != nullptr) task->stop();
    return explain_realtime(name, task != nullptr ? Code::Ok : Code::NotFound);
}

Code Executor::push(const std::string& name, detail::Job& job) noexcept {
    IRealtimeExecutor* task = manager_.get_realtime_executor(name);
    return task != nullptr ? task->push(job) : Code::NotFound;
}

RealtimeExecutorStatus Executor::get_realtime_executor_status(const std::string& name) const {
    if (const IRealtimeExecutor* task = manager_.get_realtime_executor(name)) return task->get_status();
    throw ExecutorError{Code::NotFound, explain_realtime(name, Code::NotFound).message};
}

ExecutorResult Executor::register_gpu_executor_ex(const std::string& name, const gpu::GpuExecutorConfig& config) {
    detail::Registry& registry = *manager_.registry_;
    ExecutorResult result = registry.check_gpu_name(name);
    if (!result) return result;
    gpu::GpuExecutorConfig named = config;
    named.name = name;
    auto created = registry.create_gpu(named, result);
    return created ? registry.add_gpu(name, std::move(created)) : result;
}

[[gnu::hot]] std::shared_ptr<IGpuExecutor> Executor::gpu_named(const std::string& name) const {
    if (auto gpu = manager_.registry_->gpu(name)) return gpu;
    fail(Code::NotFound, manager_.registry_->unknown_gpu(name));
}

std::map<std::string, gpu::GpuExecutorStatus> Executor::get_all_gpu_executor_status() const {
    std::map<std::string, gpu::GpuExecutorStatus> all;
    for (const std::string& name : get_gpu_executor_names()) {
        if (const auto gpu = manager_.registry_->gpu(name)) all[name] = gpu->get_status();
    }
    return all;
}

ExecutorResult Executor::register_gpu_group_ex(const std::string& name, const std::vector<std::string>& members) {
    return manager_.registry_->add_group(name, members);
}

}  // namespace executor
