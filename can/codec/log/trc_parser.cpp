// PEAK's TRC: comments start with a semicolon, and the version or $COLUMNS gives the order of a row's fields.
//   N number, O milliseconds, T type, B bus, I id, d direction, R reserved, l length, L length code, D data
// V, S, A, r and s are the fields of CAN XL.

#include <cmath>

#include "can/codec/log/frames.hpp"
#include "can/codec/log/text_parser.hpp"
#include "src/support/text.hpp"

namespace executor::can::logs {
namespace {

struct Version {
    std::string_view name;
    std::string_view columns;
};

constexpr std::array versions{Version{"1.0", "NOIlD"},         Version{"1.1", "NOTIlD"},  Version{"1.2", "NOBTIlD"},
                              Version{"1.3", "NOBTIRlD"},      Version{"2.0", "NOTIdlD"}, Version{"2.1", "NOTBIdRLD"},
                              Version{"3.0", "NOTBIdRVSArsLD"}};

constexpr std::string_view error_rows = "{} rows that report an error frame are left out";

/// Returns whether rows of this type are frames. Version 1 has the direction in this column.
Result<bool> parse_type(std::string_view type, LogEntry& entry, Remarks& remarks) {
    const auto is = [&](std::initializer_list<std::string_view> names) { return std::ranges::count(names, type) > 0; };
    entry.sent = entry.sent || type == "Tx";
    if (is({"DT", "Rx", "Tx"})) return true;
    entry.frame.remote = type == "RR";
    entry.frame.fd = is({"FD", "FB", "FE", "BI"});
    entry.frame.bit_rate_switch = is({"FB", "BI"});
    entry.frame.error_state = is({"FE", "BI"});
    if (entry.frame.remote || entry.frame.fd) return true;
    if (type == "XL") remarks.add(Remarks::xl_frames);
    if (is({"Error", "ER"})) remarks.add(error_rows);
    if (is({"Warng", "Error", "ST", "EC", "ER", "EV", "XL", "PE", "OF", "EN"})) return false;
    return Error{"its type is none that PEAK's versions 1.0 to 3.0 have"};
}

class TrcParser final : public TextParser {
public:
    TrcParser() : TextParser{"a .trc log is a PEAK trace, with rows such as 1) 10.0 Rx 0155 2 AB CD"} {}

private:
    struct Row {
        std::uint32_t length = 0;
        bool length_is_code = false;
    };

    Result<bool> parse(std::string_view line, LogEntry& entry) override {
        if (line.starts_with(';')) {
            if (const std::size_t equals = line.find('='); line.starts_with(";$") && equals != std::string_view::npos) {
                EXECUTOR_TRY(
                    parse_setting(trim(line.substr(2, equals - 2)), std::string{trim(line.substr(equals + 1))}));
            }
            return false;
        }
        Fields fields{line};
        Row row;
        entry.interface = "can0";
        for (const char column : std::string_view{columns_}.substr(0, columns_.size() - 1)) {
            auto is_frame = parse_column(column, fields.next(), row, entry);
            if (!is_frame || !*is_frame) return is_frame;
        }
        return parse_payload(fields, row, entry.frame);
    }

    Result<void> parse_setting(std::string_view name, std::string value) {
        if (name == "FILEVERSION") {
            const auto* version = std::ranges::find(versions, value, &Version::name);
            if (version == versions.end()) {
                return Error{"only the versions 1.0 to 3.0 are supported", "save it as 2.1 with PEAK-Converter"};
            }
            columns_ = version->columns;
        } else if (name == "COLUMNS") {
            std::erase_if(value, [](char c) { return c == ',' || c == ' '; });
            const auto has = [&](const char* any) { return value.find_first_of(any) != std::string::npos; };
            if (!has("O") || !has("I") || !has("lL") || !value.ends_with('D') || value.size() > 26)
                return Error{"the columns must include O, I and l or L, and end in D"};
            columns_ = std::move(value);
        } else if (name == "STARTTIME") {
            constexpr double days_before_1970 = 25569;  // counted from 30 December 1899
            std::ranges::replace(value, ',', '.');
            const auto days = parse_number<double>(value);
            const std::chrono::duration<double> start{(days.value_or(HUGE_VAL) - days_before_1970) * 86400};
            if (!(std::abs(start / time_range) < 1)) return Error{"the start is not a number of days since 1899"};
            // A converter that knew no date gives day 0.
            start_ = std::max(Time{std::chrono::round<std::chrono::microseconds>(start)}, Time{});
        }
        return {};
    }

    /// Returns whether the row may still be a frame.
    Result<bool> parse_column(char column, std::string_view field, Row& row, LogEntry& entry) {
        if (field.empty()) return Error{"it has too few columns"};
        if (column == 'T') return parse_type(field, entry, remarks);
        if (column == 'd') {
            entry.sent = field == "Tx";
        } else if (column == 'O') {
            const auto offset = parse_time<std::chrono::milliseconds>(field);
            if (!offset) return Error{"it has no time offset such as 10.5"};
            entry.frame.time = start_ + *offset;
        } else if (column == 'B') {
            const auto bus = parse_unsigned(field, 10);
            if (!bus) return Error{"its bus is no number"};
            entry.interface = names_.of(*bus);
        } else if (column == 'I') {
            if (field == "FFFFFFFF") return false;  // a change of the bus's state, in version 1.0
            const auto id = parse_unsigned(field, 16, max_extended_id);
            if (!id) return Error{"its id is no hex number of up to 29 bits"};
            set_id(entry.frame, *id, field.size() > 4);
        } else if (column == 'l' || column == 'L') {
            const auto length = parse_unsigned(field, 10);
            if (!length) return Error{"its length is no number"};
            row = {*length, column == 'L'};
        }
        return true;
    }

    Result<bool> parse_payload(Fields fields, const Row& row, Frame& frame) {
        if (fields.peek() == "ERROR") {
            remarks.add(error_rows);
            return false;
        }
        if (frame.remote || (!frame.fd && fields.peek() == "RTR")) {
            frame.remote = true;
            frame.length = classic_length(row.length);
            return true;
        }
        if (!frame.fd) {
            EXECUTOR_TRY(parse_data(fields, classic_length(row.length), 16, frame));
            return row.length <= 8 || fields.at_end();  // a longer one is a J1939 message, put together from frames
        }
        if (row.length > (row.length_is_code ? 15 : 64)) return Error{"its length is more than a frame can have"};
        EXECUTOR_TRY(parse_data(fields, row.length_is_code ? fd_lengths[row.length] : row.length, 16, frame));
        return true;
    }

    ChannelNames names_;
    std::string columns_{versions[0].columns};
    Time start_{};
};

}  // namespace

std::unique_ptr<IParser> make_trc_parser() { return std::make_unique<TrcParser>(); }

}  // namespace executor::can::logs
