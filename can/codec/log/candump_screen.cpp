#include "can/codec/log/candump_screen.hpp"

#include "can/codec/log/dates.hpp"
#include "can/codec/log/fields.hpp"
#include "can/codec/log/frames.hpp"

namespace executor::can::logs {
namespace {

/// Old versions print no leading zeros.
bool parse_screen_id(std::string_view field, Frame& frame) {
    const auto id = parse_unsigned(field, 16, candump_error_flag | max_extended_id);
    if (!id) return false;
    frame.error = (*id & candump_error_flag) != 0;
    set_id(frame, *id & max_extended_id, field.size() > 3);
    frame.extended = frame.extended && !frame.error;
    return true;
}

/// "[8]" is classic CAN and "[08]" is FD. With -8, "{F}" is a classic length code.
bool parse_screen_length(std::string_view field, Frame& frame) {
    const bool is_code = field.starts_with('{');
    if (field.size() < 3 || !(is_code ? field.ends_with('}') : field.starts_with('[') && field.ends_with(']')))
        return false;
    frame.fd = !is_code && field.size() == 4;
    const auto length = parse_unsigned(field.substr(1, field.size() - 2), is_code ? 16 : 10, is_code ? 15 : 64);
    if (!length) return false;
    frame.length = is_code ? classic_length(*length) : static_cast<std::uint8_t>(*length);
    return frame.fd ? is_wire_length(frame.length) : frame.length <= 8;
}

/// In hex, or with -i in binary. -S prints them backwards, joined by backticks.
bool parse_screen_data(Fields& fields, Frame& frame) {
    std::string_view joined = fields.peek();
    const bool is_swapped = frame.length > 1 && joined.find('`') != std::string_view::npos;
    if (is_swapped) fields.next();
    for (std::size_t i = 0; i < frame.length; ++i) {
        const std::string_view field = is_swapped ? take_until(joined, '`') : fields.next();
        const auto byte = parse_unsigned(field, field.size() == 8 ? 2 : 16);
        if (!byte || (field.size() != 2 && field.size() != 8)) return false;
        frame.data[is_swapped ? frame.length - 1 - i : i] = static_cast<std::uint8_t>(*byte);
    }
    return !is_swapped || joined.empty();
}

Result<void> parse_screen_payload(Fields fields, Frame& frame) {
    if (!frame.fd && fields.peek() == "remote") {
        frame.remote = true;
        return {};
    }
    if (!parse_screen_data(fields, frame)) return Error{"its data is not as many bytes as its length says"};
    const std::string_view rest = fields.next();
    if (rest.empty() || rest == "ERRORFRAME" || rest.starts_with('\'') || rest.starts_with('`')) return {};
    return Error{"it goes on after the frame"};
}

}  // namespace

bool CandumpScreen::is_screen_line(std::string_view line) noexcept {
    return line.find(" [") != std::string_view::npos || line.find(" {") != std::string_view::npos ||
           line.find("\t[") != std::string_view::npos;
}

void CandumpScreen::preview(std::string_view opening) noexcept {
    int stamps = 0;
    int falls = 0;
    for (Duration last{}; !opening.empty() && stamps < 1000;) {
        std::string_view line = take_until(opening, '\n');
        static_cast<void>(take_until(line, '('));
        const std::string_view stamp = take_until(line, ')');
        const auto time = parse_time<std::chrono::seconds>(stamp);
        if (!time || line.empty()) continue;
        if (stamp.find('.') != 3) return;  // both have three digits of seconds
        ++stamps;
        if (*time < std::exchange(last, *time)) ++falls;
    }
    // With -tz, only frames of different interfaces now and then overtake each other.
    has_distances_ = falls > 0 && falls * 5 >= stamps;
}

Result<void> CandumpScreen::take_time(std::string_view& line, Frame& frame, Remarks& remarks) {
    if (line.starts_with('(')) {
        line.remove_prefix(1);
        const std::string_view stamp = take_until(line, ')');
        const auto seconds = parse_time<std::chrono::seconds>(stamp);
        const auto time = seconds ? std::optional{Time{*seconds}} : parse_iso_date(stamp);
        if (!time || *time < Time{}) return Error{"its time is neither seconds nor a date"};
        if (has_distances_) remarks.add("its times are read as those of `candump -td`, each from the line above");
        now_ = has_distances_ ? std::min(now_ + time->time_since_epoch(), Time{time_range}) : *time;
    } else {
        remarks.add("{} frames have no time; `candump -L` records it");
    }
    frame.time = now_;
    return {};
}

Result<bool> CandumpScreen::parse(std::string_view line, LogEntry& entry, Remarks& remarks) {
    if (line.find('\033') != std::string_view::npos) {
        for (plain_.clear(); !line.empty(); static_cast<void>(take_until(line, 'm')))
            plain_ += take_until(line, '\033');
        line = trim(plain_);
    }
    Frame& frame = entry.frame;
    EXECUTOR_TRY(take_time(line, frame, remarks));
    Fields fields{line};
    entry.interface = fields.next();
    std::string_view id = fields.next();
    bool bit_rate_switch = false;
    bool error_state = false;
    if (id == "RX" || id == "TX") {
        entry.sent = id == "TX";
        bit_rate_switch = fields.next() == "B";
        error_state = fields.next() == "E";
        id = fields.next();
    }
    const std::string_view length = fields.next();
    if (length.size() == 6 && fields.peek().starts_with('(')) {
        remarks.add(Remarks::xl_frames);
        return false;
    }
    if (!parse_screen_id(id, frame)) return Error{"its id is no hex number of up to 29 bits"};
    if (!parse_screen_length(length, frame)) return Error{"it has no length of a frame, such as [8], after its id"};
    frame.bit_rate_switch = frame.fd && bit_rate_switch;
    frame.error_state = frame.fd && error_state;
    EXECUTOR_TRY(parse_screen_payload(fields, frame));
    return true;
}

}  // namespace executor::can::logs
