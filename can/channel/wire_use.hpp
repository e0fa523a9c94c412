#pragma once

#include "can/codec/frame_time.hpp"
#include "src/monitor/counter.hpp"

namespace executor::can {

/// The bits of the frames that pass one way. Realtime: safe.
class WireUse {
public:
    /// Threads: one at a time.
    void add(const Frame& frame) noexcept {
        if (frame.error) return;
        const WireBits bits = bits_of(shape_of(frame));
        nominal_.add(bits.nominal);
        switched_.add(bits.switched);
    }
    /// Threads: any.
    [[nodiscard]] WireBits bits() const noexcept { return {nominal_.value(), switched_.value()}; }

private:
    monitor::Counter nominal_;
    monitor::Counter switched_;
};

}  // namespace executor::can
