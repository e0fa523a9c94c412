#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "can/codec/log/mcap.hpp"
#include "src/core/result.hpp"
#include "src/support/unique_fd.hpp"

struct ZSTD_CCtx_s;  // NOLINT(readability-identifier-naming): zstd's

namespace executor::can::mcap {

enum class Opcode : std::uint8_t;

/// Makes the bytes of an indexed MCAP file whose chunks are packed with zstd. Threads: one at a time. Realtime: unsafe.
class Writer {
public:
    using Output = std::function<Result<void>(std::string_view)>;

    Writer();

    /// The file then does not promise that every channel is a ros_channel(). Call it before all else.
    void allow_any_encoding() noexcept { profile_ = {}; }

    /// Returns its id. Equal channels share one.
    std::uint16_t add(const Channel& channel);
    /// Numbers the channel's messages itself.
    void write(std::uint16_t channel, Time time, std::string_view data);
    void write(std::uint16_t channel, const Message& message);

    /// How many bytes wait for take().
    [[nodiscard]] std::size_t held() const noexcept { return ready_.size() + records_.size(); }
    /// Closes the chunk, and gives all that is new. The file can then be read up to there.
    void take(std::string& bytes);
    /// Gives the rest, and the summary. Nothing may follow.
    Result<void> finish(const Output& output);

    /// After a failure, messages are missing.
    [[nodiscard]] const Result<void>& health() const noexcept { return health_; }

private:
    struct Tally {
        std::uint64_t messages = 0;
        std::string index{};  // of those in the open chunk
    };
    /// Schemas or channels.
    struct Definitions {
        std::map<std::string, std::uint16_t> ids;  // by a record's bytes after its id
        std::string records;
    };

    void begin();
    std::uint16_t define(Definitions& known, Opcode opcode, const std::string& body);
    void close_chunk();
    void spill_chunk_indices();
    Result<void> give_chunk_indices(const Output& output);
    [[nodiscard]] std::string statistics() const;
    [[nodiscard]] std::uint64_t position() const noexcept { return taken_ + ready_.size(); }

    std::string_view profile_ = "ros2";
    std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> zstd_;
    Result<void> health_;
    Definitions schemas_;
    Definitions channels_;
    std::size_t defined_bytes_ = 0;
    std::vector<Tally> tallies_;  // by id, less one

    std::string records_;  // of the open chunk
    Time chunk_start_ = Time::max();
    Time chunk_end_{};
    std::string packed_;
    std::string ready_;
    std::uint64_t taken_ = 0;
    std::uint32_t crc_ = 0;

    Time start_ = Time::max();
    Time end_{};
    std::uint32_t chunks_ = 0;
    std::string metadata_index_;
    // These grow with the file, so all but the last few wait in a file of their own.
    std::string chunk_indices_;
    UniqueFd spool_;
    std::uint64_t spooled_ = 0;
};

}  // namespace executor::can::mcap
