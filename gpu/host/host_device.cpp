#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstring>
#include <utility>

#include "gpu/backends.hpp"
#include "gpu/host/host_memory.hpp"
#include "gpu/host/host_queue.hpp"
#include "src/core/clock.hpp"
#include "src/core/memory.hpp"

namespace executor::gpu {
namespace {

/// A callable does the work itself, so a job is finished once it is enqueued.
class HostStream final : public IStream {
public:
    Result<void*> select(int /*priority*/) override { return this; }
    Result<void> begin(Slot slot) override {
        if (slot.timed) times_[slot.index] = -monotonic_now().time_since_epoch();
        return {};
    }
    Result<void> copy(void* to, const void* from, std::size_t bytes) override {
        std::memmove(to, from, bytes);
        return {};
    }
    Result<void> end(Slot slot) override {
        if (slot.timed) times_[slot.index] += monotonic_now().time_since_epoch();
        return {};
    }
    Result<bool> poll(Slot /*slot*/) override { return true; }
    Result<void> wait() override { return {}; }
    Duration elapsed(Slot slot) override { return times_[slot.index]; }

private:
    std::array<Duration, Slot::count> times_{};
};

class HostDevice final : public IDevice {
public:
    explicit HostDevice(const DeviceOptions& options)
        : index_{options.index}, pool_{options.pool_size}, configure_thread_{options.configure_thread} {}

    [[nodiscard]] DeviceTraits traits() const override {
        return {.name = "the CPU",
                .pool_address = address_of(pool_.data()),
                .can_arm = true,
                .signals_completion = true,
                .is_cpu = true,
                .shares_memory = true};
    }

    [[nodiscard]] GpuDeviceInfo info() const override {
        const auto bytes_of = [](int pages) { return static_cast<std::size_t>(::sysconf(pages)) * page_size(); };
        return {traits().name,
                GpuBackend::HOST,
                index_,
                bytes_of(_SC_PHYS_PAGES),
                bytes_of(_SC_AVPHYS_PAGES),
                0,
                0,
                INT_MAX,
                {INT_MAX, INT_MAX, INT_MAX},
                "",
                DeviceType::Cpu};
    }

    Result<std::unique_ptr<IQueue>> load(const StagePlan& plan, detail::MemoryPool& /*pool*/) override {
        auto loop = rt::Loop::create(std::string{plan.host_thread.name});
        EXECUTOR_TRY(loop);
        if (configure_thread_) EXECUTOR_TRY(configure_thread_((*loop)->thread(), plan.host_thread));
        return host::load_queue(plan, std::move(*loop));
    }

    Attachment attach(std::span<std::byte> pages) override { return {pages.data()}; }
    Result<void*> allocate(MemoryKind /*kind*/, std::size_t bytes) override { return host::allocate(bytes); }
    void free(MemoryKind /*kind*/, void* memory) noexcept override { host::free(memory); }
    bool reach(const IDevice& other) override { return dynamic_cast<const HostDevice*>(&other) != nullptr; }
    Result<std::unique_ptr<IStream>> create_stream() override { return std::make_unique<HostStream>(); }

private:
    int index_;
    Pages pool_;
    decltype(DeviceOptions::configure_thread) configure_thread_;
};

Result<std::unique_ptr<IDevice>> open_host_device(const DeviceOptions& options) {
    try {
        // More than the machine has would not fail here, but bring the out-of-memory killer.
        if (options.pool_size / page_size() < static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES))) {
            return std::make_unique<HostDevice>(options);
        }
    } catch (const std::bad_alloc&) {  // NOLINT(*-empty-catch)
    }
    return Error{fmt::format("there is no memory for a pool of {} bytes", options.pool_size), "make it smaller"};
}

}  // namespace

const Backend host_backend{GpuBackend::HOST, []() -> Result<int> { return 1; }, open_host_device, nullptr};

}  // namespace executor::gpu
