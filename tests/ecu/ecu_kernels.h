#pragma once

#include <executor/gpu/kernel.h>

#include "gen/types.h"

/// Adds each sample, times the gain and two of the weights, to its state.
EXECUTOR_KERNEL(accumulate, EXECUTOR_IN(Number) in, EXECUTOR_IN(filter_parameters) live, EXECUTOR_IN(float) weights,
                EXECUTOR_IN(Number) state, EXECUTOR_OUT(Number) next, EXECUTOR_OUT(Number) out) {
    next->value = state->value + in->value * live->gain * weights[0] * weights[2];
    out->value = next->value;
}

EXECUTOR_KERNEL(add_offset, EXECUTOR_IN(Number) in, EXECUTOR_IN(float) offsets, EXECUTOR_OUT(Number) out) {
    out->value = in->value + offsets[1];
}
