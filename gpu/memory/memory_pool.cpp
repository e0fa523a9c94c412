#include "gpu/memory/memory_pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "src/core/log_bucket.hpp"
#include "src/support/text.hpp"

namespace executor::gpu::detail {
namespace {

constexpr std::uint64_t bit_of(std::size_t position) noexcept { return std::uint64_t{1} << (position % 64); }

}  // namespace

MemoryPool::MemoryPool(std::uint64_t base, std::size_t size, std::size_t alignment)
    : base_{base},
      shift_{static_cast<unsigned>(std::countr_zero(alignment))},
      units_{static_cast<std::uint32_t>(std::min<std::size_t>(size >> shift_, std::numeric_limits<Index>::max()))},
      starts_(units_ / 64 + 1),
      span_at_{std::make_unique_for_overwrite<Index[]>(units_)} {  // NOLINT(*-avoid-c-arrays)
    spans_.reserve(std::min<std::size_t>(units_, 4096) + 2);
    spans_.emplace_back();
    if (units_ == 0) return;
    spans_.push_back({.length = units_});
    link(1);
}

std::size_t MemoryPool::list_of(std::uint32_t length) noexcept { return log_bucket(length, step_bits); }

MemoryPool::Index MemoryPool::find_free(std::uint32_t length) const noexcept {
    Index index = lists_[list_of(length)];
    if (index != none && spans_[index].length >= length) return index;
    // Whatever is in a later list is long enough.
    const std::size_t later = list_of(length) + 1;
    std::uint64_t wanted = ~(bit_of(later) - 1);
    for (std::size_t word = later / 64; word < filled_lists_.size(); ++word, wanted = ~std::uint64_t{0}) {
        if (const std::uint64_t filled = filled_lists_[word] & wanted; filled != 0) {
            return lists_[word * 64 + static_cast<std::size_t>(std::countr_zero(filled))];
        }
    }
    // The pool is nearly spent. Only now is a search worth its time, so that no request fails that would fit.
    while (index != none && spans_[index].length < length) index = spans_[index].next;
    return index;
}

Result<IHeap::Block> MemoryPool::allocate(std::size_t bytes) {
    if (bytes > size()) return exhausted(bytes);
    const auto length = static_cast<std::uint32_t>(((bytes - 1) >> shift_) + 1);
    const Index index = find_free(length);
    if (index == none) return exhausted(bytes);
    unlink(index);
    if (spans_[index].length > length) split(index, length);
    const std::uint32_t start = spans_[index].start;
    span_at_[start] = index;
    starts_[start / 64] |= bit_of(start);
    used_units_ += length;
    return Block{base_ + (std::uint64_t{start} << shift_), std::size_t{length} << shift_};
}

Error MemoryPool::exhausted(std::size_t bytes) const {
    const std::size_t left = size() - used();
    return {fmt::format("the memory pool of {} has {} bytes left{}, but {} are needed", format_size(size()), left,
                        left >= bytes ? " in smaller pieces" : "", bytes),
            "raise this GPU's memory_pool (memory_pool_size in the run-time API)"};
}

Result<std::uint64_t> MemoryPool::reserve(std::size_t count, std::size_t element_size) {
    std::size_t bytes = 0;
    if (__builtin_mul_overflow(count, element_size, &bytes)) bytes = std::numeric_limits<std::size_t>::max();
    const auto block = allocate(std::max<std::size_t>(bytes, 1));
    EXECUTOR_TRY(block);
    return block->address;
}

std::size_t MemoryPool::retire(std::uint64_t address) noexcept {
    const std::uint64_t start = (address - base_) >> shift_;
    if (!covers(address) || base_ + (start << shift_) != address || (starts_[start / 64] & bit_of(start)) == 0)
        return 0;
    starts_[start / 64] &= ~bit_of(start);
    return std::size_t{spans_[span_at_[start]].length} << shift_;
}

void MemoryPool::release(std::uint64_t address) {
    Index index = span_at_[(address - base_) >> shift_];
    used_units_ -= spans_[index].length;
    if (const Index above = spans_[index].above; spans_[above].is_free) {
        unlink(above);
        absorb_above(index);
    }
    if (const Index below = spans_[index].below; spans_[below].is_free) {
        unlink(below);
        absorb_above(below);
        index = below;
    }
    link(index);
}

std::optional<IHeap::Block> MemoryPool::find(std::uint64_t address) const noexcept {
    if (!covers(address)) return std::nullopt;
    const std::size_t unit = (address - base_) >> shift_;
    std::size_t word = unit / 64;
    std::uint64_t earlier = starts_[word] & (bit_of(unit) * 2 - 1);
    while (earlier == 0 && word > 0) earlier = starts_[--word];
    if (earlier == 0) return std::nullopt;
    const Span& span = spans_[span_at_[word * 64 + 63 - static_cast<std::size_t>(std::countl_zero(earlier))]];
    if (unit - span.start >= span.length) return std::nullopt;
    return Block{base_ + (std::uint64_t{span.start} << shift_), std::size_t{span.length} << shift_};
}

void MemoryPool::split(Index index, std::uint32_t length) {
    Index rest = spare_;
    if (rest == none) {
        rest = static_cast<Index>(spans_.size());
        spans_.emplace_back();
    }
    spare_ = spans_[rest].next;
    Span& span = spans_[index];
    spans_[rest] = {.start = span.start + length, .length = span.length - length, .below = index, .above = span.above};
    spans_[span.above].below = rest;
    span.above = rest;
    span.length = length;
    link(rest);
}

void MemoryPool::absorb_above(Index index) noexcept {
    Span& span = spans_[index];
    const Index absorbed = span.above;
    span.length += spans_[absorbed].length;
    span.above = spans_[absorbed].above;
    spans_[span.above].below = index;
    spans_[absorbed].next = spare_;
    spare_ = absorbed;
}

void MemoryPool::link(Index index) noexcept {
    Span& span = spans_[index];
    const std::size_t list = list_of(span.length);
    span.is_free = true;
    span.previous = none;
    span.next = lists_[list];
    spans_[span.next].previous = index;
    lists_[list] = index;
    filled_lists_[list / 64] |= bit_of(list);
}

void MemoryPool::unlink(Index index) noexcept {
    Span& span = spans_[index];
    const std::size_t list = list_of(span.length);
    span.is_free = false;
    spans_[span.next].previous = span.previous;
    (span.previous == none ? lists_[list] : spans_[span.previous].next) = span.next;
    if (lists_[list] == none) filled_lists_[list / 64] &= ~bit_of(list);
}

}  // namespace executor::gpu::detail
