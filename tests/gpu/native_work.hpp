#pragma once

#include <executor/gpu/stage.hpp>

#include "gen/types.h"

namespace executor::test {

/// Ordinary CUDA: adds one to the number. For the number 666 it writes to an illegal address.
void enqueue_increment(CUstream_st* stream, const Number* const* in, Number* const* out);

}  // namespace executor::test
