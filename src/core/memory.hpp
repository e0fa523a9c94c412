#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace executor {

inline constexpr std::size_t cache_line = 64;

[[nodiscard]] constexpr std::size_t round_up(std::size_t value, std::size_t step) noexcept {
    return (value + step - 1) / step * step;
}

/// Zeroed, faulted-in pages that nothing else shares, so that a GPU driver can pin them.
/// Throws std::bad_alloc. Realtime: unsafe to create or destroy.
class Pages {
public:
    explicit Pages(std::size_t bytes);

    [[nodiscard]] std::byte* data() const noexcept { return memory_.get(); }
    [[nodiscard]] std::span<std::byte> bytes() const noexcept { return {data(), memory_.get_deleter().size}; }

private:
    struct Unmap {
        std::size_t size;
        void operator()(std::byte* memory) const noexcept;
    };
    std::unique_ptr<std::byte, Unmap> memory_;
};

[[nodiscard]] std::size_t page_size() noexcept;

struct MappedRange {
    std::span<std::byte> pages;
    bool writable = false;
    std::string path;
};

/// What this process has mapped. Threads: any. Realtime: unsafe.
[[nodiscard]] std::vector<MappedRange> mapped_ranges();
/// Empty if nothing is mapped there.
[[nodiscard]] MappedRange mapping_around(const void* address);

/// Asks for a cache line that is about to be written. Threads: any. Realtime: safe.
inline void prefetch_for_write(const void* address) noexcept {
#if defined(__x86_64__)
    asm volatile("prefetchw (%0)" : : "r"(address));  // the builtin gives this only with -mprfchw
#else
    __builtin_prefetch(address, 1);
#endif
}

/// Tells the core that the caller is spinning. Threads: any. Realtime: safe.
inline void cpu_relax() noexcept {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

}  // namespace executor
