#pragma once

#include <executor/codec/frame.hpp>

#include "src/core/spsc_ring.hpp"
#include "src/monitor/counter.hpp"

namespace executor::can {

/// Copies of the frames that pass one point, for an ordinary thread to read.
struct Tap {
    /// Threads: one at a time. Realtime: safe.
    void copy(const Frame& frame) noexcept {
        if (!frames.try_push(frame)) lost.add();
    }

    SpscRing<Frame> frames{16384};  // two seconds of a full 1 Mbit/s bus
    monitor::Counter lost;
};

}  // namespace executor::can
