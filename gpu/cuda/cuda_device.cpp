#include <fmt/format.h>

#include <vector>

#include "gpu/backends.hpp"
#include "gpu/cuda/cuda_api.hpp"
#include "gpu/cuda/cuda_queue.hpp"
#include "src/core/memory.hpp"

namespace executor::gpu {
namespace {

using cuda::checked;

class CudaDevice final : public IDevice {
public:
    Result<void> open(const DeviceOptions& options) {
        index_ = options.index;
        cudaDeviceProp properties{};
        EXECUTOR_TRY(checked(cudaSetDevice(index_), "select the device"));
        EXECUTOR_TRY(checked(cudaGetDeviceProperties(&properties, index_), "query the device"));
        name_ = properties.name;
        void* pool = nullptr;
        EXECUTOR_TRY(
            checked(cudaMalloc(&pool, options.pool_size), fmt::format("take a pool of {} bytes", options.pool_size)));
        pool_.reset(pool);
        EXECUTOR_TRY(checked(cudaMemset(pool, 0, options.pool_size), "clear the pool"));
        return checked(cudaStreamSynchronize(nullptr), "clear the pool");
    }

    [[nodiscard]] DeviceTraits traits() const override {
        return {.name = name_, .pool_address = reinterpret_cast<std::uint64_t>(pool_.get()), .can_arm = true};
    }

    Result<std::uint64_t> map(std::span<std::byte> pages) override {
        const cudaError_t code =
            cudaHostRegister(pages.data(), pages.size(), cudaHostRegisterMapped | cudaHostRegisterPortable);
        if (code == cudaSuccess) registrations_.emplace_back(pages.data());
        // Another GPU of this process may have registered the pages, for all devices.
        if (auto registered = checked(code, "pin the topics' memory"); code != cudaErrorHostMemoryAlreadyRegistered) {
            EXECUTOR_TRY(registered);
        }
        void* address = nullptr;
        EXECUTOR_TRY(checked(cudaHostGetDevicePointer(&address, pages.data(), 0), "map the topics' memory"));
        return reinterpret_cast<std::uint64_t>(address);
    }

    Result<std::unique_ptr<IQueue>> load(const StagePlan& plan, detail::MemoryPool& pool) override {
        const auto mailbox = map({reinterpret_cast<std::byte*>(plan.mailbox), page_size()});
        EXECUTOR_TRY(mailbox);
        return cuda::load_queue(index_, plan, static_cast<Mailbox*>(address_in(*mailbox)), pool);
    }

private:
    int index_ = 0;
    std::string name_;
    cuda::DeviceMemory pool_;
    std::vector<cuda::Registration> registrations_;
};

}  // namespace

Result<std::unique_ptr<IDevice>> open_cuda_device(const DeviceOptions& options) {
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
        return Error{"no NVIDIA driver is installed", "install one, or use another backend"};
    }
    int count = 0;
    if (const auto counted = checked(cudaGetDeviceCount(&count), "find a device"); !counted) {
        return Error{counted.error().message, "check that `nvidia-smi` shows a GPU and a recent enough driver"};
    }
    if (options.index >= count) {
        return Error{fmt::format("there is no device {}", options.index),
                     fmt::format("choose a device below {}", count)};
    }
    auto device = std::make_unique<CudaDevice>();
    EXECUTOR_TRY(device->open(options));
    return device;
}

}  // namespace executor::gpu
