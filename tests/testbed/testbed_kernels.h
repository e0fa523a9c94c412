#pragma once

#include <executor/gpu/kernel.h>

#include "gen/types.h"

/// `total` sums every value so far, so a pass that ran twice or ran empty would show.
EXECUTOR_KERNEL(square_it, EXECUTOR_IN(Number) in, EXECUTOR_BUFFER(uint32_t) total, EXECUTOR_OUT(Square) out) {
    const uint64_t wide = in->value;
    *total += in->value;
    out->of = *in;
    out->square = wide * wide;
    out->total = *total;
}

EXECUTOR_KERNEL(number_words, EXECUTOR_OUT(Block) out) {
    out->words[EXECUTOR_Y][EXECUTOR_X] = EXECUTOR_Y * EXECUTOR_SIZE_X + EXECUTOR_X;
}

EXECUTOR_KERNEL(sum_words, EXECUTOR_IN(Block) in, EXECUTOR_BUFFER(uint32_t) sum, uint8_t weight, float threshold) {
    if (fminf(threshold, 1.0F) < 0.5F) executor_atomic_add(sum, in->words[EXECUTOR_Z][EXECUTOR_X] * weight);
}

EXECUTOR_KERNEL(take_sum, EXECUTOR_BUFFER(uint32_t) sum, EXECUTOR_OUT(Number) out) {
    out->value = *sum;
    *sum = 0;
}

EXECUTOR_KERNEL(add_one, EXECUTOR_IN(Bulky) in, EXECUTOR_OUT(Bulky) out) { out->number.value = in->number.value + 1; }

EXECUTOR_KERNEL(triple, EXECUTOR_IN(Block) in, EXECUTOR_OUT(Block) out) {
    out->words[0][EXECUTOR_X] = in->words[0][EXECUTOR_X] * 3 + 1;
}

EXECUTOR_KERNEL(spread_out, EXECUTOR_IN(Bulky) in, EXECUTOR_OUT(Block) out) {
    out->words[EXECUTOR_Y][EXECUTOR_X] = in->number.value;
}

EXECUTOR_KERNEL(add_to_sum, EXECUTOR_IN(Number) in, EXECUTOR_BUFFER(uint32_t) sum) { *sum += in->value; }

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wold-style-cast"
// NOLINTBEGIN(*-use-auto, *-c-style-cast): OpenCL compiles this as C
/// Scaled so that the integer has every bit of the float.
EXECUTOR_KERNEL(divide_root, EXECUTOR_IN(Number) in, EXECUTOR_OUT(Number) out) {
    const float wide = (float)in->value;
    out->value = (uint32_t)(sqrtf(wide) / (wide + 3.0F) * 4294967296.0F);
}
// NOLINTEND(*-use-auto, *-c-style-cast)
#pragma GCC diagnostic pop
