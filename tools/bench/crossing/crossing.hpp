#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

/// What both sides of the comparison send, and how its arrival is noted.
namespace crossing {

/// A sample begins with this.
struct Head {
    std::int64_t written;
    std::uint32_t number;
};

[[nodiscard]] inline std::int64_t now() noexcept { return std::chrono::steady_clock::now().time_since_epoch().count(); }

template <class Sample>
void stamp(Sample& sample, std::uint32_t& count) noexcept {
    sample.number = ++count;
    sample.written = now();
}

/// Threads: one at a time.
struct Arrivals {
    template <class Sample>
    void add(const Sample& sample) noexcept {
        if (delays.size() == delays.capacity()) return;
        delays.emplace_back(now() - sample.written);
        if (last != 0) lost += sample.number - last - 1;
        last = sample.number;
    }

    std::vector<std::chrono::nanoseconds> delays;  ///< it takes no more than are reserved
    std::uint32_t last = 0;
    std::uint64_t lost = 0;
};

inline Arrivals* arrivals = nullptr;

}  // namespace crossing
