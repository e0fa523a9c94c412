#pragma once

#include <executor/gpu/kernel.h>

#include "gen/types.h"

EXECUTOR_KERNEL(copy_readings, EXECUTOR_IN(Readings) in, EXECUTOR_OUT(Readings) out) { *out = *in; }
