#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gpu/executor/device_executor.hpp"
#include "src/pool/pool_executor.hpp"

namespace executor::detail {

/// Registers a generated system's pool and GPUs with the run-time API, for as long as it lives. Of several systems in
/// one process, the first is registered. Threads: the one that runs the system; any for the static functions. Realtime:
/// unsafe.
class SystemExecutors {
public:
    struct Gpu {
        gpu::GpuExecutorConfig config;
        std::shared_ptr<gpu::Gpu> device;
        std::shared_ptr<gpu::DeviceExecutor> executor{};  ///< made when it is first asked for
    };

    struct Devices {
        std::vector<Gpu> gpus{};
        std::map<std::string, std::vector<std::string>> groups{};
        double cpu_watts = 0;
    };

    /// `pool` may be null.
    SystemExecutors(const std::shared_ptr<pool::PoolExecutor>& pool, Devices devices);
    SystemExecutors(const SystemExecutors&) = delete;
    SystemExecutors& operator=(const SystemExecutors&) = delete;
    ~SystemExecutors();

    /// Lets the GPUs' jobs finish, and accepts no more.
    void stop();

    /// Null if there is none. It is never destroyed, so it may be used as the system ends. Realtime: safe.
    [[nodiscard]] static pool::PoolExecutor* pool() noexcept;
    /// Null if there is none. Throws ExecutorError if it cannot start.
    [[nodiscard]] static std::shared_ptr<IGpuExecutor> gpu(const std::string& name);
    [[nodiscard]] static std::vector<std::string> gpu_names();
    [[nodiscard]] static std::map<std::string, std::vector<std::string>> groups();
    /// 0 if unknown.
    [[nodiscard]] static double cpu_watts();
    /// Grows whenever another system registers or goes. Realtime: safe.
    [[nodiscard]] static std::uint64_t epoch() noexcept;

private:
    Devices devices_;
};

}  // namespace executor::detail
