#include "src/placement/space.hpp"

#include <fmt/core.h>

#include <mutex>
#include <utility>

#include "src/core/clock.hpp"

namespace executor::placement {
namespace {

std::uint64_t next_bit() noexcept {
    static std::atomic<unsigned> spaces{0};
    return std::uint64_t{2} << (spaces.fetch_add(1, std::memory_order_relaxed) % 63);
}

}  // namespace

Space::Space(std::string name, const std::shared_ptr<IGpuExecutor>& executor)
    : name_{std::move(name)},
      executor_{executor},
      own_{dynamic_cast<gpu::DeviceExecutor*>(executor.get())},
      shares_memory_{own_ != nullptr && own_->gpu().traits().shares_memory},
      bit_{next_bit()} {}

Error Space::gone() const {
    return {fmt::format("the GPU executor '{}' has been destroyed", name_), "evict() a buffer that must outlive it"};
}

Result<Space::Room> Space::take_room(std::span<std::byte> pages, std::size_t bytes, bool may_map) {
    const auto gpu = executor();
    if (!gpu) return gone();
    gpu::Attachment attachment = own_ != nullptr ? own_->gpu().device().attach(pages) : gpu::Attachment{};
    const bool is_mapped = may_map && attachment.address != nullptr;
    void* const address = is_mapped ? attachment.address : gpu->allocate_device_memory(bytes);
    if (address != nullptr) return Room{address, is_mapped, std::move(attachment.hold)};
    return Error{fmt::format("'{}' has no room for a buffer of {} bytes", name_, bytes),
                 "evict() other buffers, or raise its memory_pool_size"};
}

void Space::give_back(const Room& room) const {
    if (const auto gpu = executor(); gpu && !room.is_mapped) gpu->free_device_memory(room.address);
}

Result<void> Space::copy(Way way, void* to, const void* from, std::size_t bytes) {
    const auto gpu = executor();
    if (!gpu) return gone();
    const Time began = monotonic_now();
    Result<void> copied;
    if (own_ != nullptr) {
        copied = own_->copy_aside(to, from, bytes);
    } else if (!(way == Way::up ? gpu->copy_to_device(to, from, bytes) : gpu->copy_to_host(to, from, bytes))) {
        copied = Error{gpu->get_status().last_error_message};
    }
    if (!copied) {
        examine();
        return Error{fmt::format("a buffer cannot be copied {} '{}': {}", way == Way::up ? "to" : "from", name_,
                                 copied.error().message),
                     "if that device is lost, overwrite the buffer to go on without it"};
    }
    const Duration taken = monotonic_now() - began;
    Times& times = times_[static_cast<std::size_t>(way)][class_of(bytes)];
    const std::lock_guard lock{learning_};
    times.recent.add(taken);
    times.typical.store(times.recent.typical(), std::memory_order_relaxed);
    return {};
}

Result<bool> Space::copy_from_peer(Space& source, void* to, const void* from, std::size_t bytes) {
    const auto both = std::pair{executor(), source.executor()};
    if (!both.first || !both.second || own_ == nullptr || source.own_ == nullptr) return false;
    if (!own_->gpu().device().reach(source.own_->gpu().device())) return false;
    EXECUTOR_TRY(own_->copy_aside(to, from, bytes));
    return true;
}

Duration Space::expected(Way way, std::size_t bytes) const noexcept {
    const Duration known =
        times_[static_cast<std::size_t>(way)][class_of(bytes)].typical.load(std::memory_order_relaxed);
    // Until one is measured: a driver's round trip, and 10 GB/s.
    return known > Duration::zero() ? known : std::chrono::microseconds{10} + Duration{bytes / 10};
}

void Space::examine() noexcept {
    const auto gpu = executor();
    if (gpu && own_ != nullptr && !own_->copy_aside(nullptr, nullptr, 0))
        is_lost_.store(true, std::memory_order_relaxed);
}

}  // namespace executor::placement
