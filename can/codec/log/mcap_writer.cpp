#include "can/codec/log/mcap_writer.hpp"

#include <fcntl.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "can/codec/log/limits.hpp"
#include "can/codec/log/mcap_layout.hpp"
#include "src/support/text.hpp"
#include "src/support/version.hpp"

namespace executor::can::mcap {
namespace {

constexpr std::size_t spool_block = 16384;

/// With its length before it.
struct Sized {
    std::string_view bytes;
};

/// Appends numbers, opcodes and times as they lie in memory.
template <class... Values>
void put(std::string& bytes, Values... values) {
    std::array<char, (sizeof values + ...)> all;
    char* next = all.data();
    ((std::memcpy(next, &values, sizeof values), next += sizeof values), ...);
    bytes.append(all.data(), all.size());
}

void put(std::string& bytes, Sized text) {
    put(bytes, static_cast<std::uint32_t>(text.bytes.size()));
    bytes += text.bytes;
}

template <class... Values>
std::string joined(Values... values) {
    std::string bytes;
    (put(bytes, values), ...);
    return bytes;
}

void put_record(std::string& bytes, Opcode opcode, std::string_view body, std::string_view more = {}) {
    put(bytes, opcode, std::uint64_t{body.size() + more.size()});
    bytes.append(body).append(more);
}

std::string bytes_of(const Metadata& metadata) {
    std::string bytes;
    for (const auto& [key, value] : metadata) bytes += joined(Sized{key}, Sized{value});
    return bytes;
}

}  // namespace

Writer::Writer() : zstd_{::ZSTD_createCCtx(), ::ZSTD_freeCCtx} {
    if (!zstd_) throw std::bad_alloc{};
    records_.reserve(chunk_room);
    packed_.reserve(chunk_room);
}

void Writer::begin() {
    if (position() > 0) return;
    ready_ = magic;
    put_record(ready_, Opcode::header, joined(Sized{profile_}, Sized{release_name()}));
    const std::uint64_t start = position();
    put_record(ready_, Opcode::metadata,
               joined(Sized{own_metadata}, Sized{bytes_of({{"format", std::string{own_format}}})}));
    put_record(metadata_index_, Opcode::metadata_index, joined(start, position() - start, Sized{own_metadata}));
}

/// Outside the chunks, so that a reader knows them all before it unpacks anything.
std::uint16_t Writer::define(Definitions& known, Opcode opcode, const std::string& body) {
    if (const auto found = known.ids.find(body); found != known.ids.end()) return found->second;
    defined_bytes_ += body.size() + sizeof(std::uint16_t);
    if (known.ids.size() == UINT16_MAX || defined_bytes_ > logs::largest_definitions) {
        health_ = Error{"an MCAP file has room for 65,535 channels, whose schemas take up to " +
                            format_size(logs::largest_definitions),
                        "choose fewer, with --interface and --id"};
        return 0;
    }
    const auto id = static_cast<std::uint16_t>(known.ids.size() + 1);
    known.ids.emplace(body, id);
    for (std::string* bytes : {&known.records, &ready_}) put_record(*bytes, opcode, joined(id), body);
    return id;
}

std::uint16_t Writer::add(const Channel& channel) {
    begin();
    std::uint16_t schema = 0;
    if (channel.schema) {
        const auto& [name, encoding, data] = *channel.schema;
        schema = define(schemas_, Opcode::schema, joined(Sized{name}, Sized{encoding}, Sized{data}));
    }
    const std::uint16_t id =
        define(channels_, Opcode::channel,
               joined(schema, Sized{channel.topic}, Sized{channel.encoding}, Sized{bytes_of(channel.metadata)}));
    tallies_.resize(channels_.ids.size());
    return id;
}

void Writer::write(std::uint16_t channel, Time time, std::string_view data) {
    if (channel != 0)
        write(channel, {nullptr, static_cast<std::uint32_t>(tallies_[channel - 1U].messages + 1), time, time, data});
}

void Writer::write(std::uint16_t channel, const Message& message) {
    constexpr std::uint64_t head = 22;
    if (channel == 0) return;
    const Time time = std::max(message.log_time, Time{});
    Tally& tally = tallies_[channel - 1U];
    ++tally.messages;
    put(tally.index, time, std::uint64_t{records_.size()});
    put(records_, Opcode::message, head + message.data.size(), channel, message.sequence, time,
        std::max(message.publish_time, Time{}));
    records_ += message.data;
    chunk_start_ = std::min(chunk_start_, time);
    chunk_end_ = std::max(chunk_end_, time);
    if (records_.size() >= chunk_size) close_chunk();
}

void Writer::close_chunk() {
    constexpr int fastest = 1;  // a camera's samples must not queue behind the packing
    constexpr Sized compression{"zstd"};
    if (records_.empty()) return;
    packed_.resize(std::max(packed_.size(), ::ZSTD_compressBound(records_.size())));
    const std::uint64_t size = records_.size();
    std::uint64_t packed =
        ::ZSTD_compressCCtx(zstd_.get(), packed_.data(), packed_.size(), records_.data(), size, fastest);
    if (::ZSTD_isError(packed) != 0) {
        health_ = Error{std::string{"a chunk cannot be packed: "} + ::ZSTD_getErrorName(packed), "free some memory"};
        packed = 0;
    }
    const std::uint64_t start = position();
    ready_.reserve(chunk_room);
    put_record(ready_, Opcode::chunk, joined(chunk_start_, chunk_end_, size, crc_of(records_), compression, packed),
               {packed_.data(), packed});
    const std::uint64_t end = position();
    std::string offsets;
    for (std::size_t i = 0; i < tallies_.size(); ++i) {
        std::string& index = tallies_[i].index;
        if (index.empty()) continue;
        const auto id = static_cast<std::uint16_t>(i + 1);
        put(offsets, id, position());
        put_record(ready_, Opcode::message_index, joined(id, static_cast<std::uint32_t>(index.size())), index);
        std::string{}.swap(index);  // or each channel would keep the room of its busiest chunk
    }
    put_record(chunk_indices_, Opcode::chunk_index,
               joined(chunk_start_, chunk_end_, start, end - start, Sized{offsets}, position() - end, compression,
                      packed, size));
    if (chunk_indices_.size() >= spool_block) spill_chunk_indices();
    ++chunks_;
    start_ = std::min(start_, std::exchange(chunk_start_, Time::max()));
    end_ = std::max(end_, std::exchange(chunk_end_, {}));
    records_.clear();
}

/// With no room in the temporary folder they stay in memory, which is better than a file with no index.
void Writer::spill_chunk_indices() {
    if (std::error_code ignored; !spool_) {
        spool_ = UniqueFd{
            ::open(std::filesystem::temp_directory_path(ignored).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)};
    }
    const ssize_t written =
        ::pwrite(spool_.get(), chunk_indices_.data(), chunk_indices_.size(), static_cast<off_t>(spooled_));
    if (written <= 0) return;
    spooled_ += static_cast<std::size_t>(written);
    chunk_indices_.erase(0, static_cast<std::size_t>(written));
}

void Writer::take(std::string& bytes) {
    begin();
    close_chunk();
    crc_ = crc_of(ready_, crc_);
    taken_ += ready_.size();
    bytes.swap(ready_);
    ready_.clear();
}

std::string Writer::statistics() const {
    std::uint64_t messages = 0;
    std::string counts;
    for (std::size_t i = 0; i < tallies_.size(); ++i) {
        messages += tallies_[i].messages;
        put(counts, static_cast<std::uint16_t>(i + 1), tallies_[i].messages);
    }
    constexpr std::uint32_t attachments = 0;
    constexpr std::uint32_t metadata = 1;
    std::string record;
    put_record(
        record, Opcode::statistics,
        joined(messages, static_cast<std::uint16_t>(schemas_.ids.size()), static_cast<std::uint32_t>(tallies_.size()),
               attachments, metadata, chunks_, std::min(start_, end_), end_, Sized{counts}));
    return record;
}

Result<void> Writer::give_chunk_indices(const Output& output) {
    std::string block(spool_block, '\0');
    for (std::uint64_t at = 0; at < spooled_;) {
        const ssize_t got = ::pread(spool_.get(), block.data(), block.size(), static_cast<off_t>(at));
        if (got <= 0) {
            return Error{"the index cannot be read back from the temporary folder: " + errno_text(errno),
                         "`executor-ctl convert` makes a copy that has one"};
        }
        EXECUTOR_TRY(output({block.data(), static_cast<std::size_t>(got)}));
        at += static_cast<std::size_t>(got);
    }
    return output(chunk_indices_);
}

Result<void> Writer::finish(const Output& output) {
    std::string bytes;
    take(bytes);
    EXECUTOR_TRY(health_);
    EXECUTOR_TRY(output(bytes));
    const Output give = [&](std::string_view part) {
        crc_ = crc_of(part, crc_);
        taken_ += part.size();
        return output(part);
    };
    EXECUTOR_TRY(give(joined(Opcode::data_end, std::uint64_t{sizeof crc_}, crc_)));

    crc_ = 0;
    const std::uint64_t summary = taken_;
    std::string offsets;
    const std::string counts = statistics();
    using Group = std::pair<Opcode, const std::string*>;
    for (const auto& [opcode, records] :
         {Group{Opcode::schema, &schemas_.records}, Group{Opcode::channel, &channels_.records},
          Group{Opcode::statistics, &counts}, Group{Opcode::metadata_index, &metadata_index_},
          Group{Opcode::chunk_index, nullptr}}) {
        const std::uint64_t start = taken_;
        EXECUTOR_TRY(records != nullptr ? give(*records) : give_chunk_indices(give));
        if (taken_ > start) put_record(offsets, Opcode::summary_offset, joined(opcode, start, taken_ - start));
    }
    put(offsets, Opcode::footer, std::uint64_t{footer_offsets + sizeof crc_}, summary, taken_);
    EXECUTOR_TRY(give(offsets));
    return output(joined(crc_).append(magic));
}

}  // namespace executor::can::mcap
