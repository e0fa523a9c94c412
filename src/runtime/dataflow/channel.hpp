#pragma once

#include <memory>
#include <string>

#include "can/bus/can_socket.hpp"
#include "can/channel/receiver.hpp"
#include "can/channel/transmitter.hpp"
#include "src/recording/log_recorder.hpp"
#include "src/runtime/options.hpp"
#include "src/runtime/schedule/worker.hpp"
#include "src/runtime/stats.hpp"

namespace executor::runtime {

/// One CAN channel: a bus, its two halves, and the worker that steps them. Threads: set-up. Realtime: unsafe.
struct Channel {
    /// `recorder` may be null.
    Channel(const can::detail::ChannelConfig& config, std::string interface_name, std::unique_ptr<can::IBus> opened,
            Worker& own, const Clock& clock, can::LogRecorder* recorder);

    /// Once it has stopped, what still waits counts as lost. Threads: any.
    [[nodiscard]] ChannelStats stats(bool has_stopped) const;

    const can::detail::ChannelConfig& tables;
    std::string interface;
    Worker& worker;
    std::unique_ptr<can::IBus> bus;
    can::Receiver receiver;
    can::Transmitter transmitter;
    bool is_muted = false;  ///< by a tester. Threads: the services' own
};

/// What the kernel is to pass to a channel. A recording gets every frame. Threads: any. Realtime: unsafe.
[[nodiscard]] can::SocketOptions socket_options(const Options& options, std::size_t channel);

/// As for a channel. Threads: any.
[[nodiscard]] RouteStats stats_of(const can::Route& route, bool has_stopped);

}  // namespace executor::runtime
