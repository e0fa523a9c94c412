#pragma once

#include <memory>
#include <string>

#include "can/channel/log_recorder.hpp"
#include "can/channel/receiver.hpp"
#include "can/channel/transmitter.hpp"
#include "src/runtime/stats.hpp"
#include "src/runtime/worker.hpp"

namespace executor::runtime {

/// One CAN channel: a bus, its two halves, and the worker that steps them. Threads: set-up. Realtime: unsafe.
struct Channel {
    /// `recorder` may be null.
    Channel(std::string interface_name, std::unique_ptr<can::IBus> opened, Worker& own, const Clock& clock,
            can::LogRecorder* recorder);

    /// Threads: any, once the system has stopped.
    [[nodiscard]] ChannelStats stats() const;

    std::string interface;
    Worker& worker;
    std::unique_ptr<can::IBus> bus;
    can::Receiver receiver;
    can::Transmitter transmitter;
};

}  // namespace executor::runtime
