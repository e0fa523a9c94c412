#pragma once

#include <cstdint>

#include "gen/types.h"

struct CUstream_st;

namespace executor::test {

/// The numbers at which a kernel goes wrong.
struct Faults {
    std::uint32_t illegal_address = UINT32_MAX;
    std::uint32_t endless = UINT32_MAX;  ///< it runs for ten seconds or more
};

/// Ordinary CUDA: adds one to the number.
void enqueue_increment(CUstream_st* stream, const Number* const* in, Number* const* out, Faults faults);

/// One that no stage uses, so the driver loads it at its first launch.
void enqueue_unloaded_kernel(CUstream_st* stream);

}  // namespace executor::test
