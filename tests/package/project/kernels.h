#pragma once

#include <executor/gpu/kernel.h>

#include "gen/types.h"

EXECUTOR_KERNEL(multiply, EXECUTOR_IN(Number) in, EXECUTOR_OUT(Number) out, uint32_t factor) {
    out->value = in->value * factor;
}
