#include "can/codec/log/mcap_reader.hpp"

#include <fmt/core.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <cstring>

#include "can/codec/log/limits.hpp"
#include "can/codec/log/mcap_layout.hpp"
#include "src/support/text.hpp"

namespace executor::can::mcap {
namespace {

Error damaged(std::string_view why) {
    return {fmt::format("the file is damaged: {}", why),
            "copy it again, if there is an original; `executor-ctl convert` saves what lies before that place"};
}

Error cut_short() {
    return {"the file is cut short",
            "copy it again; if its recorder was killed, `executor-ctl convert` makes a whole file of what is there"};
}

Error above_limit(std::string_view what, std::size_t limit) {
    return {fmt::format("{} more than the limit of {}", what, format_size(limit)),
            "unless the file is damaged, write it again in smaller parts"};
}

}  // namespace

/// Takes a record apart. Gives zeros once it has run past the end.
class Reader::Cursor {
public:
    explicit Cursor(std::string_view bytes) noexcept : rest{bytes} {}

    std::string_view bytes(std::uint64_t count) noexcept {
        is_short = is_short || count > rest.size();
        const std::string_view taken = rest.substr(0, is_short ? 0 : count);
        rest.remove_prefix(taken.size());
        return taken;
    }

    template <class Number>
    Number number() noexcept {
        Number value{};
        if (const std::string_view taken = bytes(sizeof value); !is_short)
            std::memcpy(&value, taken.data(), taken.size());
        return value;
    }

    std::string_view text() noexcept { return bytes(number<std::uint32_t>()); }
    Time time() noexcept { return Time{Duration{std::min<std::uint64_t>(number<std::uint64_t>(), INT64_MAX)}}; }

    Metadata metadata() {
        constexpr std::size_t most_keys = 1024;
        Metadata pairs;
        Cursor inner{text()};
        while (!inner.rest.empty() && !inner.is_short && pairs.size() < most_keys) {
            const std::string_view key = inner.text();
            pairs.emplace_back(key, inner.text());
        }
        is_short = is_short || inner.is_short;
        return pairs;
    }

    std::string_view rest;
    bool is_short = false;
};

std::string Reader::position(const logs::Source& source) const {
    return fmt::format("{}: at byte {}", source.path(), record_start_);
}

Result<bool> Reader::next(logs::Source& source, Message& message) {
    if (section_ == Section::start) EXECUTOR_TRY(read_start(source));
    while (section_ == Section::data) {
        Result<bool> found = false;
        if (records_.empty()) {
            found = read_record(source, message);
        } else {
            Cursor chunk{records_};
            const auto opcode = chunk.number<Opcode>();
            const Cursor body{chunk.bytes(chunk.number<std::uint64_t>())};
            records_ = chunk.rest;
            found = chunk.is_short || opcode == Opcode::chunk ? damaged("a record does not fit into its chunk")
                                                              : take_record(opcode, body, message);
        }
        if (found && *found) return true;
        if (found) continue;
        section_ = Section::end;
        const Error& error = found.error();
        if (error.message.starts_with(source.path() + ':')) return error;  // the source's own
        return Error{position(source) + ": " + error.message, error.hint};
    }
    return false;
}

Result<void> Reader::read_start(logs::Source& source) {
    section_ = Section::end;
    const auto start = source.peek(magic.size());
    EXECUTOR_TRY(start);
    if (start->empty()) return {};
    if (magic.starts_with(*start) && *start != magic)
        return Error{position(source) + ": " + cut_short().message, cut_short().hint};
    if (!start->starts_with(magic)) {
        return Error{
            source.path() + ": this is no MCAP file",
            start->starts_with("\x1F\x8B")
                ? "it is packed with gzip: add .gz to its name"
                : "the name of a log gives its format: .mcap, .asc, .blf, .trc, or else the text of `candump -L`"};
    }
    section_ = Section::data;
    EXECUTOR_TRY(pass(source, magic.size()));
    return {};
}

Result<bool> Reader::pass(logs::Source& source, std::uint64_t count) {
    while (count > 0) {
        const auto window = source.peek(1);
        EXECUTOR_TRY(window);
        if (window->empty()) return false;
        const std::string_view part = window->substr(0, count);
        crc_ = crc_of(part, crc_);
        source.skip(part.size());
        count -= part.size();
    }
    return true;
}

Result<bool> Reader::read_record(logs::Source& source, Message& message) {
    record_start_ = source.position();
    const auto window = source.peek(record_head);
    EXECUTOR_TRY(window);
    if (window->empty()) {
        remarks_.add("it is cut off after {} bytes, and has no index: its recorder was killed, or still runs",
                     record_start_);
        section_ = Section::end;
        return false;
    }
    Cursor head{*window};
    const auto opcode = head.number<Opcode>();
    const auto length = head.number<std::uint64_t>();
    if (head.is_short) return cut_short();
    if (opcode == Opcode::none || length > logs::largest_file) return damaged("there is no record here");
    if (opcode == Opcode::footer) {
        if (!channels_.empty()) return damaged("a footer comes before the end of its data");
        section_ = Section::end;
        return false;
    }
    if (opcode > Opcode::chunk && opcode != Opcode::metadata && opcode != Opcode::data_end) {
        extras_ += opcode == Opcode::attachment ? 1 : 0;
        auto is_whole = pass(source, record_head + length);
        return !is_whole ? is_whole : (*is_whole ? Result<bool>{false} : cut_short());
    }

    if (length > logs::largest_chunk) return above_limit("a record takes", logs::largest_chunk);
    const auto record = source.peek(record_head + length);
    EXECUTOR_TRY(record);
    if (record->size() < record_head + length) return cut_short();
    const std::uint32_t crc_before = crc_;
    EXECUTOR_TRY(pass(source, record_head + length));  // which leaves the window where it is
    Cursor body{record->substr(record_head, length)};
    if (opcode != Opcode::data_end) return take_record(opcode, body, message);

    if (const auto crc = body.number<std::uint32_t>(); crc != 0 && crc != crc_before)
        return damaged("the CRC of all before this place is wrong");
    section_ = Section::end;
    const auto is_sound = has_sound_summary(source);
    EXECUTOR_TRY(is_sound);
    if (!*is_sound)
        remarks_.add("its index, from byte {} on, is cut off or damaged; no message is missing", record_start_);
    return false;
}

Result<bool> Reader::has_sound_summary(logs::Source& source) {
    constexpr std::size_t footer_size = record_head + footer_offsets + sizeof crc_ + magic.size();
    for (crc_ = 0;;) {
        const auto window = source.peek(footer_size + 1);
        EXECUTOR_TRY(window);
        Cursor record{*window};
        const auto opcode = record.number<Opcode>();
        const auto length = record.number<std::uint64_t>();
        if (opcode == Opcode::footer) {
            record.bytes(footer_offsets);
            const auto crc = record.number<std::uint32_t>();
            if (record.bytes(magic.size()) != magic) return false;
            if (!record.rest.empty())
                remarks_.add("what follows its end, at byte {}, is left out", source.position() + footer_size);
            return crc == 0 || crc == crc_of(window->substr(0, record_head + footer_offsets), crc_);
        }
        if (record.is_short || opcode == Opcode::none || length > logs::largest_file) return false;
        if (auto is_whole = pass(source, record_head + length); !is_whole || !*is_whole) return is_whole;
    }
}

Result<bool> Reader::take_record(Opcode opcode, Cursor body, Message& message) {
    if (opcode == Opcode::message) {
        const auto id = body.number<std::uint16_t>();
        message = {id < by_id_.size() ? by_id_[id] : nullptr, body.number<std::uint32_t>(), body.time(), body.time(),
                   body.rest};
        if (message.channel == nullptr) return damaged("a message is of no channel");
    }
    if (opcode == Opcode::header) profile_ = body.text();
    if (opcode == Opcode::schema || opcode == Opcode::channel) EXECUTOR_TRY(define(opcode, body));
    if (opcode == Opcode::metadata) EXECUTOR_TRY(check_metadata(body));
    if (opcode == Opcode::chunk) EXECUTOR_TRY(open_chunk(body));
    if (body.is_short) return damaged("a record is shorter than its fields");
    return opcode == Opcode::message;
}

/// Some writers repeat these in every chunk.
Result<void> Reader::define(Opcode opcode, Cursor& body) {
    const std::size_t size = body.rest.size();
    const auto id = body.number<std::uint16_t>();
    const bool is_schema = opcode == Opcode::schema;
    if (is_schema ? id == 0 || schemas_.contains(id) : id < by_id_.size() && by_id_[id] != nullptr) return {};
    defined_bytes_ += size;
    if (defined_bytes_ > logs::largest_definitions)
        return above_limit("the schemas and channels take", logs::largest_definitions);
    if (is_schema) {
        schemas_[id] = std::make_shared<Schema>(
            Schema{std::string{body.text()}, std::string{body.text()}, std::string{body.text()}});
        return {};
    }
    const auto schema = body.number<std::uint16_t>();
    if (schema != 0 && !schemas_.contains(schema)) return damaged("a channel's schema is missing");
    by_id_.resize(std::max<std::size_t>(by_id_.size(), id + 1U));
    by_id_[id] = &channels_.emplace_back(Channel{std::string{body.text()}, std::string{body.text()},
                                                 schema != 0 ? schemas_[schema] : nullptr, body.metadata()});
    return {};
}

Result<void> Reader::check_metadata(Cursor& body) {
    if (body.text() != own_metadata) {
        ++extras_;
        return {};
    }
    for (const auto& [key, value] : body.metadata()) {
        if (key != "format" || value == own_format || body.is_short) continue;
        return Error{
            fmt::format("it has executor's format {}, and this release reads {}", excerpt(value, 20), own_format),
            "use a later release of executor"};
    }
    return {};
}

Result<void> Reader::open_chunk(Cursor& body) {
    body.bytes(2 * sizeof(Time));
    const auto size = body.number<std::uint64_t>();
    const auto crc = body.number<std::uint32_t>();
    const std::string_view compression = body.text();
    std::string_view records = body.bytes(body.number<std::uint64_t>());
    if (body.is_short) return {};
    if (compression == "zstd") {
        EXECUTOR_TRY(unpack(records, size));
        records = {unpacked_.data(), size};
    } else if (!compression.empty()) {
        return Error{fmt::format("a chunk is packed with '{}', and only zstd is read", excerpt(compression, 20)),
                     "repack the file with MCAP's own tool: mcap compress IN -o OUT --compression zstd"};
    }
    if (crc != 0 && crc != crc_of(records)) return damaged("a chunk's CRC is wrong");
    records_ = records;
    return {};
}

Result<void> Reader::unpack(std::string_view packed, std::uint64_t size) {
    if (size > logs::largest_chunk) return above_limit("a chunk unpacks to", logs::largest_chunk);
    if (!zstd_) zstd_ = {::ZSTD_createDCtx(), ::ZSTD_freeDCtx};
    if (!zstd_) throw std::bad_alloc{};
    unpacked_.reserve(chunk_room);
    // The buffer grows with what arrives, not with what a damaged size promises.
    for (std::size_t room = std::min<std::size_t>(size, std::max<std::size_t>(unpacked_.size(), 4U << 20U));;
         room = std::min<std::size_t>(size, 4 * room)) {
        unpacked_.resize(std::max(unpacked_.size(), room));
        const std::size_t got =
            ::ZSTD_decompressDCtx(zstd_.get(), unpacked_.data(), room, packed.data(), packed.size());
        if (got == size) return {};
        if (room == size || ::ZSTD_getErrorCode(got) != ZSTD_error_dstSize_tooSmall)
            return damaged("a chunk cannot be unpacked");
    }
}

}  // namespace executor::can::mcap
