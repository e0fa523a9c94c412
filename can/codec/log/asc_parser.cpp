// Vector's ASC: a header, then a row for each event, which starts with its time.
//   0.010000 1  2B0x  Rx  d 2 11 22  Length = 230000 BitCount = 118 ID = 688x
//   0.020000 CANFD 1 Rx 2B1 [name] BRS ESI DLC LENGTH DATA... DURATION BITS FLAGS CRC ...

#include "can/codec/log/dates.hpp"
#include "can/codec/log/frames.hpp"
#include "can/codec/log/text_parser.hpp"

namespace executor::can::logs {
namespace {

bool is_direction(std::string_view field) { return is_word(field, "rx") || is_word(field, "tx"); }

bool parse_id(std::string_view text, unsigned base, Frame& frame) {
    const bool marked = text.ends_with('x') || text.ends_with('X');
    const auto id = parse_unsigned(text.substr(0, text.size() - (marked ? 1 : 0)), base, max_extended_id);
    if (id) set_id(frame, *id, marked);
    return id.has_value();
}

/// The decimal id in "ID = 688x", which is all that a row with a message's name has.
std::string_view trailing_id(Fields fields) {
    while (!fields.at_end()) {
        if (fields.next() == "ID" && fields.next() == "=") return fields.next();
    }
    return {};
}

/// Not binary, and not the remains of a frame's row.
bool is_prose(std::string_view line) {
    for (Fields fields{line}; !fields.at_end();) {
        if (is_direction(fields.next())) return false;
    }
    return std::ranges::none_of(line, [](unsigned char c) { return c < ' ' && c != '\t'; });
}

class AscParser final : public TextParser {
public:
    AscParser() : TextParser{"an .asc log is Vector's text, with rows such as 0.010000 1 2B0 Rx d 2 11 22"} {}

private:
    Result<bool> parse(std::string_view line, LogEntry& entry) override {
        Fields fields{line};
        const auto time = parse_time<std::chrono::seconds>(fields.next());
        if (!time) {
            EXECUTOR_TRY(parse_untimed(line));
            return false;
        }
        // Clamped, so that the sum cannot overflow; the reader refuses what is out of range.
        now_ = std::clamp(*time + (relative_ ? now_ : Duration::zero()), -time_range, time_range);
        auto is_frame = parse_event(fields, entry);
        text_may_follow_ = is_frame && !*is_frame;
        if (!is_frame || !*is_frame) return is_frame;
        if (std::exchange(has_unreadable_date_, false) && !start_)
            remarks.add("its date cannot be read, so its times count from the start of the measurement");
        // Some converters write a date, and rows that count from 1970 all the same.
        entry.frame.time = (Time{now_} < earliest_date ? start_.value_or(Time{}) : Time{}) + now_;
        return true;
    }

    Result<void> parse_untimed(std::string_view line) {
        Fields fields{line};
        const std::string_view first = fields.next();
        if (is_word(first, "base")) {
            const std::string_view base = fields.next();
            if (!is_word(base, "hex") && !is_word(base, "dec")) return Error{"the base is neither hex nor dec"};
            base_ = is_word(base, "hex") ? 16 : 10;
            relative_ = is_word(fields.next(), "timestamps") && is_word(fields.next(), "relative");
        } else if (is_word(first, "date")) {
            const auto date = parse_asc_date(line);
            if (date || !start_) start_measurement(date);
        } else if (is_word(first, "begin")) {
            block_start_ = parse_asc_date(line);
            if (!start_) start_ = block_start_;
        } else if (!first.starts_with("//") && !is_word(first, "end") && !(text_may_follow_ && is_prose(line))) {
            return Error{"it does not start with a time such as 0.010000"};
        }
        text_may_follow_ = true;
        return {};
    }

    void start_measurement(std::optional<Time> date) {
        start_ = date;
        has_unreadable_date_ = !date;
        block_start_.reset();
        now_ = {};
    }

    /// A row with no frame. python-can dates the file by when it wrote it, and the measurement only by its block.
    Result<bool> parse_note(std::string_view first_word, const Fields& rest) {
        if (may_be_cut() && rest.at_end()) return Error{"it is not a whole row"};
        if (is_word(first_word, "start") && now_ == Duration::zero() && block_start_) start_ = block_start_;
        return false;
    }

    Result<bool> parse_event(Fields fields, LogEntry& entry) {
        const std::string_view kind = fields.next();
        if (is_word(kind, "canfd")) return parse_fd_row(fields, entry);
        const std::string_view id = fields.next();
        if (is_word(kind, "canxl") && is_direction(fields.peek())) remarks.add(Remarks::xl_frames);
        if (const auto channel = parse_unsigned(kind, 10)) {
            entry.interface = names_.of(*channel);
            if (is_word(id.substr(0, 10), "errorframe")) {
                set_bus_error(entry.frame);
                return true;
            }
            const std::string_view direction = fields.peek();
            if (is_direction(direction)) return parse_classic_row(id, fields, entry);
            if (is_word(direction, "txrq")) return false;  // a request; the frame has a row of its own
            if (id.empty() || parse_id(id, base_, entry.frame)) return Error{"it has no direction, Rx or Tx"};
        } else if (is_direction(fields.peek()) && digit_value(kind.front()) < 10) {
            return Error{"its channel is no number"};
        }
        return parse_note(kind, fields);
    }

    /// `column` is an id or a message's name, and a name such as EEC1 reads as an id too.
    bool parse_id_or_name(std::string_view column, const Fields& rest, Frame& frame) {
        const bool is_number = parse_id(column, base_, frame);
        if (is_number && digit_value(column.front()) < 10) return true;
        const std::string_view stated = trailing_id(rest);
        if (is_number && may_be_cut() && std::to_string(frame.id).starts_with(stated)) return true;
        if (parse_id(stated, 10, frame)) return true;
        if (is_number && frame.extended && digit_value(column.back()) < 16)
            remarks.add("{} ids have no x and start with a letter; if they are names, export the log with numeric ids");
        return is_number;
    }

    Result<bool> parse_classic_row(std::string_view id, Fields fields, LogEntry& entry) {
        Frame& frame = entry.frame;
        entry.sent = is_word(fields.next(), "tx");
        if (!parse_id_or_name(id, fields, frame)) {
            return Error{"its id is no number of up to 29 bits", "export the log with numeric ids, not symbolic names"};
        }
        const std::string_view type = fields.next();
        const auto code = parse_unsigned(fields.next(), base_, 15);
        if (is_word(type, "r")) {
            if (!code && may_be_cut() && fields.at_end()) return Error{"it has no length code"};
            frame.remote = true;
            frame.length = classic_length(code.value_or(0));  // old versions give none
            return true;
        }
        if (!is_word(type, "d") || !code) return Error{"it has no d and length code after the direction"};
        EXECUTOR_TRY(parse_data(fields, classic_length(*code), base_, frame));
        return true;
    }

    /// Such a row may also hold a classic frame that was seen on an FD channel.
    Result<bool> parse_fd_row(Fields fields, LogEntry& entry) {
        Frame& frame = entry.frame;
        const std::string_view first = fields.next();
        const auto channel = parse_unsigned(first, 10);
        const std::string_view direction = fields.next();
        if (is_word(direction, "txrq")) return false;
        // Such as "Start of measurement" and "1 Statistic: ...".
        if (channel ? direction.find(':') != std::string_view::npos : is_word(first, "start"))
            return parse_note(first, fields);
        if (!channel || !is_direction(direction)) return Error{"it has no channel and direction after CANFD"};
        entry.interface = names_.of(*channel);
        entry.sent = is_word(direction, "tx");
        const std::string_view id = fields.next();
        if (is_word(id, "errorframe")) {
            set_bus_error(frame);
            return true;
        }
        if (!parse_id(id, base_, frame)) return Error{"its id is no number of up to 29 bits"};
        if (!parse_unsigned(fields.peek(), 10)) fields.next();  // the message's name
        const auto bit_rate_switch = parse_unsigned(fields.next(), 10, 1);
        const auto error_state = parse_unsigned(fields.next(), 10, 1);
        const auto code = parse_unsigned(fields.next(), 16, 0x15);  // up to 15 in either base
        const auto length = parse_unsigned(fields.next(), 10, 64);
        if (!bit_rate_switch || !error_state || !code || !length) return Error{"it lacks BRS, ESI, DLC or the length"};
        EXECUTOR_TRY(parse_data(fields, *length, base_, frame));

        fields.next();  // the duration
        fields.next();  // the bit count
        const auto stated = parse_unsigned(fields.next(), 16);
        const std::uint32_t flags = stated && !fields.at_end() ? *stated : vector_fd;
        frame.remote = *length == 0 && (*code != 0 || (flags & vector_remote) != 0);
        if (frame.remote) frame.length = classic_length(*code);
        frame.fd = !frame.remote && ((flags & vector_fd) != 0 || *length > 8 || *bit_rate_switch + *error_state > 0);
        frame.bit_rate_switch = frame.fd && *bit_rate_switch != 0;
        frame.error_state = frame.fd && *error_state != 0;
        return true;
    }

    ChannelNames names_;
    std::optional<Time> start_;
    std::optional<Time> block_start_;
    bool has_unreadable_date_ = false;
    Duration now_{};
    unsigned base_ = 16;
    bool relative_ = false;         // each time counts from the row above
    bool text_may_follow_ = false;  // the header and other events may take more lines; a frame never does
};

}  // namespace

std::unique_ptr<IParser> make_asc_parser() { return std::make_unique<AscParser>(); }

}  // namespace executor::can::logs
