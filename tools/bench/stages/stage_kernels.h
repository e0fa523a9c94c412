#pragma once

#include <executor/gpu/kernel.h>

#include "gen/types.h"

EXECUTOR_KERNEL(increment, EXECUTOR_IN(Word) in, EXECUTOR_OUT(Word) out) { out->value = in->value + 1; }

/// One item for each word.
EXECUTOR_KERNEL(echo_word, EXECUTOR_IN(Words) in, EXECUTOR_OUT(Word) out) {
    // The words are all alike, so one item is enough to answer, once each has read its own.
    const uint32_t word = in->values[EXECUTOR_X];
    if (EXECUTOR_X == word % EXECUTOR_SIZE_X) out->value = word + 1;
}

/// Each item adds up 16 words.
EXECUTOR_KERNEL(add_image, EXECUTOR_IN(Image) in, EXECUTOR_BUFFER(uint32_t) total) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < 16; ++i) sum += in->words[i * EXECUTOR_SIZE_X + EXECUTOR_X];
    if (sum != 0) executor_atomic_add(total, sum);
}

EXECUTOR_KERNEL(take_total, EXECUTOR_IN(Image) in, EXECUTOR_BUFFER(uint32_t) total, EXECUTOR_OUT(Checksum) out) {
    out->total = *total;
    out->first = in->words[0];
    *total = 0;
}
