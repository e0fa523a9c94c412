#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "can/codec/decoder.hpp"
#include "can/codec/log/log_entry.hpp"

namespace executor::ctl {

enum class Style : std::uint8_t { table, json, csv };

/// Turns decoded frames into text. Threads: one at a time. Realtime: unsafe.
class ISignalPrinter {
public:
    virtual ~ISignalPrinter() = default;
    /// Once for each message, before its first frame. Returns the number to print it by.
    virtual std::size_t prepare(const can::dbc::Message& message) = 0;
    virtual void print(std::string& text, const can::LogEntry& entry, std::size_t message) = 0;
    /// A message of ISO-TP, whose last frame is `entry`.
    virtual void print_transfer(std::string& text, const can::LogEntry& entry, const std::string& name,
                                std::span<const std::uint8_t> bytes) = 0;
};

/// Appends the style's heading to `text`. A table's columns fit the names in `messages`.
[[nodiscard]] std::unique_ptr<ISignalPrinter> make_signal_printer(Style style,
                                                                  const std::vector<const can::dbc::Message*>& messages,
                                                                  std::string& text);

}  // namespace executor::ctl
