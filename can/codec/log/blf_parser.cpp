#include <fmt/core.h>
#include <zlib.h>

#include <cstring>
#include <optional>

#include "can/codec/log/blf_layout.hpp"
#include "can/codec/log/dates.hpp"
#include "can/codec/log/format.hpp"
#include "can/codec/log/frames.hpp"
#include "can/codec/log/limits.hpp"
#include "can/codec/log/source.hpp"
#include "src/support/text.hpp"

namespace executor::can::logs {
namespace {

using namespace blf;

constexpr std::string_view object_signature = "LOBJ";
constexpr std::size_t longest_padding = 7;  // writers disagree on it, so the next object is searched for
// Some writers leave the texts of a marker or a comment out of its size.
constexpr std::size_t longest_overhang = 65536;
constexpr std::size_t smallest_frame = sizeof(ObjectHeader) + sizeof(Stamp) + sizeof(Message);

bool is_error_frame(Type type) { return type == Type::error || type == Type::plain_error || type == Type::fd_error; }

bool is_frame(Type type) {
    return type == Type::message || type == Type::message_2 || type == Type::fd_message ||
           type == Type::fd_message_64 || is_error_frame(type);
}

/// How far behind an object's stated end the next may start.
std::size_t slack_after(Type type) {
    return is_frame(type) || type == Type::container ? longest_padding : longest_overhang;
}

/// Takes a `Part` off the front of `bytes`, if they are enough.
template <class Part>
std::optional<Part> take(std::string_view& bytes) {
    if (bytes.size() < sizeof(Part)) return std::nullopt;
    Part part;
    bytes.copy(reinterpret_cast<char*>(&part), sizeof part);
    bytes.remove_prefix(sizeof part);
    return part;
}

struct Found {
    std::size_t padding;
    ObjectHeader header;
};

std::size_t find_signature(std::string_view bytes, std::size_t slack) {
    const std::string_view near = bytes.substr(0, slack + object_signature.size());
    std::size_t at = near.find(object_signature);
    // Further on, it may be part of a text, which has no zero where a header's size ends.
    while (at > longest_padding && at < near.size() && at + 5 < bytes.size() && bytes[at + 5] != 0)
        at = near.find(object_signature, at + 1);
    return at;
}

/// The object that starts within `slack` of the start of `bytes`; nothing if they end before its header does.
Result<std::optional<Found>> find_object(std::string_view bytes, std::size_t slack) {
    const std::size_t padding = find_signature(bytes, slack);
    if (padding == std::string_view::npos) {
        if (bytes.size() < slack + object_signature.size()) return std::nullopt;
        return Error{"no object starts here"};
    }
    bytes.remove_prefix(padding);
    const auto header = take<ObjectHeader>(bytes);
    if (!header) return std::nullopt;
    if (header->header_size < sizeof(ObjectHeader) || header->size < header->header_size)
        return Error{"an object is smaller than its header"};
    if (header->size > largest_object)
        return Error{"an object is larger than the limit of " + format_size(largest_object)};
    return Found{padding, *header};
}

bool is_padding(std::string_view bytes, std::size_t slack) {
    if (bytes.size() > slack) return false;
    return (slack == longest_padding ? bytes.find(object_signature.front()) : find_signature(bytes, slack)) ==
           std::string_view::npos;
}

/// Appends the contents of a container to `stream`: all, or what a cut one still has, or nothing if it is damaged.
Result<void> unpack(std::string_view body, bool is_cut, std::string& stream) {
    const auto container = take<Container>(body);
    if (!container) return is_cut ? Result<void>{} : Error{"a container is smaller than its header"};
    if (container->method == Container::stored) {
        stream += body;
        return {};
    }
    if (container->method != Container::zlib) return Error{"a container is packed by an unknown method"};
    const Error too_large{"a container unpacks to more than the limit of " + format_size(largest_object)};
    if (container->unpacked_size > largest_object) return too_large;

    z_stream zlib{};
    int status = ::inflateInit(&zlib);
    zlib.next_in = reinterpret_cast<const Bytef*>(body.data());
    zlib.avail_in = static_cast<uInt>(body.size());
    const std::size_t kept = stream.size();
    // The stated size is not relied on: it may be wrong, and is not in the checksum.
    while (status == Z_OK && zlib.total_out <= largest_object) {
        zlib.avail_out = static_cast<uInt>(std::min<std::size_t>(body.size() * 8 + 256, 1U << 20U));
        stream.resize(kept + zlib.total_out + zlib.avail_out);
        zlib.next_out = reinterpret_cast<Bytef*>(stream.data() + kept + zlib.total_out);
        status = ::inflate(&zlib, Z_NO_FLUSH);
    }
    const std::size_t size = zlib.total_out;
    ::inflateEnd(&zlib);
    const bool is_sound = size <= largest_object && (status == Z_STREAM_END || (is_cut && status == Z_BUF_ERROR));
    stream.resize(kept + (is_sound ? size : 0));
    if (is_sound) return {};
    return size > largest_object ? too_large : Error{"a container's packed data is damaged"};
}

/// Zero if the writer knew no date.
Time to_time(const SystemTime& time) {
    using namespace std::chrono;
    const auto day = start_of_day(time.year, time.month, time.day);
    if (!day) return {};
    return *day + hours{time.hour} + minutes{time.minute} + seconds{time.second} + milliseconds{time.millisecond};
}

/// A frame as all the kinds of object have it.
struct Parts {
    MessageHead head{};
    std::uint32_t flags = 0;  // vector_fd and the like
    std::size_t length = 0;
    std::string_view data{};
};

std::optional<Parts> take_apart(const ObjectHeader& header, std::string_view body) {
    const std::string_view whole = body;
    if (is_error_frame(header.type)) {
        auto channel = take<std::uint16_t>(body);
        if (!channel) return std::nullopt;
        if (header.type == Type::fd_error) *channel &= 0xFFU;
        return Parts{.head = {.channel = *channel}};
    }
    if (header.type == Type::fd_message) {
        const auto message = take<FdMessage>(body);
        if (!message) return std::nullopt;
        static_assert(FdMessage::bit_rate_switch * vector_fd == vector_bit_rate_switch);
        return Parts{message->head, message->fd_flags * vector_fd, message->length,
                     whole.substr(offsetof(FdMessage, data))};
    }
    if (header.type == Type::fd_message_64) {
        const auto message = take<FdMessage64>(body);
        if (!message) return std::nullopt;
        // CANoe may store fewer bytes than it states, and then shows the rest as zeros.
        const std::size_t data_offset = header.header_size + sizeof(FdMessage64);
        if (message->extension_offset >= data_offset) body = body.substr(0, message->extension_offset - data_offset);
        const std::uint8_t flags = message->direction & MessageHead::direction;
        return Parts{
            {message->channel, flags, message->length_code, message->id}, message->flags, message->length, body};
    }
    const auto message = take<Message>(body);
    if (!message) return std::nullopt;
    return Parts{.head = message->head, .data = whole.substr(offsetof(Message, data))};
}

class BlfParser final : public IParser {
public:
    Result<bool> next(Source& source, LogEntry& entry) override {
        if (!file_) EXECUTOR_TRY(read_file_header(source));
        while (true) {
            const std::string_view rest = std::string_view{stream_}.substr(consumed_);
            const auto found = find_object(rest, stream_slack_);
            if (!found) return damage(source, found.error());
            if (*found && (*found)->padding + (*found)->header.size <= rest.size()) {
                const auto& [padding, header] = **found;
                consumed_ += padding + header.size;
                stream_slack_ = slack_after(header.type);
                note_padding(padding);
                const auto has_frame = parse_object(header, rest.substr(padding, header.size), entry);
                if (!has_frame) return damage(source, has_frame.error());
                if (*has_frame) return true;
            } else if (!at_end_) {
                EXECUTOR_TRY(read_more(source));
            } else if (is_cut_ || !is_padding(rest, stream_slack_) ||
                       source.position() + longest_padding < file_->file_size) {
                return cut_short(source);
            } else {
                note_padding(rest.size());
                consumed_ = stream_.size();
                return false;
            }
        }
    }

    [[nodiscard]] std::string position(const Source& source) const override {
        return fmt::format("{}: byte {}, frame {}", source.path(), container_position_, frames_);
    }

private:
    [[nodiscard]] Error damage(const Source& source, const Error& what) const {
        return {
            fmt::format("{}: byte {}, after frame {}: {}", source.path(), container_position_, frames_, what.message),
            "the log is damaged from there on; copy it again, if there is an original"};
    }

    void note_padding(std::size_t size) {
        if (size >= smallest_frame) remarks.add("{} bytes belong to no object, and are left out", size);
    }

    [[nodiscard]] Error cut_short(const Source& source) const {
        return {
            fmt::format("{}: byte {}, after frame {}: the log is cut short", source.path(), source.position(), frames_),
            "its recorder was stopped abruptly, or the copy is not complete"};
    }

    Result<void> read_file_header(Source& source) {
        auto bytes = source.peek(sizeof(FileHeader));
        EXECUTOR_TRY(bytes);
        const bool is_signed = bytes->starts_with("LOGG");
        const auto header = take<FileHeader>(*bytes);
        if (!is_signed ||
            (header && (header->header_size < sizeof(FileHeader) || header->header_size > largest_object))) {
            return Error{
                source.path() + ": byte 0: this is not the header of a BLF file",
                "the name of a log gives its format: .mcap, .asc, .blf, .trc, or else the text of `candump -L`"};
        }
        const std::size_t size = header.value_or(FileHeader{}).header_size;
        bytes = source.peek(size);
        EXECUTOR_TRY(bytes);
        source.skip(std::min(size, bytes->size()));
        if (bytes->size() < size) return cut_short(source);
        file_ = header;
        start_ = to_time(header->start);
        return {};
    }

    /// Moves the file's next object into the stream: a container's contents, and any other as it is.
    Result<void> read_more(Source& source) {
        stream_.erase(0, std::exchange(consumed_, 0));
        container_position_ = source.position();
        auto bytes = source.peek(file_slack_ + sizeof(ObjectHeader));
        EXECUTOR_TRY(bytes);
        const auto found = find_object(*bytes, file_slack_);
        if (!found) return damage(source, found.error());
        if (!*found) {
            at_end_ = true;
            is_cut_ = !is_padding(*bytes, file_slack_);
            source.skip(bytes->size());
            return {};
        }
        const auto& [padding, header] = **found;
        source.skip(padding);
        container_position_ += padding;
        file_slack_ = slack_after(header.type);
        note_padding(padding);
        bytes = source.peek(header.size);
        EXECUTOR_TRY(bytes);
        const std::string_view object = bytes->substr(0, header.size);
        source.skip(object.size());
        at_end_ = is_cut_ = object.size() < header.size;

        const std::size_t kept = stream_.size();
        if (header.type != Type::container) {
            stream_ += object;
        } else if (const auto unpacked = unpack(object.substr(sizeof header), is_cut_, stream_); !unpacked) {
            return damage(source, unpacked.error());
        }
        unpacked_size_ += stream_.size() - kept;
        const auto within = check_unpacked(unpacked_size_, source.stored_position());
        return within ? within : damage(source, within.error());
    }

    /// Returns whether it is a frame.
    Result<bool> parse_object(const ObjectHeader& header, std::string_view object, LogEntry& entry) {
        if (!is_frame(header.type)) {
            if (header.type == Type::xl_message || header.type == Type::xl_error) remarks.add(Remarks::xl_frames);
            if (header.type == Type::overrun || header.type == Type::data_lost)
                remarks.add("its recorder lost frames in {} places");
            return false;
        }
        std::string_view extension = object.substr(sizeof header, header.header_size - sizeof header);
        const auto stamp = take<Stamp>(extension);
        const auto parts = take_apart(header, object.substr(header.header_size));
        if (!stamp || !parts) return Error{"an object is too small for its frame"};
        const unsigned direction = parts->head.flags & MessageHead::direction;
        if (direction == MessageHead::requested) return false;  // the frame has an object of its own

        Frame& frame = entry.frame;
        const Duration unit{stamp->unit == Stamp::ten_microseconds ? 10'000 : 1};
        if (stamp->count >= time_range / unit || stamp->count <= -time_range / unit)
            return Error{"a frame's time is out of range"};
        frame.time = start_ + unit * stamp->count;
        if (is_error_frame(header.type)) {
            set_bus_error(frame);
        } else {
            EXECUTOR_TRY(fill(frame, *parts));
        }
        entry.interface = names_.of(parts->head.channel);
        entry.sent = direction == MessageHead::sent;
        ++frames_;
        return true;
    }

    static Result<void> fill(Frame& frame, const Parts& parts) {
        set_id(frame, parts.head.id & max_extended_id, (parts.head.id & extended_flag) != 0);
        frame.remote = (parts.head.flags & MessageHead::remote) != 0 || (parts.flags & vector_remote) != 0;
        frame.fd = !frame.remote && (parts.flags & vector_fd) != 0;
        frame.bit_rate_switch = frame.fd && (parts.flags & vector_bit_rate_switch) != 0;
        frame.error_state = frame.fd && (parts.flags & vector_error_state) != 0;
        const std::size_t length = frame.fd ? parts.length : classic_length(parts.head.length_code);
        if (length > frame.data.size()) return Error{"a frame has more than 64 bytes"};
        frame.length = fd_lengths[length_code(length)];
        if (!frame.remote) parts.data.copy(reinterpret_cast<char*>(frame.data.data()), length);
        return {};
    }

    std::optional<FileHeader> file_;
    Time start_{};
    ChannelNames names_;
    std::string stream_;
    std::size_t consumed_ = 0;
    std::size_t stream_slack_ = longest_padding;
    std::size_t file_slack_ = longest_padding;
    std::uint64_t container_position_ = 0;
    std::uint64_t unpacked_size_ = 0;
    std::uint64_t frames_ = 0;
    bool at_end_ = false;
    bool is_cut_ = false;
};

}  // namespace

std::unique_ptr<IParser> make_blf_parser() { return std::make_unique<BlfParser>(); }

}  // namespace executor::can::logs
