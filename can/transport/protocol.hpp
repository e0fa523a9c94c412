#pragma once

#include "can/transport/bytes.hpp"
#include "src/core/clock.hpp"
#include "src/monitor/counter.hpp"

namespace executor::can {

/// What has frames to send, one after the other. It reads no clock. Threads: one at a time.
class IFrameSource {
public:
    virtual ~IFrameSource() = default;

    /// When poll() has its next frame, or `never`.
    [[nodiscard]] virtual Time due() const noexcept = 0;
    /// Once that time has come, and the frame before is settled.
    [[nodiscard]] virtual Frame poll(Time now) = 0;
    /// That frame went to the bus at `time`, or was lost. Its answer may have come before this call.
    virtual void settle(Time /*time*/, bool /*sent*/) {}
};

/// Of messages, but for the first.
struct TransportCounters {
    monitor::Counter malformed;  ///< frames that make no sense, or none now
    monitor::Counter received;
    monitor::Counter sent;
    monitor::Counter refused;      ///< too long, or with no room
    monitor::Counter interrupted;  ///< by another message, a wrong frame, the peer or the bus
    monitor::Counter timeouts;
};

}  // namespace executor::can
