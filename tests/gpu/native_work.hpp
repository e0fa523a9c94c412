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

void enqueue_count(CUstream_st* stream, std::uint32_t* runs);
/// For about 100 us.
void enqueue_busy_block(CUstream_st* stream);
/// Sets the mark of each SM that the stream can use.
void enqueue_marking_of_sms(CUstream_st* stream, bool* marks);

/// The calls of a user that wait for the whole device.
bool free_and_synchronize();

}  // namespace executor::test
