// The only source that needs a SYCL compiler. It is a shared library of its own, which calls nothing in the others.
#include <algorithm>
#include <array>
#include <climits>
#include <sycl/sycl.hpp>
#include <type_traits>

#include "gpu/backends.hpp"

namespace executor::gpu {
namespace {

/// SYCL throws where the core expects a Result.
template <class Call, class Value = std::invoke_result_t<const Call&>>
Result<Value> guarded(const char* action, const Call& call) {
    try {
        if constexpr (std::is_void_v<Value>) {
            call();
            return {};
        } else {
            return call();
        }
    } catch (const std::exception& error) {
        return Error{std::string{"cannot "} + action + ": " + error.what()};
    }
}

void rethrow_first(const sycl::exception_list& errors) {
    if (errors.size() > 0) std::rethrow_exception(*errors.begin());
}

/// GPUs first, then accelerators, then CPUs. Never destroyed, since executors are at exit, in any order.
const std::vector<sycl::device>& devices() {
    static const auto* const listed = [] {
        auto* const found = new std::vector<sycl::device>;
        using Type = sycl::info::device_type;
        for (const Type type : {Type::gpu, Type::accelerator, Type::cpu}) {
            std::ranges::copy_if(
                sycl::device::get_devices(type), std::back_inserter(*found),
                [](const sycl::device& device) { return device.has(sycl::aspect::usm_device_allocations); });
        }
        return found;
    }();
    return *listed;
}

DeviceFilter identify(int index) {
    const sycl::device& device = devices()[static_cast<std::size_t>(index)];
    return {device.is_gpu()   ? DeviceType::Gpu
            : device.is_cpu() ? DeviceType::Cpu
                              : DeviceType::Accelerator,
            device.get_info<sycl::info::device::vendor>(), device.get_info<sycl::info::device::name>()};
}

/// One in-order queue. SYCL has neither priorities nor a default queue, so every priority is the same.
class SyclStream final : public IStream {
public:
    SyclStream(const sycl::context& context, const sycl::device& device)
        : is_timed_{device.has(sycl::aspect::queue_profiling)},
          queue_{context, device, rethrow_first,
                 is_timed_
                     ? sycl::property_list{sycl::property::queue::in_order{}, sycl::property::queue::enable_profiling{}}
                     : sycl::property_list{sycl::property::queue::in_order{}}} {}

    Result<void*> select(int /*priority*/) override { return &queue_; }
    Result<void> begin(Slot slot) override { return slot.timed ? mark(began_[slot.index]) : Result<void>{}; }
    Result<void> end(Slot slot) override {
        return slot.timed || slot.polled ? mark(ended_[slot.index]) : Result<void>{};
    }

    Result<void> copy(void* to, const void* from, std::size_t bytes) override {
        return guarded("copy", [&] { queue_.memcpy(to, from, bytes); });
    }
    Result<void> prefetch(const void* memory, std::size_t bytes, bool to_host) override {
        return to_host ? Result<void>{} : guarded("prefetch", [&] { queue_.prefetch(memory, bytes); });
    }

    Result<bool> poll(Slot slot) override {
        return guarded("run the job", [&] {
            const auto state = ended_[slot.index].get_info<sycl::info::event::command_execution_status>();
            if (state != sycl::info::event_command_status::complete) return false;
            queue_.throw_asynchronous();
            return true;
        });
    }
    Result<void> wait() override {
        return guarded("run the job", [this] { queue_.wait_and_throw(); });
    }

    Duration elapsed(Slot slot) override {
        using End = sycl::info::event_profiling::command_end;
        const auto time = guarded("time the job", [&] {
            return is_timed_
                       ? ended_[slot.index].get_profiling_info<End>() - began_[slot.index].get_profiling_info<End>()
                       : 0;
        });
        return Duration{time ? static_cast<Duration::rep>(*time) : 0};
    }

private:
    Result<void> mark(sycl::event& event) {
        return guarded("enqueue a marker", [&] { event = queue_.ext_oneapi_submit_barrier(); });
    }

    bool is_timed_;
    sycl::queue queue_;
    std::array<sycl::event, Slot::count> began_;
    std::array<sycl::event, Slot::count> ended_;
};

class SyclDevice final : public IDevice {
public:
    explicit SyclDevice(int index) : index_{index}, device_{devices()[static_cast<std::size_t>(index)]} {}
    SyclDevice(const SyclDevice&) = delete;
    SyclDevice& operator=(const SyclDevice&) = delete;
    ~SyclDevice() override { free(MemoryKind::device, pool_); }

    Result<void> take_pool(std::size_t bytes) {
        const auto pool = allocate(MemoryKind::device, bytes);
        if (!pool) return Error{"for the pool, " + pool.error().message, "make it smaller"};
        pool_ = *pool;
        return guarded("clear the pool", [&] {
            sycl::queue{context_, device_}.memset(pool_, 0, bytes).wait_and_throw();
        });
    }

    [[nodiscard]] DeviceTraits traits() const override {
        return {.name = identity_.name,
                .pool_address = address_of(pool_),
                .alignment = alignment_,
                .is_cpu = device_.is_cpu(),
                .shares_memory = shares_memory()};
    }

    [[nodiscard]] GpuDeviceInfo info() const override {
        const std::size_t memory = device_.get_info<sycl::info::device::global_mem_size>();
        const std::size_t block = device_.get_info<sycl::info::device::max_work_group_size>();
        return {.name = identity_.name,
                .backend = GpuBackend::SYCL,
                .device_id = index_,
                .total_memory_bytes = memory,
                .free_memory_bytes = memory,
                .max_threads_per_block = static_cast<int>(std::min<std::size_t>(block, INT_MAX)),
                .max_blocks_per_grid = {INT_MAX, INT_MAX, INT_MAX},
                .vendor = identity_.vendor,
                .type = identity_.type};
    }

    Attachment attach(std::span<std::byte> pages) override { return {shares_memory() ? pages.data() : nullptr}; }

    Result<void*> allocate(MemoryKind kind, std::size_t bytes) override {
        constexpr std::array kinds{sycl::usm::alloc::device, sycl::usm::alloc::shared, sycl::usm::alloc::host};
        auto memory = guarded("allocate", [&] {
            return sycl::aligned_alloc(alignment_, bytes, device_, context_, kinds[static_cast<std::size_t>(kind)]);
        });
        if (!memory || *memory != nullptr) return memory;
        return Error{"cannot allocate " + std::to_string(bytes) + " bytes: the device has not that much memory"};
    }

    void free(MemoryKind /*kind*/, void* memory) noexcept override {
        static_cast<void>(guarded("free", [&] { sycl::free(memory, context_); }));
    }

    [[nodiscard]] bool has_foreign_memory_at(const void* memory) const override {
        const auto kind = guarded("look a pointer up", [&] { return sycl::get_pointer_type(memory, context_); });
        return kind && (*kind == sycl::usm::alloc::device || *kind == sycl::usm::alloc::shared);
    }

    bool reach(const IDevice& other) override {
        const auto* peer = dynamic_cast<const SyclDevice*>(&other);
        if (peer == nullptr || peer->context_ != context_) return false;
        if (peer->device_ == device_) return true;
        const auto can = guarded("ask", [&] { return device_.ext_oneapi_can_access_peer(peer->device_); });
        if (!can || !*can) return false;
        static_cast<void>(
            guarded("enable", [&] { device_.ext_oneapi_enable_peer_access(peer->device_); }));  // or it was on
        return true;
    }

    Result<std::unique_ptr<IStream>> create_stream() override {
        return guarded("create a queue",
                       [&]() -> std::unique_ptr<IStream> { return std::make_unique<SyclStream>(context_, device_); });
    }

private:
    [[nodiscard]] bool shares_memory() const {
        return device_.is_cpu() && device_.has(sycl::aspect::usm_system_allocations);
    }

    int index_;
    sycl::device device_;
    sycl::context context_ =
        sycl::queue{device_}.get_context();  // the default one, which the user's own queues have too
    DeviceFilter identity_ = identify(index_);
    std::size_t alignment_ = std::max<std::size_t>(
        device_.get_info<sycl::info::device::mem_base_addr_align>() / CHAR_BIT, DeviceTraits{}.alignment);
    void* pool_ = nullptr;
};

Result<int> count() {
    auto found = guarded("list the devices", [] { return static_cast<int>(devices().size()); });
    if (!found || *found > 0) return found;
    return Error{"SYCL finds no device with unified shared memory",
                 "check that `sycl-ls` shows one, and that DPC++'s lib folder is in LD_LIBRARY_PATH"};
}

Result<std::unique_ptr<IDevice>> open(const DeviceOptions& options) {
    auto device = guarded("open the device", [&] { return std::make_unique<SyclDevice>(options.index); });
    EXECUTOR_TRY(device);
    if (options.pool_size > 0) EXECUTOR_TRY((*device)->take_pool(options.pool_size));
    return std::move(*device);
}

}  // namespace

const Backend sycl_backend{GpuBackend::SYCL, count, open, identify};

}  // namespace executor::gpu
