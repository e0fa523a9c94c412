#pragma once

#include <string_view>

#include <executor/codec/frame.hpp>

namespace executor::can {

namespace mcap {
struct Message;
}

struct LogEntry {
    std::string_view interface;
    Frame frame{};
    bool sent = false;  ///< by the recorder's own node
    /// In place of a frame, of which it then has only the time. See LogReader::give_messages().
    const mcap::Message* message = nullptr;
};

}  // namespace executor::can
