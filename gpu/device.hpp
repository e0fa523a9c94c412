#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <executor/gpu/detail/mailbox.hpp>
#include <executor/gpu/detail/plan.hpp>
#include <executor/rt/detail/config.hpp>

#include "gpu/device_stream.hpp"
#include "gpu/memory/direct_heap.hpp"
#include "gpu/memory/memory_pool.hpp"
#include "src/core/priority.hpp"
#include "src/core/result.hpp"
#include "src/core/runnable.hpp"
#include "src/rt/thread.hpp"

/// What a backend adds: only its own calls. Realtime: unsafe, unless noted.
namespace executor::gpu {

using detail::Dispatch;

struct PortShape {
    /// In this order. An internal port leads from one step to a later one.
    enum class Role : std::uint8_t { input, output, internal };

    std::size_t size = 0;
    Role role = Role::input;
    std::size_t alignment = 1;
};

/// A stage, as a backend gets it. It outlives the queue made from it.
struct StagePlan {
    std::string name{};
    std::vector<PortShape> ports{};
    Dispatch dispatch = Dispatch::launch;
    std::uint32_t in_flight = 1;
    int priority = highest_priority;
    std::size_t partition = 0;                     ///< see IDevice::partition()
    rt::detail::ThreadConfig host_thread{"host"};  ///< for a backend where a thread plays the device
    IWaker* on_completion = nullptr;               ///< for a backend that can tell without being asked
    detail::Steps steps{};
    detail::Gate gate{};

    /// Whether one team could do it all.
    [[nodiscard]] bool is_for_a_team() const noexcept {
        const auto* first = steps.empty() ? nullptr : std::get_if<detail::KernelStep>(steps.data());
        return first != nullptr && first->team.steps == steps.size();
    }
    /// Once the gate is laid out: whether the device writes no sample in the host's memory, so that a stage can be rung
    /// with its inputs alone.
    [[nodiscard]] bool carries_all_outputs() const noexcept {
        return std::ranges::all_of(std::span{gate.ports, gate.port_count}, [](const detail::GatePort& port) {
            return port.is_input || port.way == detail::Way::carried || port.way == detail::Way::internal;
        });
    }
    [[nodiscard]] bool has_native_work() const noexcept {
        return std::ranges::any_of(steps,
                                   [](const auto& step) { return std::holds_alternative<detail::NativeStep>(step); });
    }
};

/// Runs the passes of one stage, in order. A pass waits at the gate, runs the steps, and completes. A
/// resident one then waits for the next sample, until its gate times out.
/// Destruction waits for the passes that are left, so cancel every mailbox first.
class IQueue {
public:
    virtual ~IQueue() = default;

    /// Adds one pass. Threads: the GPU's.
    virtual Result<void> enqueue() = 0;

    /// Fails if the device will never complete what is queued. Threads: the GPU's.
    virtual Result<void> check() = 0;

    /// Follows each write to the doorbell, for a device that sleeps. Threads: any. Realtime: safe.
    virtual void on_doorbell() noexcept {}
    [[nodiscard]] virtual bool sleeps() const noexcept { return false; }

    /// What the user should know about how the stage was loaded, or nothing.
    [[nodiscard]] virtual std::string caveat() const { return {}; }
};

struct DeviceTraits {
    std::string name;
    std::uint64_t pool_address = 0;
    std::size_t alignment = detail::MemoryPool::least_alignment;
    bool can_arm = false;
    bool can_partition = false;
    bool works_in_place = true;  ///< or else it copies every sample to memory of its own
    bool signals_completion = false;
    bool is_cpu = false;
    bool shares_memory = false;         ///< with the host, so that attach() gives an address
    bool locks_unified_memory = false;  ///< the host faults on it while any kernel runs, as on Orin
    bool may_drive_display = false;
};

/// Host pages that a device knows of, until `hold` goes. That may be after the device.
struct Attachment {
    void* address = nullptr;  ///< where kernels work on them in place; null if they must be copied
    std::shared_ptr<void> hold{};
};

enum class MemoryKind : std::uint8_t { device, unified, host };

/// Threads: set-up for partition(), map() and load(), and any for the rest.
class IDevice {
public:
    virtual ~IDevice() = default;

    [[nodiscard]] virtual DeviceTraits traits() const = 0;
    [[nodiscard]] virtual GpuDeviceInfo info() const = 0;
    /// For a backend where each thread has a current device. Returns what leave() restores.
    [[nodiscard]] virtual int enter(std::size_t /*partition*/) const noexcept { return 0; }
    virtual void leave(int /*previous*/) const noexcept {}

    /// Before any stream or stage, if the traits allow: gives partition 1 at least `wanted[0]` processors to itself,
    /// and so on. Partition 0 keeps the rest. Returns the size of each.
    virtual Result<std::vector<unsigned>> partition(std::span<const unsigned> /*wanted*/) {
        return Error{"this device cannot be partitioned"};
    }

    /// Lets kernels use whole pages of host memory until the device goes. Returns their address in a doorbell.
    virtual Result<std::uint64_t> map(std::span<std::byte> pages) {
        return reinterpret_cast<std::uint64_t>(pages.data());
    }

    /// Does all that a first run would be slow at.
    virtual Result<std::unique_ptr<IQueue>> load(const StagePlan& plan, detail::MemoryPool& /*pool*/) {
        return Error{"this backend runs jobs, and no stage such as '" + plan.name + "'",
                     "list cuda, opencl or host in the GPU's 'backend'"};
    }

    /// Shares the pages with kernels if the device has the host's memory, and else pins them for copies if it can.
    [[nodiscard]] virtual Attachment attach(std::span<std::byte> /*pages*/) { return {}; }

    /// Outside the pool.
    [[nodiscard]] virtual Result<void*> allocate(MemoryKind kind, std::size_t bytes) = 0;
    virtual void free(MemoryKind kind, void* memory) noexcept = 0;
    /// Whether there is device memory there that allocate() did not give.
    [[nodiscard]] virtual bool has_foreign_memory_at(const void* /*memory*/) const { return false; }
    /// Returns whether this device's streams can now copy from the other's memory.
    virtual bool reach(const IDevice& /*other*/) { return false; }
    [[nodiscard]] virtual Result<std::unique_ptr<IStream>> create_stream() = 0;
    [[nodiscard]] virtual Result<std::shared_ptr<detail::IProgram>> build(const std::string& /*source*/,
                                                                          const std::string& /*options*/) {
        return Error{"this backend compiles nothing at run time"};
    }
    [[nodiscard]] virtual Result<std::shared_ptr<detail::IProgram>> load_binary(std::string_view /*bytes*/) {
        return Error{"this backend loads no programs"};
    }
};

/// Makes a device the calling thread's current one for a while.
class DeviceScope {
public:
    explicit DeviceScope(const IDevice& device, std::size_t partition = 0) noexcept
        : device_{device}, previous_{device.enter(partition)} {}
    DeviceScope(const DeviceScope&) = delete;
    DeviceScope& operator=(const DeviceScope&) = delete;
    ~DeviceScope() { device_.leave(previous_); }

private:
    const IDevice& device_;
    int previous_;
};

[[nodiscard]] inline DirectHeap heap_of(IDevice& device, MemoryKind kind) {
    return {[&device, kind](std::size_t bytes) { return device.allocate(kind, bytes); },
            [&device, kind](void* memory) { device.free(kind, memory); }};
}

struct DeviceOptions {
    int index = 0;
    std::size_t pool_size = 0;  ///< taken and zeroed when the device opens
    std::string_view opencl_source{};
    /// Sets priority and core for each thread that plays the device.
    std::function<Result<void>(rt::Thread&, const rt::detail::ThreadConfig&)> configure_thread{};
    std::string program_cache{};
};

}  // namespace executor::gpu
