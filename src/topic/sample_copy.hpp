#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <vector>

#include <executor/core/time.hpp>

namespace executor::ipc {

/// A copy of a topic's latest sample, behind a sequence lock.
class SampleCopy {
public:
    struct Sample {
        Time time;
        std::vector<std::byte> payload;  ///< empty if it is invalid
    };

    /// Realtime: unsafe.
    explicit SampleCopy(std::size_t size) : size_{size}, words_((size + word - 1) / word) {}

    /// `payload` is null for an invalid sample. Threads: one writer. Realtime: safe, O(size).
    void write(Time time, const std::byte* payload) noexcept {
        const std::uint64_t before = version_.load(std::memory_order_relaxed);
        // Whoever sees one of the stores below also sees this one.
        version_.store(before + 1, std::memory_order_relaxed);
        time_.store(time, std::memory_order_release);
        is_valid_.store(payload != nullptr, std::memory_order_release);
        for (std::size_t at = 0; payload != nullptr && at < size_; at += word) {
            std::uint64_t bits = 0;
            std::memcpy(&bits, payload + at, std::min(word, size_ - at));
            words_[at / word].store(bits, std::memory_order_release);
        }
        version_.store(before + 2, std::memory_order_release);
    }

    /// Nothing before the first sample, or while another is being written. Threads: any. Realtime: unsafe.
    [[nodiscard]] std::optional<Sample> read() const {
        const std::uint64_t version = version_.load(std::memory_order_acquire);
        Sample sample{time_.load(std::memory_order_acquire),
                      std::vector<std::byte>(is_valid_.load(std::memory_order_acquire) ? size_ : 0)};
        for (std::size_t at = 0; at < sample.payload.size(); at += word) {
            const std::uint64_t bits = words_[at / word].load(std::memory_order_acquire);
            std::memcpy(sample.payload.data() + at, &bits, std::min(word, size_ - at));
        }
        if (version == 0 || version % 2 != 0 || version != version_.load(std::memory_order_relaxed)) return {};
        return sample;
    }

private:
    static constexpr std::size_t word = sizeof(std::uint64_t);

    std::size_t size_;
    std::vector<std::atomic<std::uint64_t>> words_;
    std::atomic<std::uint64_t> version_{0};
    std::atomic<Time> time_{};
    std::atomic<bool> is_valid_{false};
};

}  // namespace executor::ipc
