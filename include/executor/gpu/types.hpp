#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <executor/gpu/backend.hpp>

namespace executor::gpu {

/// A device matches if it has the type, and its vendor and name hold these texts, in any case.
struct DeviceFilter {
    DeviceType type = DeviceType::Any;
    std::string vendor{};
    std::string name{};
};

struct GpuExecutorConfig {
    std::string name{};  ///< registration replaces it with the name that it is given
    GpuBackend backend = GpuBackend::CUDA;
    int device_id = 0;
    std::size_t max_queue_size = 1000;  ///< jobs and copies that wait behind the oldest of their stream
    std::size_t memory_pool_size = 0;   ///< taken whole at the start, and a hard limit; 0: no pool
    int default_stream_count = 1;       ///< streams 0 to this less one exist from the start
    bool enable_unified_memory = false;
    bool enable_monitoring = true;  ///< measure kernel times; the counters are always on
    /// After its last job, one thread polls for this long before it sleeps, which saves the next job a wake-up.
    /// So jobs that come more often than this keep a core busy. 0: sleep at once.
    std::uint32_t spin_time_us = 2000;
    DeviceFilter device_filter{};  ///< device_id counts among those that match. HOST ignores it
    std::string program_cache{};   ///< a folder that keeps built OpenCL programs; empty: none
    double power_watts = 0;        ///< while it works, for submit_auto; 0: unknown
};

// NOLINTBEGIN(*-avoid-c-arrays)
struct GpuTaskConfig {
    std::size_t grid_size[3] = {1, 1, 1};  ///< in blocks
    std::size_t block_size[3] = {1, 1, 1};
    std::size_t shared_memory_bytes = 0;
    int stream_id = 0;
    bool async = true;
    /// 0 low to 3 critical, against the work of other streams on the device. At 1 the stream's own priority applies.
    int priority = 1;
};

struct GpuDeviceInfo {
    std::string name{};
    GpuBackend backend = GpuBackend::CUDA;
    int device_id = 0;
    std::size_t total_memory_bytes = 0;
    std::size_t free_memory_bytes = 0;  ///< OpenCL and SYCL cannot tell, and give the total
    int compute_capability_major = 0;   ///< on OpenCL, its version
    int compute_capability_minor = 0;
    int max_threads_per_block = 0;
    int max_blocks_per_grid[3] = {0, 0, 0};
    std::string vendor{};
    DeviceType type = DeviceType::Any;
};
// NOLINTEND(*-avoid-c-arrays)

struct GpuExecutorStatus {
    std::string name{};
    bool is_running = false;
    GpuBackend backend = GpuBackend::CUDA;
    int device_id = 0;
    std::size_t active_kernels = 0;  ///< at most one for each stream
    std::size_t completed_kernels = 0;
    std::size_t failed_kernels = 0;  ///< failed, or discarded by a shutdown
    std::size_t queue_size = 0;
    double avg_kernel_time_ms = 0;  ///< by the device's clock, over the first 16 jobs and a sample of the rest
    std::size_t memory_used_bytes = 0;
    std::size_t memory_total_bytes = 0;  ///< of the pool, or else of the device
    double memory_usage_percent = 0;
    std::string last_error_message{};
    std::size_t rejected_kernels = 0;  ///< never accepted
};

/// Every device that this build can use on this machine: CUDA's, HIP's, OpenCL's, SYCL's, and last the host.
/// Threads: any. Realtime: unsafe.
[[nodiscard]] std::vector<GpuDeviceInfo> enumerate_all_devices();

}  // namespace executor::gpu
