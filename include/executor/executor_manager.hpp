#pragma once

#include <memory>
#include <string>
#include <vector>

#include <executor/gpu_executor.hpp>
#include <executor/pool/async_executor.hpp>
#include <executor/rt/realtime_executor.hpp>

namespace executor {

namespace detail {
class Registry;
}

/// Owns the pool, the realtime executors and the GPU executors. A pointer that it gives out stays valid until it is
/// destroyed, or until that name is registered again after a shutdown. Threads: any. Realtime: unsafe.
class ExecutorManager {
public:
    /// That of Executor::instance(). In a generated program it also has the system's pool and GPUs, while that runs.
    [[nodiscard]] static ExecutorManager& instance();

    ExecutorManager();
    ExecutorManager(const ExecutorManager&) = delete;
    ExecutorManager& operator=(const ExecutorManager&) = delete;
    /// Shuts down, and waits for the tasks.
    ~ExecutorManager();

    /// Starts the pool if it has never run. Throws ExecutorError if it cannot.
    [[nodiscard]] IAsyncExecutor* get_default_async_executor();
    /// Null if unknown.
    [[nodiscard]] IRealtimeExecutor* get_realtime_executor(const std::string& name) const;

    /// Running, and not registered. On failure it is null, and `result` says why.
    [[nodiscard]] std::unique_ptr<IGpuExecutor> create_gpu_executor(const gpu::GpuExecutorConfig& config,
                                                                    ExecutorResult* result = nullptr);
    /// Takes a user's subclass too. Returns false for null, and for an empty or a taken name.
    bool register_gpu_executor(const std::string& name, std::unique_ptr<IGpuExecutor> executor);
    /// Null if unknown.
    [[nodiscard]] IGpuExecutor* get_gpu_executor(const std::string& name) const;
    [[nodiscard]] std::vector<std::string> get_gpu_executor_names() const;

    /// As Executor::shutdown.
    void shutdown(bool wait_for_tasks = true);

private:
    friend class Executor;
    explicit ExecutorManager(bool is_shared);

    std::shared_ptr<detail::Registry> registry_;
};

}  // namespace executor
