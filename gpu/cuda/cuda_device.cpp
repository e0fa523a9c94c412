#include <fmt/core.h>

#include <vector>

#include "gpu/backends.hpp"
#include "gpu/cuda/cuda_api.hpp"
#include "gpu/cuda/cuda_queue.hpp"
#include "gpu/cuda/cuda_stream.hpp"
#include "gpu/cuda/partitions.hpp"
#include "src/core/memory.hpp"

namespace executor::gpu {
namespace {

using cuda::checked;

class CudaDevice final : public IDevice {
public:
    explicit CudaDevice(int index) noexcept : index_{index} {}

    Result<void> open(std::size_t pool_size) {
        EXECUTOR_TRY(checked(cudaGetDeviceCount(&devices_), "count the devices"));
        const DeviceScope scope{*this};
        EXECUTOR_TRY(checked(cudaSetDevice(index_), "select the device"));
        EXECUTOR_TRY(checked(cudaGetDeviceProperties(&properties_, index_), "query the device"));
        share_out({static_cast<unsigned>(properties_.multiProcessorCount)});
        if (pool_size == 0) return {};
        void* pool = nullptr;
        EXECUTOR_TRY(checked(cudaMalloc(&pool, pool_size), fmt::format("take a pool of {} bytes", pool_size)));
        pool_.reset(pool);
        // NOLINTBEGIN(*-no-int-to-ptr)
        EXECUTOR_TRY(checked(cudaMemsetAsync(pool, 0, pool_size, cudaStreamPerThread), "clear the pool"));
        return checked(cudaStreamSynchronize(cudaStreamPerThread), "clear the pool");
        // NOLINTEND(*-no-int-to-ptr)
    }

    [[nodiscard]] DeviceTraits traits() const override {
        return {.name = properties_.name,
                .pool_address = address_of(pool_.get()),
                .can_arm = true,
                .can_partition = cuda::Partitions::is_supported(),
                .shares_memory = properties_.integrated != 0 && properties_.hostRegisterSupported != 0,
                .locks_unified_memory = properties_.concurrentManagedAccess == 0,
                .may_drive_display = properties_.integrated != 0};
    }

    [[nodiscard]] GpuDeviceInfo info() const override {
        const DeviceScope scope{*this};
        std::size_t free = 0;
        std::size_t total = 0;
        static_cast<void>(checked(cudaMemGetInfo(&free, &total), "ask for the free memory"));
        const auto& grid = properties_.maxGridSize;
        return {properties_.name,
                GpuBackend::CUDA,
                index_,
                properties_.totalGlobalMem,
                free,
                properties_.major,
                properties_.minor,
                properties_.maxThreadsPerBlock,
                {grid[0], grid[1], grid[2]},
                "NVIDIA",
                DeviceType::Gpu};
    }

    [[nodiscard, gnu::hot]] int enter(std::size_t partition) const noexcept override {
        int previous = index_;
        if (devices_ > 1) cudaGetDevice(&previous);
        if (previous != index_) cudaSetDevice(index_);
        if (partitions_) partitions_->push(partition);
        return previous;
    }

    void leave(int previous) const noexcept override {
        if (partitions_) cuda::Partitions::pop();
        if (previous != index_) cudaSetDevice(previous);
    }

    Result<std::vector<unsigned>> partition(std::span<const unsigned> wanted) override {
        auto created = [&] {
            const DeviceScope scope{*this};
            return cuda::Partitions::create(index_, wanted);
        }();
        EXECUTOR_TRY(created);
        partitions_ = std::move(*created);
        share_out(partitions_->sizes());
        return partitions_->sizes();
    }

    Result<std::uint64_t> map(std::span<std::byte> pages) override {
        if (properties_.hostRegisterSupported == 0) return Error{"the device cannot pin memory that exists"};
        const DeviceScope scope{*this};
        const unsigned flags = cudaHostRegisterMapped | cudaHostRegisterPortable;
        cudaError_t code = cudaHostRegister(pages.data(), pages.size(), flags);
        // A segment that another group writes is mapped for reading only.
        if (code != cudaSuccess && code != cudaErrorHostMemoryAlreadyRegistered &&
            !mapping_around(pages.data()).writable) {
            cudaGetLastError();
            code = cudaHostRegister(pages.data(), pages.size(), flags | cudaHostRegisterReadOnly);
        }
        if (code == cudaSuccess) registrations_.emplace_back(pages.data());
        // Another GPU of this process may have registered the pages, for all devices.
        if (auto registered = checked(code, "pin the topics' memory"); code != cudaErrorHostMemoryAlreadyRegistered) {
            EXECUTOR_TRY(registered);
        }
        void* address = nullptr;
        EXECUTOR_TRY(checked(cudaHostGetDevicePointer(&address, pages.data(), 0), "map the topics' memory"));
        return address_of(address);
    }

    Result<std::unique_ptr<IQueue>> load(const StagePlan& plan, detail::MemoryPool& pool) override {
        return cuda::load_queue(*this, plan, pool, sms_for_teams_[plan.partition]);
    }

    Attachment attach(std::span<std::byte> pages) override {
        const DeviceScope scope{*this};
        Attachment attachment;
        // If another device has pinned them, that holds for this one too.
        if (checked(cudaHostRegister(pages.data(), pages.size(), cudaHostRegisterMapped | cudaHostRegisterPortable),
                    "pin")) {
            attachment.hold = cuda::Registration{pages.data()};
        }
        if (properties_.integrated != 0)
            static_cast<void>(checked(cudaHostGetDevicePointer(&attachment.address, pages.data(), 0), "map"));
        return attachment;
    }

    Result<void*> allocate(MemoryKind kind, std::size_t bytes) override {
        const DeviceScope scope{*this};
        void* memory = nullptr;
        cudaError_t code = cudaSuccess;
        switch (kind) {
            case MemoryKind::device: code = cudaMalloc(&memory, bytes); break;
            case MemoryKind::unified: code = cudaMallocManaged(&memory, bytes); break;
            case MemoryKind::host:
                code = cudaHostAlloc(&memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
                break;
        }
        if (code != cudaSuccess) return checked(code, fmt::format("allocate {} bytes", bytes)).error();
        return memory;
    }

    void free(MemoryKind kind, void* memory) noexcept override {
        const DeviceScope scope{*this};
        if ((kind == MemoryKind::host ? cudaFreeHost(memory) : cudaFree(memory)) != cudaSuccess) cudaGetLastError();
    }

    [[nodiscard]] bool has_foreign_memory_at(const void* memory) const override {
        cudaPointerAttributes attributes{};
        return checked(cudaPointerGetAttributes(&attributes, memory), "look a pointer up") &&
               (attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged);
    }

    bool reach(const IDevice& other) override {
        const auto* peer = dynamic_cast<const CudaDevice*>(&other);
        if (peer == nullptr) return false;
        const DeviceScope scope{*this};
        // If this fails, it was on already, or the driver stages the copy itself.
        if (peer->index_ != index_ && cudaDeviceEnablePeerAccess(peer->index_, 0) != cudaSuccess) cudaGetLastError();
        return true;
    }

    Result<std::unique_ptr<IStream>> create_stream() override { return cuda::create_stream(index_); }

private:
    /// A team's blocks wait for each other, so each needs an SM for sure. Other work keeps a quarter of the unreserved.
    void share_out(std::vector<unsigned> sms) {
        sms_for_teams_ = std::move(sms);
        sms_for_teams_[0] = sms_for_teams_[0] * 3 / 4;
    }

    int index_;
    int devices_ = 0;
    cudaDeviceProp properties_{};
    std::unique_ptr<cuda::Partitions> partitions_;
    std::vector<unsigned> sms_for_teams_;  // in each partition
    cuda::DeviceMemory pool_;
    std::vector<cuda::Registration> registrations_;
};

Result<int> count_cuda_devices() {
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
        return Error{"no NVIDIA driver is installed", "install one, or use another backend"};
    }
    int devices = 0;
    if (const auto counted = checked(cudaGetDeviceCount(&devices), "find a device"); !counted) {
        return Error{counted.error().message, "check that `nvidia-smi` shows a GPU and a recent enough driver"};
    }
    return devices;
}

Result<std::unique_ptr<IDevice>> open_cuda_device(const DeviceOptions& options) {
    auto device = std::make_unique<CudaDevice>(options.index);
    EXECUTOR_TRY(device->open(options.pool_size));
    return device;
}

DeviceFilter identify_cuda_device(int index) {
    cudaDeviceProp properties{};
    static_cast<void>(checked(cudaGetDeviceProperties(&properties, index), "query the device"));
    return {DeviceType::Gpu, "NVIDIA", properties.name};
}

}  // namespace

const Backend cuda_backend{GpuBackend::CUDA, count_cuda_devices, open_cuda_device, identify_cuda_device};

}  // namespace executor::gpu
