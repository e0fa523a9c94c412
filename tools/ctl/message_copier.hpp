#pragma once

#include <map>
#include <string>

#include "can/codec/log/mcap_writer.hpp"
#include "tools/ctl/log_stream.hpp"

namespace executor::ctl {

/// Takes what is no frame through a conversion: an MCAP file's messages, and the changes in a text's comments.
/// Threads: one. Realtime: unsafe.
class MessageCopier {
public:
    /// `keeps_signals`: those that a conversion has decoded.
    MessageCopier(LogStream& stream, can::LogWriter& output, bool keeps_signals);

    /// Every entry of the stream, before it is written. Of those before the selection, what still holds moves up to it.
    void add(const can::LogEntry& entry);
    /// After the last.
    void finish();

    /// Of what was left out.
    void warn(const std::string& output, Console& console) const;

private:
    [[nodiscard]] bool is_kept(const can::mcap::Channel& channel) const noexcept;
    std::uint16_t id_of(const can::mcap::Channel& channel);
    void keep_if_standing(const can::mcap::Message& message);
    void keep_standing(can::Event change);
    void write_standing();
    void write(const can::Event& change);
    void copy_events(Time until);

    LogStream& stream_;
    can::LogWriter& output_;
    can::mcap::Writer* writer_;  // null for another format
    bool keeps_signals_;
    std::map<const can::mcap::Channel*, std::uint16_t> ids_;
    const can::mcap::Channel* run_channel_ = nullptr;  // these three: from before the selection
    std::string run_;
    std::map<std::string, can::Event> standing_;
    std::uint64_t lost_changes_ = 0;
    std::uint64_t other_events_ = 0;
    std::map<const can::mcap::Channel*, std::uint64_t> left_out_;
};

}  // namespace executor::ctl
