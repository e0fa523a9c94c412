#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "can/codec/log/log_entry.hpp"
#include "can/codec/log/measurement.hpp"
#include "can/codec/log/remarks.hpp"
#include "src/core/result.hpp"

namespace executor::can::mcap {
class Reader;
class Writer;
}  // namespace executor::can::mcap

/// What a log format adds to LogReader and LogWriter. Threads: one at a time. Realtime: unsafe.
namespace executor::can::logs {

class Source;

class IParser {
public:
    virtual ~IParser() = default;
    /// Fills a blank `entry` with the next frame. False at the end.
    virtual Result<bool> next(Source& source, LogEntry& entry) = 0;
    /// Where the last entry is, for a message.
    [[nodiscard]] virtual std::string position(const Source& source) const = 0;
    [[nodiscard]] virtual const mcap::Reader* mcap() const noexcept { return nullptr; }

    Remarks remarks;
    bool gives_messages = false;
    std::vector<std::string> events;  ///< comments that begin with a time, if it gives messages
};

/// A file can be read after each flush.
class IEncoder {
public:
    virtual ~IEncoder() = default;
    virtual void append(std::string& bytes, const LogEntry& entry, Measurement& measurement) = 0;
    virtual void declare(std::string_view interface, Measurement& measurement) { measurement.channel_of(interface); }
    /// Turns what was appended since the last flush into what goes to the file.
    virtual void seal(std::string& /*bytes*/) {}
    /// Always of one length, since it is written again as the file grows.
    [[nodiscard]] virtual std::string header(const Measurement& /*measurement*/, std::uint64_t /*body_size*/) const {
        return {};
    }
    [[nodiscard]] virtual mcap::Writer* mcap() noexcept { return nullptr; }
};

[[nodiscard]] std::unique_ptr<IParser> make_candump_parser();
[[nodiscard]] std::unique_ptr<IParser> make_asc_parser();
[[nodiscard]] std::unique_ptr<IParser> make_blf_parser();
[[nodiscard]] std::unique_ptr<IParser> make_trc_parser();
[[nodiscard]] std::unique_ptr<IParser> make_mcap_parser();

[[nodiscard]] std::unique_ptr<IEncoder> make_candump_encoder();
[[nodiscard]] std::unique_ptr<IEncoder> make_asc_encoder();
[[nodiscard]] std::unique_ptr<IEncoder> make_blf_encoder();
[[nodiscard]] std::unique_ptr<IEncoder> make_mcap_encoder();

}  // namespace executor::can::logs
