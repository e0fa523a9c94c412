// What every IGpuExecutor has, a user's own included.
#include <executor/gpu_executor.hpp>

#include <algorithm>
#include <memory>
#include <vector>

namespace executor {

std::future<void> IGpuExecutor::submit_work(gpu::detail::Work&& work, const gpu::GpuTaskConfig& config) {
    // std::function needs something that can be copied.
    return submit_kernel_impl([shared = std::make_shared<gpu::detail::Work>(std::move(work)),
                               config](void* stream) { shared->call->enqueue(stream, config); },
                              config);
}

bool IGpuExecutor::copy_from_peer(IGpuExecutor* source, const void* src, void* dst, std::size_t bytes, bool /*async*/,
                                  int stream_id) {
    if (source == nullptr) return false;
    source->synchronize();
    std::vector<std::byte> staging(std::min(bytes, std::size_t{8} << 20U));
    for (std::size_t done = 0; done < bytes; done += staging.size()) {
        const std::size_t part = std::min(staging.size(), bytes - done);
        if (!source->copy_to_host(staging.data(), static_cast<const std::byte*>(src) + done, part) ||
            !copy_to_device(static_cast<std::byte*>(dst) + done, staging.data(), part, false, stream_id)) {
            return false;
        }
    }
    return true;
}

}  // namespace executor
