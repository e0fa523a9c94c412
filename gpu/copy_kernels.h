#pragma once

#include <executor/gpu/kernel.h>

/// Between a port and its fixed place. Each item copies 16 bytes.
EXECUTOR_KERNEL(executor_copy_port, EXECUTOR_OUT(uint8_t) to, EXECUTOR_IN(uint8_t) from, uint32_t size) {
    const uint32_t first = EXECUTOR_X * 16;
    const uintptr_t both = reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from);
    if (first + 16 <= size && both % 16 == 0) {
        memcpy(__builtin_assume_aligned(to + first, 16), __builtin_assume_aligned(from + first, 16), 16);
        return;
    }
    for (uint32_t i = first; i < size && i < first + 16; ++i) to[i] = from[i];
}
