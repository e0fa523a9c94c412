#pragma once

#include <linux/can/error.h>
#include <linux/can/netlink.h>

#include <atomic>
#include <optional>

#include <executor/codec/frame.hpp>

namespace executor::can {

/// A driver such as mttcan sends an error frame when its controller gets worse, and none when it gets better. This
/// makes the missing one from the interface's state. Threads: one reader, beside one that asks the kernel. Realtime:
/// safe.
class RecoveryReport {
public:
    struct alignas(4) Known {
        std::uint8_t state;
        std::uint8_t is_owed;
        std::uint16_t changes;
    };

    /// The reader's, for each error frame.
    void note(const Frame& frame) noexcept {
        if ((frame.id & (CAN_ERR_BUSOFF | CAN_ERR_RESTARTED)) != 0) return set(CAN_STATE_ERROR_ACTIVE);
        const unsigned report = (frame.id & CAN_ERR_CRTL) != 0 ? frame.data[1] : 0U;
        if ((report & CAN_ERR_CRTL_ACTIVE) != 0) set(CAN_STATE_ERROR_ACTIVE);
        if ((report & (CAN_ERR_CRTL_RX_WARNING | CAN_ERR_CRTL_TX_WARNING)) != 0) set(CAN_STATE_ERROR_WARNING);
        if ((report & (CAN_ERR_CRTL_RX_PASSIVE | CAN_ERR_CRTL_TX_PASSIVE)) != 0) set(CAN_STATE_ERROR_PASSIVE);
    }
    /// The reader's.
    [[nodiscard]] std::optional<Frame> take() noexcept {
        const Known known = known_.load(std::memory_order_relaxed);
        if (known.is_owed == 0) return std::nullopt;
        Frame frame{.id = CAN_ERR_CRTL, .length = CAN_ERR_DLC, .error = true};
        frame.data[1] = known.state == CAN_STATE_ERROR_ACTIVE ? CAN_ERR_CRTL_ACTIVE : CAN_ERR_CRTL_TX_WARNING;
        set(known.state);
        return frame;
    }

    /// The other's: take this before asking the kernel, since an error frame from meanwhile is newer than its answer.
    [[nodiscard]] Known known() const noexcept { return known_.load(std::memory_order_relaxed); }
    void compare(Known before, std::uint32_t state) noexcept {
        if (state >= before.state) return;
        known_.compare_exchange_strong(before, {static_cast<std::uint8_t>(state), 1, before.changes},
                                       std::memory_order_relaxed);
    }

private:
    void set(std::uint8_t state) noexcept { known_.store({state, 0, ++changes_}, std::memory_order_relaxed); }

    std::atomic<Known> known_{Known{}};
    std::uint16_t changes_ = 0;
};

}  // namespace executor::can
