#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "can/codec/log/mcap.hpp"
#include "can/codec/log/remarks.hpp"
#include "can/codec/log/source.hpp"

struct ZSTD_DCtx_s;  // NOLINT(readability-identifier-naming): zstd's

namespace executor::can::mcap {

enum class Opcode : std::uint8_t;

/// Gives the messages of an MCAP file in the order in which they are stored, and checks every CRC on the way. It needs
/// no index, so it also reads a pipe, and a file whose writer was killed. Threads: one at a time. Realtime: unsafe.
class Reader {
public:
    /// `remarks` must outlive it.
    explicit Reader(logs::Remarks& remarks) noexcept : remarks_{remarks} {}

    /// The message's data lasts until the next call, and its channel as long as this object. False at the end.
    Result<bool> next(logs::Source& source, Message& message);

    /// Those that the file has named so far.
    [[nodiscard]] const std::deque<Channel>& channels() const noexcept { return channels_; }
    [[nodiscard]] const std::string& profile() const noexcept { return profile_; }
    /// How many attachments, and metadata records of other programs, it has passed.
    [[nodiscard]] std::uint64_t extras() const noexcept { return extras_; }
    /// Of the last message, or of its chunk.
    [[nodiscard]] std::string position(const logs::Source& source) const;

private:
    class Cursor;
    enum class Section : std::uint8_t { start, data, end };

    Result<void> read_start(logs::Source& source);
    Result<bool> read_record(logs::Source& source, Message& message);
    Result<bool> take_record(Opcode opcode, Cursor body, Message& message);
    Result<void> define(Opcode opcode, Cursor& body);
    Result<void> check_metadata(Cursor& body);
    Result<void> open_chunk(Cursor& body);
    Result<void> unpack(std::string_view packed, std::uint64_t size);
    /// Returns false if the file ends first.
    Result<bool> pass(logs::Source& source, std::uint64_t count);
    Result<bool> has_sound_summary(logs::Source& source);

    logs::Remarks& remarks_;
    Section section_ = Section::start;
    std::uint64_t record_start_ = 0;
    std::uint32_t crc_ = 0;  // of its section so far
    std::uint64_t extras_ = 0;
    std::string profile_;
    std::map<std::uint16_t, std::shared_ptr<const Schema>> schemas_;
    std::deque<Channel> channels_;
    std::vector<const Channel*> by_id_;
    std::size_t defined_bytes_ = 0;
    std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> zstd_{nullptr, nullptr};
    std::string unpacked_;
    std::string_view records_;  // what is left of the chunk
};

}  // namespace executor::can::mcap
