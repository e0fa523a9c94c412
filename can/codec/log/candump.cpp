#include "can/codec/log/candump.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "can/codec/log/candump_screen.hpp"
#include "can/codec/log/dates.hpp"
#include "can/codec/log/frames.hpp"
#include "can/codec/log/text_parser.hpp"

namespace executor::can {
namespace logs {
namespace {

bool parse_stamp(std::string_view field, Frame& frame) {
    if (!field.starts_with('(') || !field.ends_with(')')) return false;
    if ((field.size() < 8 || field[field.size() - 8] != '.') && field.find('.') == std::string_view::npos) return false;
    const auto time = parse_time<std::chrono::seconds>(field.substr(1, field.size() - 2));
    frame.time = Time{time.value_or(Duration::min())};
    return frame.time >= Time{};
}

bool parse_id(std::string_view text, Frame& frame) {
    const auto id = parse_unsigned(text, 16);
    if (!id || (text.size() != 3 && text.size() != 8)) return false;
    frame.error = (*id & candump_error_flag) != 0;
    frame.extended = text.size() == 8 && !frame.error;
    frame.id = *id & ~candump_error_flag;
    return frame.id <= (text.size() == 8 ? max_extended_id : max_standard_id);
}

bool parse_payload(std::string_view text, Frame& frame) {
    if (text.starts_with('#')) {
        const auto flags = parse_unsigned(text.substr(1, 1), 16);
        if (!flags) return false;
        frame.fd = true;
        frame.bit_rate_switch = (*flags & 1U) != 0;
        frame.error_state = (*flags & 2U) != 0;
        text.remove_prefix(2);
    } else if (text.size() > 2 && text[text.size() - 2] == '_') {
        text.remove_suffix(2);  // a length code above 8, which still means 8 bytes
    }
    if (!frame.fd && (text.starts_with('R') || text.starts_with('r'))) {
        const auto length = text.size() == 1 ? 0 : parse_unsigned(text.substr(1), 16, 8);
        frame.remote = true;
        frame.length = static_cast<std::uint8_t>(length.value_or(0));
        return length.has_value();
    }
    const std::size_t length = text.size() / 2;
    if (text.size() % 2 != 0 || !is_wire_length(length) || (length > 8 && !frame.fd)) return false;
    frame.length = static_cast<std::uint8_t>(length);
    unsigned seen = 0;
    for (std::size_t i = 0; i < length; ++i) {
        const unsigned high = digit_value(text[2 * i]);
        const unsigned low = digit_value(text[2 * i + 1]);
        seen |= high | low;
        frame.data[i] = static_cast<std::uint8_t>(high << 4U | low);
    }
    return seen < 16;
}

Result<void> parse_line(std::string_view line, LogEntry& entry) {
    Fields fields{line};
    if (!parse_stamp(fields.next(), entry.frame)) {
        const auto date = line.starts_with('(') ? parse_iso_date(take_until(line, ')').substr(1)) : std::nullopt;
        if (!date) return Error{"it does not start with a time such as (12.000100)"};
        entry.frame.time = *date;
        fields = Fields{line};
    }
    entry.interface = fields.next();
    const std::string_view frame = fields.next();
    const std::size_t hash = frame.size() > 3 && frame[3] == '#' ? 3 : frame.find('#');
    if (hash == std::string_view::npos) return Error{"it has no frame such as 1A5#0102"};
    if (!parse_id(frame.substr(0, hash), entry.frame)) return Error{"its id is not an id of 3 or 8 hex digits"};
    if (!parse_payload(frame.substr(hash + 1), entry.frame))
        return Error{"its data is not a frame's worth of hex bytes"};
    const std::string_view direction = fields.next();
    entry.sent = direction == "T";
    if (!direction.empty() && ((direction != "R" && !entry.sent) || !fields.at_end()))
        return Error{"it goes on after the frame"};
    return {};
}

/// "(1.0) can0 00218#80:01:0000A001#5051": its flags, its type and its acceptance field come before the data.
bool is_xl_line(std::string_view line) {
    static_cast<void>(take_until(line, '#'));
    return line.size() > 14 && line[2] == ':' && line[5] == ':' && line[14] == '#';
}

class CandumpParser final : public TextParser {
public:
    CandumpParser()
        : TextParser{
              "a log is the text of `candump -L`, with lines such as (12.000100) can0 1A5#0102, unless its name ends "
              "in .mcap, .asc, .blf or .trc"} {}

private:
    struct Shortest {
        std::uint64_t key = 0;
        std::uint8_t length = 0;
    };

    Result<bool> parse(std::string_view line, LogEntry& entry) override {
        if (line.starts_with('#')) {
            if (gives_messages && line.starts_with("# (")) events.emplace_back(line);
            return false;
        }
        if (is_screen_ && CandumpScreen::is_screen_line(line)) return parse_screen_line(line, entry);
        if (const auto parsed = parse_line(line, entry); !parsed) return parse_other(line, entry, parsed.error());
        // A line has no length of its own, so only the earlier frames of its id show that it was cut between bytes.
        if (!entry.frame.remote && is_shortest_yet(entry) && may_be_cut()) {
            return Error{"it has no line end, and fewer bytes than its id had so far",
                         "the log was probably cut short; if it is whole, end the line"};
        }
        return true;
    }

    void preview(std::string_view opening) override { screen_.preview(opening); }

    Result<bool> parse_screen_line(std::string_view line, LogEntry& entry) {
        is_screen_ = true;
        entry = {};
        auto is_frame = screen_.parse(line, entry, remarks);
        follows_error_frame_ = entry.frame.error;
        return is_frame;
    }

    Result<bool> parse_other(std::string_view line, LogEntry& entry, const Error& otherwise) {
        if (CandumpScreen::is_screen_line(line)) return parse_screen_line(line, entry);
        Fields fields{line};
        const std::string_view first = fields.next();
        const auto dropped =
            first == "DROPCOUNT:" && fields.next() == "dropped" ? parse_unsigned(fields.next(), 10) : std::nullopt;
        if (dropped) {
            remarks.add("its recorder dropped {} frames", *dropped);
        } else if (is_xl_line(line)) {
            remarks.add(Remarks::xl_frames);
        } else if (!follows_error_frame_ || first.front() < 'a' || first.find('-') == std::string_view::npos) {
            return otherwise;  // nor what -e prints below an error frame, such as "bus-off"
        }
        return false;
    }

    bool is_shortest_yet(const LogEntry& entry) noexcept {
        std::uint64_t key = arbitration_key(entry.frame.id, entry.frame.extended);
        for (const char c : entry.interface) key = (key ^ static_cast<unsigned char>(c)) * 0x9E37'79B9'7F4A'7C15;
        Shortest& shortest = shortest_[key >> 52U];
        const bool is_known = shortest.key == key;
        if (is_known && shortest.length <= entry.frame.length) return false;
        shortest = {key, entry.frame.length};
        return is_known;
    }

    CandumpScreen screen_;
    bool is_screen_ = false;
    bool follows_error_frame_ = false;
    std::array<Shortest, 4096> shortest_{};  // a cache: an id may push another one out
};

class CandumpEncoder final : public IEncoder {
    void append(std::string& bytes, const LogEntry& entry, Measurement& /*measurement*/) override {
        append_candump_line(bytes, entry);
    }
};

}  // namespace

std::unique_ptr<IParser> make_candump_parser() { return std::make_unique<CandumpParser>(); }
std::unique_ptr<IEncoder> make_candump_encoder() { return std::make_unique<CandumpEncoder>(); }

}  // namespace logs

Result<LogEntry> parse_candump_line(std::string_view line) {
    LogEntry entry;
    EXECUTOR_TRY(logs::parse_line(line, entry));
    return entry;
}

void append_candump_line(std::string& text, const LogEntry& entry) {
    const Frame& frame = entry.frame;
    const auto micros = std::chrono::floor<std::chrono::microseconds>(frame.time.time_since_epoch()).count();
    text += fmt::format("({:010}.{:06}) {} {:0{}X}#", micros / 1'000'000, micros % 1'000'000, entry.interface,
                        frame.id | (frame.error ? logs::candump_error_flag : 0), frame.extended || frame.error ? 8 : 3);
    if (frame.fd) text += {'#', logs::hex_digits[(frame.bit_rate_switch ? 1U : 0U) | (frame.error_state ? 2U : 0U)]};
    if (frame.remote) {
        text += 'R';
        if (frame.length != 0) text += logs::hex_digits[frame.length & 15U];
    } else {
        for (std::size_t i = 0; i < frame.length; ++i) logs::append_hex(text, frame.data[i]);
    }
    text += '\n';
}

}  // namespace executor::can
