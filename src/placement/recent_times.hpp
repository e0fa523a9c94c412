#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <utility>

#include <executor/core/time.hpp>

namespace executor::placement {

/// Sizes within a factor of two are expected to take alike.
inline constexpr std::size_t size_classes = 65;
[[nodiscard]] constexpr std::size_t class_of(std::size_t size) noexcept { return std::bit_width(size); }

/// The median of the last seven times: a few slow ones move nothing, and a lasting change shows after four.
/// Threads: one at a time. Realtime: safe.
class RecentTimes {
public:
    void add(Duration time) noexcept {
        last_[count_++ % last_.size()] = std::max(time, Duration::zero());
        auto sorted = last_;
        const auto known = static_cast<std::ptrdiff_t>(std::min(count_, last_.size()));
        std::nth_element(sorted.begin(), sorted.begin() + (known - 1) / 2, sorted.begin() + known);
        typical_ = *(sorted.begin() + (known - 1) / 2);
    }
    /// A device's queued jobs are seen to end in bursts, so only the mean of several says anything.
    void add_queued(Duration time) noexcept {
        if (count_ < 3) return add(time);
        queued_ += time;
        if (++queued_count_ % 8 == 0) add(std::exchange(queued_, {}) / 8);
    }
    /// The next time starts afresh. Until then, typical() stays.
    void outdate() noexcept { count_ = 0; }

    [[nodiscard]] bool is_known() const noexcept { return typical_ >= Duration::zero(); }
    [[nodiscard]] Duration typical(Duration if_unknown = {}) const noexcept {
        return is_known() ? typical_ : if_unknown;
    }

private:
    Duration typical_{-1};
    std::size_t count_ = 0;
    std::array<Duration, 7> last_{};
    Duration queued_{};
    unsigned queued_count_ = 0;
};

}  // namespace executor::placement
