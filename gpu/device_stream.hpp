#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <executor/core/time.hpp>
#include <executor/gpu/opencl_program.hpp>

#include "src/core/result.hpp"

/// What a backend adds for the run-time API. Realtime: unsafe.
namespace executor::gpu {

/// A place for one job in flight, with the markers that tell when it began and ended.
struct Slot {
    static constexpr std::size_t count = 32;

    std::size_t index = 0;
    bool timed = false;
    bool polled = false;  ///< or else wait() follows
};

/// A queue on the device that runs in order. Threads: one at a time, which has entered the device; but another may
/// poll and time a slot that has ended.
class IStream {
public:
    /// For work that goes to the backend's default stream instead of the one that it is given.
    static constexpr int default_stream = -1;

    /// Only when it is idle.
    virtual ~IStream() = default;

    /// Returns the handle on which work follows all that came before. It takes a priority, or default_stream.
    [[nodiscard]] virtual Result<void*> select(int priority) = 0;
    virtual Result<void> begin(Slot slot) = 0;
    /// Either end may be on the host, or on a device that this one reaches.
    virtual Result<void> copy(void* to, const void* from, std::size_t bytes) = 0;
    /// Only a hint, so a backend may do nothing.
    virtual Result<void> prefetch(const void* /*memory*/, std::size_t /*bytes*/, bool /*to_host*/) { return {}; }
    /// Fails if something since begin() could not be enqueued, and the callable was not told.
    virtual Result<void> check_launches() { return {}; }
    virtual Result<void> end(Slot slot) = 0;

    /// Whether the device has passed the slot's end.
    [[nodiscard]] virtual Result<bool> poll(Slot slot) = 0;
    /// Until the device has done everything.
    virtual Result<void> wait() = 0;
    /// Of a timed slot that has ended, by the device's clock.
    [[nodiscard]] virtual Duration elapsed(Slot slot) = 0;
};

/// Threads: any.
class detail::IProgram {
public:
    virtual ~IProgram() = default;
    virtual Result<void> launch(void* stream, const std::string& kernel, const std::vector<KernelArgument>& arguments,
                                const GpuTaskConfig& config) = 0;
    [[nodiscard]] virtual Result<std::string> binary() const = 0;
};

}  // namespace executor::gpu
