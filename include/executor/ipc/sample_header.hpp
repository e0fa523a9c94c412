#pragma once

#include <cstdint>

namespace executor {

/// The iceoryx user header of every sample. A topic's service is {"executor", <system>, <topic>}, and its payload is
/// the topic's type.
struct SampleHeader {
    std::uint64_t layout_hash;    ///< equals <Type>_layout_hash of gen/types.h if both sides mean the same type
    std::uint64_t sequence;       ///< 1, 2, 3, ... for each topic; a gap is a sample that did not reach this reader
    std::int64_t first_frame_ns;  ///< executor::Time of the first CAN frame behind the sample
    std::int64_t last_frame_ns;   ///< and of the last
    std::uint32_t valid;          ///< 0: the writer had no good value, and the payload is all zeros
    std::uint32_t reserved;
};

}  // namespace executor
