#pragma once

#include <cstring>
#include <span>

#include "src/topic/topic.hpp"

namespace executor::ipc {

/// Copies of a topic's samples, for an ordinary thread to read. What finds no room is counted.
class SampleTap {
public:
    /// `capacity` is a power of two.
    SampleTap(std::size_t size, std::size_t capacity)
        : size_{size}, capacity_{capacity}, stamps_{capacity}, payloads_{size * capacity} {}

    /// Threads: one. Realtime: safe, O(size).
    void copy(const Slot& slot) noexcept {
        for (SampleTap* tap = this; tap != nullptr; tap = tap->next) tap->keep(slot);
    }

    /// Calls `visit(const Stamp&, std::span<const std::byte>)` for those copied so far. Threads: one.
    template <class Visit>
    void read(const Visit& visit) {
        for (std::size_t count = stamps_.size(); count > 0; --count) {
            const Stamp& stamp = *stamps_.front();
            visit(stamp, std::span<const std::byte>{payload_at(read_++), stamp.valid ? size_ : 0});
            stamps_.pop();
        }
    }

    /// Threads: any.
    [[nodiscard]] std::uint64_t lost() const noexcept { return lost_.value(); }

    SampleTap* next = nullptr;  ///< at the same point

private:
    void keep(const Slot& slot) noexcept {
        if (stamps_.size() == capacity_) return lost_.add();
        if (slot.stamp.valid) std::memcpy(payload_at(written_), slot.payload, size_);
        ++written_;
        static_cast<void>(stamps_.try_push(slot.stamp));
    }

    [[nodiscard]] std::byte* payload_at(std::size_t index) const noexcept {
        return payloads_.data() + index % capacity_ * size_;
    }

    std::size_t size_;
    std::size_t capacity_;
    SpscRing<Stamp> stamps_;
    Pages payloads_;
    std::size_t written_ = 0;
    std::size_t read_ = 0;
    monitor::Counter lost_;
};

}  // namespace executor::ipc
