#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace executor::can::logs {

/// What a reader left out or had to assume, and how often. Threads: one at a time. Realtime: unsafe.
class Remarks {
public:
    static constexpr std::string_view xl_frames = "{} CAN XL frames are left out";

    /// `text` is a literal, with {} for the sum of its counts.
    void add(std::string_view text, std::uint64_t count = 1) {
        for (auto& [known, sum] : counts_) {
            if (known == text) return void(sum += count);
        }
        counts_.emplace_back(text, count);
    }

    [[nodiscard]] const auto& counts() const noexcept { return counts_; }

private:
    std::vector<std::pair<std::string_view, std::uint64_t>> counts_;
};

}  // namespace executor::can::logs
