#pragma once

#include <atomic>
#include <concepts>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <executor/executor_manager.hpp>

#include "src/pool/pool_executor.hpp"
#include "src/rt/cycle_executor.hpp"

namespace executor::detail {

/// The executors of one manager. Those that a realtime thread can reach are found without a lock, and so are kept until
/// this object goes. Threads: any, but destroy it on none of its own. Realtime: unsafe, unless noted.
class Registry : public std::enable_shared_from_this<Registry> {
public:
    explicit Registry(bool is_shared);

    /// Null if it has never started. Realtime: safe.
    [[nodiscard]] pool::PoolExecutor* pool() const noexcept;
    /// Starts it if it has never started, or throws.
    [[nodiscard]] pool::PoolExecutor& started_pool();
    ExecutorResult start_pool(const ExecutorConfig& config);

    ExecutorResult add_realtime(const std::string& name, const RealtimeThreadConfig& config);
    /// Null if unknown. Realtime: safe.
    [[nodiscard]] rt::CycleExecutor* realtime(const std::string& name) const noexcept;

    [[nodiscard]] std::unique_ptr<IGpuExecutor> create_gpu(const gpu::GpuExecutorConfig& config,
                                                           ExecutorResult& result);
    [[nodiscard]] ExecutorResult check_gpu_name(const std::string& name) const;
    ExecutorResult add_gpu(const std::string& name, std::unique_ptr<IGpuExecutor> executor);
    /// Null if unknown.
    [[nodiscard]] std::shared_ptr<IGpuExecutor> gpu(const std::string& name) const;
    [[nodiscard]] std::vector<std::string> gpu_names() const;
    [[nodiscard]] Error unknown_gpu(const std::string& name) const;

    ExecutorResult add_group(const std::string& name, const std::vector<std::string>& members);
    /// Empty if unknown.
    [[nodiscard]] std::vector<std::string> group(const std::string& name) const;
    /// Of one busy worker; 0 if unknown.
    [[nodiscard]] double cpu_watts() const;
    /// Grows whenever a name or the CPU's power may have a new meaning. Realtime: safe.
    [[nodiscard]] std::uint64_t epoch() const noexcept;

    /// A generated system's pool and GPUs are left to it.
    void shutdown(bool wait_for_tasks);

    [[nodiscard]] monitor::Supervision& supervision() const noexcept { return *supervision_; }

    /// The placement library's state, made on first use. Only that library calls this, so only it needs the type.
    template <std::same_as<Placer> T>
    [[nodiscard]] T& placer() {
        std::call_once(has_placer_, [this] { placer_ = std::make_shared<T>(*this); });
        return *placer_;
    }

private:
    struct Realtime {
        std::string name;
        std::unique_ptr<rt::CycleExecutor> executor;
        const Realtime* earlier = nullptr;
        bool retired = false;
    };
    struct Gpu {
        std::shared_ptr<IGpuExecutor> executor;
        bool retired = false;  // by a shutdown, which frees its name
    };
    struct Group {
        std::vector<std::string> members;
        bool retired = false;
    };

    ExecutorResult start_pool_locked(const ExecutorConfig& config);
    [[nodiscard]] ExecutorResult check_gpu_name_locked(const std::string& name) const;

    const bool is_shared_;
    const std::shared_ptr<monitor::Supervision> supervision_;
    std::once_flag has_placer_;
    std::shared_ptr<Placer> placer_;
    std::atomic<std::uint64_t> epoch_{0};

    mutable std::mutex mutex_;  // never held while waiting for users' code
    bool shut_down_ = false;
    double cpu_watts_ = 0;
    std::map<std::string, Gpu> gpus_;
    std::map<std::string, Group> groups_;
    std::vector<std::unique_ptr<pool::PoolExecutor>> pools_;
    std::vector<std::unique_ptr<Realtime>> realtime_;
    std::atomic<pool::PoolExecutor*> pool_{nullptr};
    std::atomic<const Realtime*> latest_realtime_{nullptr};
};

}  // namespace executor::detail
