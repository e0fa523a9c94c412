#pragma once

#include <map>
#include <string>

#include "can/codec/log/mcap_writer.hpp"
#include "tools/ctl/log_stream.hpp"

namespace executor::ctl {

/// Takes the messages of MCAP files that are no frames through a conversion. Threads: one. Realtime: unsafe.
class MessageCopier {
public:
    /// `writer` is null for a format that has no room for them. `keeps_signals`: those that a conversion has decoded.
    MessageCopier(const LogStream& stream, can::mcap::Writer* writer, bool keeps_signals);

    /// Every entry of the stream, before it is written. Of those before the selection, what still holds moves up to it.
    void add(const can::LogEntry& entry);

    /// Of what was left out.
    void warn(const std::string& output, Console& console) const;

private:
    struct Standing {
        const can::mcap::Channel* channel;
        std::string data;
    };

    [[nodiscard]] bool is_kept(const can::mcap::Channel& channel) const noexcept;
    std::uint16_t id_of(const can::mcap::Channel& channel);
    void keep_if_standing(const can::mcap::Message& message);

    const LogStream& stream_;
    can::mcap::Writer* writer_;
    bool keeps_signals_;
    std::map<const can::mcap::Channel*, std::uint16_t> ids_;
    std::map<std::string, Standing> standing_;
    std::map<const can::mcap::Channel*, std::uint64_t> left_out_;
};

}  // namespace executor::ctl
