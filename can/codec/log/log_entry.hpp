#pragma once

#include <string_view>

#include <executor/codec/frame.hpp>

namespace executor::can {

struct LogEntry {
    std::string_view interface;
    Frame frame{};
    bool sent = false;  ///< by the recorder's own node
};

}  // namespace executor::can
