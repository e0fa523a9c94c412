#pragma once

#include <executor/codec/frame.hpp>

#include "src/monitor/feed.hpp"

namespace executor::can {

/// Copies of the frames that pass one point, for an ordinary thread to read.
struct Tap {
    /// Threads: one at a time. Realtime: safe.
    void copy(const Frame& frame) noexcept {
        for (Tap* tap = this; tap != nullptr; tap = tap->next) tap->frames.write(frame);
    }

    monitor::Feed<Frame> frames{16384};  // two seconds of a full 1 Mbit/s bus
    Tap* next = nullptr;                 ///< at the same point
};

}  // namespace executor::can
