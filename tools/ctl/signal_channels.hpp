#pragma once

#include <string>
#include <vector>

#include "can/codec/log/mcap_writer.hpp"
#include "tools/ctl/signal_choice.hpp"

namespace executor::ctl {

/// Writes decoded signals into an MCAP file, with a channel for each message. They are JSON, which keeps the names of
/// the DBC file, and can leave out what a multiplexor has not selected. Threads: one. Realtime: unsafe.
class SignalChannels {
public:
    SignalChannels(SignalChoice& choice, can::mcap::Writer& writer) : choice_{choice}, writer_{writer} {}

    /// Whether an earlier conversion has added it.
    [[nodiscard]] static bool has_made(const can::mcap::Channel& channel) noexcept;

    void add(const can::LogEntry& entry);

private:
    void add_channel(const SignalChoice::Stream& stream);

    SignalChoice& choice_;
    can::mcap::Writer& writer_;
    std::vector<std::uint16_t> channels_;  // by stream
    std::vector<std::string> keys_;        // by series
    std::string text_;
};

}  // namespace executor::ctl
