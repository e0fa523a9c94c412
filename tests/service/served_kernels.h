#pragma once

#include <executor/gpu/kernel.h>

#include "gen/types.h"

EXECUTOR_KERNEL(copy_level, EXECUTOR_IN(Reading) in, EXECUTOR_OUT(Number) out) { out->value = in->level; }
