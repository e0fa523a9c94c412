#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "gpu/memory/heap.hpp"

namespace executor::gpu::detail {

/// Hands out device memory that was taken whole at the start. Free spans are kept in lists by size, sixteen to each
/// power of two, and merge with their neighbours, so allocating and freeing take constant time (TLSF).
class MemoryPool final : public IHeap {
public:
    static constexpr std::size_t least_alignment = 256;

    /// `alignment` is a power of two, and `base` a multiple of it.
    MemoryPool(std::uint64_t base, std::size_t size, std::size_t alignment = least_alignment);

    [[nodiscard]] bool is_pool() const noexcept override { return true; }
    Result<Block> allocate(std::size_t bytes) override;
    std::size_t retire(std::uint64_t address) noexcept override;
    void release(std::uint64_t address) override;
    [[nodiscard]] std::optional<Block> find(std::uint64_t address) const noexcept override;
    [[nodiscard]] bool covers(std::uint64_t address) const noexcept override { return address - base_ < size(); }

    /// For a stage: the address of `count` elements, which are never freed.
    [[nodiscard]] Result<std::uint64_t> reserve(std::size_t count, std::size_t element_size = 1);

    [[nodiscard]] std::size_t size() const noexcept { return std::size_t{units_} << shift_; }
    /// Retired blocks included.
    [[nodiscard]] std::size_t used() const noexcept { return std::size_t{used_units_} << shift_; }

private:
    using Index = std::uint32_t;
    static constexpr Index none = 0;
    static constexpr unsigned step_bits = 4;
    static constexpr std::size_t list_count = 512;

    /// Positions and lengths count in units of the alignment.
    struct Span {
        std::uint32_t start = 0;
        std::uint32_t length = 0;
        Index below = none;  // its neighbours in memory
        Index above = none;
        Index previous = none;  // and in its list
        Index next = none;
        bool is_free = false;
    };

    static std::size_t list_of(std::uint32_t length) noexcept;
    [[nodiscard]] Index find_free(std::uint32_t length) const noexcept;
    [[nodiscard]] Error exhausted(std::size_t bytes) const;
    void split(Index index, std::uint32_t length);
    void absorb_above(Index index) noexcept;
    void link(Index index) noexcept;
    void unlink(Index index) noexcept;

    std::uint64_t base_;
    unsigned shift_;
    std::uint32_t units_;
    std::uint32_t used_units_ = 0;
    Index spare_ = none;       // a list of entries of spans_ that are not in use
    std::vector<Span> spans_;  // the first stands for `none`, and takes the writes that are meant for no span
    std::array<std::uint64_t, list_count / 64> filled_lists_{};
    std::array<Index, list_count> lists_{};
    std::vector<std::uint64_t> starts_;  // a bit for each unit where a block in use starts
    std::unique_ptr<Index[]> span_at_;   // NOLINT(*-avoid-c-arrays): for those units; the rest stays untouched
};

}  // namespace executor::gpu::detail
