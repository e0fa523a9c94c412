#pragma once

#include <cstddef>

#include "src/core/memory.hpp"

/// Between two samples a core sleeps and its caches go cold, so a chain's cost is mostly the pages and lines that it
/// touches. This puts a function of the chain next to the others. Not for inline functions.
#define EXECUTOR_HOT [[gnu::hot, gnu::section("executor_hot")]]

// NOLINTBEGIN(*-reserved-identifier, *-avoid-c-arrays, readability-identifier-naming): the linker defines these
extern "C" const char __start_executor_hot[], __stop_executor_hot[];
// NOLINTEND(*-reserved-identifier, *-avoid-c-arrays, readability-identifier-naming)

namespace executor {

/// Asks for memory to be cached. It reads nothing, so any thread may, whoever owns the memory. Realtime: safe.
inline void prefetch(const void* begin, std::size_t bytes) noexcept {
    for (std::size_t i = 0; i < bytes; i += cache_line) __builtin_prefetch(static_cast<const char*>(begin) + i, 0, 2);
}

inline void prefetch_hot_code() noexcept {
    prefetch(__start_executor_hot, static_cast<std::size_t>(&*__stop_executor_hot - &*__start_executor_hot));
}

}  // namespace executor
