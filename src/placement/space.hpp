#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "gpu/executor/device_executor.hpp"
#include "src/core/spin_lock.hpp"
#include "src/placement/recent_times.hpp"

namespace executor::placement {

/// The memory of one GPU executor, as coherent buffers use it, with what copies have lately cost. It may outlive the
/// executor, which takes its copies with it. Threads: any. Realtime: unsafe.
class Space {
public:
    enum class Way : std::uint8_t { up, down };

    /// A buffer's place in a space.
    struct Room {
        void* address = nullptr;
        bool is_mapped = false;  ///< it is the host's copy
        std::shared_ptr<void> attachment{};
    };

    Space(std::string name, const std::shared_ptr<IGpuExecutor>& executor);

    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    /// Null once it has gone.
    [[nodiscard]] std::shared_ptr<IGpuExecutor> executor() const noexcept { return executor_.lock(); }
    [[nodiscard]] bool shares_memory() const noexcept { return shares_memory_; }
    /// Its bit in a set of spaces, where bit 0 is the host's. Bits come round again, so such a set is only a hint.
    [[nodiscard]] std::uint64_t bit() const noexcept { return bit_; }

    [[nodiscard]] Result<Room> take_room(std::span<std::byte> pages, std::size_t bytes, bool may_map);
    void give_back(const Room& room) const;

    /// Between the host and this space. It has finished on return, and waits for no job.
    Result<void> copy(Way way, void* to, const void* from, std::size_t bytes);
    /// Returns false if the devices cannot copy directly.
    [[nodiscard]] Result<bool> copy_from_peer(Space& source, void* to, const void* from, std::size_t bytes);
    [[nodiscard]] Duration expected(Way way, std::size_t bytes) const noexcept;

    /// After a failure: asks the device whether it still works.
    void examine() noexcept;
    [[nodiscard]] bool is_lost() const noexcept { return is_lost_.load(std::memory_order_relaxed); }

private:
    struct Times {
        std::atomic<Duration> typical{};  // zero: unknown
        RecentTimes recent;
    };

    [[nodiscard]] Error gone() const;

    const std::string name_;
    const std::weak_ptr<IGpuExecutor> executor_;
    gpu::DeviceExecutor* const own_;  // null for a user's subclass; valid while executor_ is held
    const bool shares_memory_;
    const std::uint64_t bit_;
    std::atomic<bool> is_lost_{false};
    SpinLock learning_;
    std::array<std::array<Times, size_classes>, 2> times_{};
};

}  // namespace executor::placement
