#include "can/codec/dbc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "can/codec/dbc_lexer.hpp"
#include "can/codec/frame_rules.hpp"

namespace executor::can::dbc {
namespace {

using detail::ByteOrder;
using detail::Coding;

constexpr std::uint32_t extended_flag = 0x8000'0000;

Duration from_milliseconds(double count) {
    return count > 0 && count < 1e9 ? Duration{std::llround(count * 1e6)} : Duration{};
}

/// Reads "M", "m3" or "m3M".
bool read_multiplexing(std::string_view mark, Signal& signal) {
    signal.is_multiplexor = mark.ends_with('M') || mark == "m";
    if (signal.is_multiplexor) mark.remove_suffix(1);
    if (mark.empty()) return true;
    const auto value = mark.starts_with('m') ? parse_number<std::uint64_t>(mark.substr(1)) : std::nullopt;
    if (value) signal.selected_by = {{*value, *value}};
    return value.has_value();
}

std::string find_flaw(const Message& message, const Signal& signal) {
    const auto& layout = signal.layout;
    if (layout.bits == 0 || layout.bits > 64) return fmt::format("has {} bits, but 1 to 64 are possible", layout.bits);
    if (layout.start >= 512 || detail::bytes_needed(layout) > message.length) {
        const bool big_endian = layout.order == detail::ByteOrder::big_endian;
        return fmt::format("lies outside the message's {} bytes{}", message.length,
                           big_endian ? " (with @0, the start bit is the most significant one, such as 7)" : "");
    }
    if (layout.coding == Coding::ieee_float && layout.bits != 32 && layout.bits != 64) {
        return "is a float, but has neither 32 nor 64 bits";
    }
    if (!std::isfinite(layout.factor) || !std::isfinite(layout.offset)) return "has a scaling that is not finite";
    if (!signal.selected_by.empty() && !signal.multiplexor) return "is multiplexed, but has no multiplexor";
    std::size_t depth = 0;
    for (auto above = signal.multiplexor; above; above = message.signals[*above].multiplexor) {
        if (++depth > message.signals.size()) return "has multiplexors that select each other";
    }
    return {};
}

/// A J1939 message is known by its PGN, whatever its priority and addresses. Where messages share a PGN, the
/// addresses tell them apart, and failing that the whole id.
void assign_id_masks(std::vector<Message>& messages) {
    constexpr std::uint32_t without_priority = 0x03FF'FFFF;
    constexpr std::uint32_t null_address = 0xFE;  // what files write for "any"
    const auto pgn_mask = [](std::uint32_t id) { return (id >> 16U & 0xFFU) < 240 ? 0x03FF'0000U : 0x03FF'FF00U; };
    const auto address_mask = [&](std::uint32_t id) {
        const bool any_destination = (id >> 8U & 0xFFU) == null_address;
        return pgn_mask(id) | (any_destination ? 0 : 0xFF00U) | ((id & 0xFFU) == null_address ? 0 : 0xFFU);
    };
    std::set<std::uint32_t> ids;
    for (const Message& message : messages) {
        if (message.extended) ids.insert(message.id);
    }
    std::map<std::uint32_t, int> with_pgn;
    std::map<std::uint32_t, int> with_addresses;
    for (const std::uint32_t id : ids) {
        ++with_pgn[id & pgn_mask(id)];
        ++with_addresses[id & without_priority];
    }
    for (Message& message : messages) {
        const std::uint32_t id = message.id;
        if (!message.j1939 || with_addresses[id & without_priority] > 1) {
            message.id_mask = max_extended_id;
        } else {
            message.id_mask = with_pgn[id & pgn_mask(id)] > 1 ? address_mask(id) : pgn_mask(id);
        }
    }
}

class Parser {
public:
    Database parse(std::string_view text) {
        auto statements = split_statements(without_bom(text));
        // Definitions first: files put what refers to them anywhere.
        for (Statement& statement : statements) {
            if (statement.accept("BO_")) {
                read_message(statement);
            } else if (statement.accept("SG_")) {
                read_signal(statement);
            }
        }
        for (Statement statement : statements) read_default(statement);
        for (Statement& statement : statements) read_annotation(statement);
        for (const auto& [name, long_name] : long_names_) *name = long_name;
        for (Message& message : database_.messages) finish(message);
        // Not a message, but where editors keep the signals that have none.
        std::erase_if(database_.messages, [](const Message& m) { return m.name == "VECTOR__INDEPENDENT_SIG_MSG"; });
        assign_id_masks(database_.messages);
        return std::move(database_);
    }

private:
    void read_message(Statement& in) {
        const auto id = in.number<std::uint32_t>();
        Message message{.name = std::string{in.word()}, .id = id & max_extended_id, .line = in.line()};
        in.expect(":");
        message.length = in.number<unsigned>();
        message.extended = (id & extended_flag) != 0 || message.id > max_standard_id;
        message.fd = message.length > 8;
        message.bit_rate_switch = true;
        if (!in.ok()) {
            const Flaw flaw{in.line(), "a message must read 'BO_ id name: length sender'"};
            message.flaws.push_back(flaw);
            database_.flaws.push_back(flaw);
        } else if (!is_wire_length(message.length)) {
            message.flaws.push_back({in.line(), fmt::format("no CAN frame has {} bytes", message.length)});
        }
        by_id_.emplace(id, database_.messages.size());
        database_.messages.push_back(std::move(message));
    }

    void read_signal(Statement& in) {
        Signal signal{.name = std::string{in.word()}, .line = in.line()};
        const bool mark_read = in.peek(":") || read_multiplexing(in.word(), signal);
        in.expect(":");
        signal.layout.start = in.number<unsigned>();
        in.expect("|");
        signal.layout.bits = in.number<unsigned>();
        in.expect("@");
        const std::string_view form = in.word();
        signal.layout.order = form.starts_with('0') ? ByteOrder::big_endian : ByteOrder::little_endian;
        signal.layout.coding = form.ends_with('-') ? Coding::signed_integer : Coding::unsigned_integer;
        in.expect("(");
        signal.layout.factor = in.number<double>();
        in.expect(",");
        signal.layout.offset = in.number<double>();
        in.expect(")");
        // The declared range is so often wrong that nothing depends on it.
        while (in.ok() && !in.at_end() && !in.at_string()) in.word();
        if (in.at_string()) signal.unit = in.string();

        if (database_.messages.empty()) {
            database_.flaws.push_back({in.line(), "this signal comes before any message"});
        } else if (in.ok() && mark_read && (form == "0+" || form == "0-" || form == "1+" || form == "1-")) {
            database_.messages.back().signals.push_back(std::move(signal));
        } else {
            database_.messages.back().flaws.push_back(
                {in.line(),
                 "a signal must read 'SG_ name : start|bits@1+ (factor,offset) [min|max] \"unit\" receivers'"});
        }
    }

    void read_default(Statement& in) {
        if (in.accept("BA_DEF_")) {
            if (!in.accept("BO_") || in.string() != "VFrameFormat" || !in.accept("ENUM")) return;
            while (in.at_string()) {
                frame_formats_.push_back(in.string());
                in.accept(",");
            }
        } else if (in.accept("BA_DEF_DEF_")) {
            const std::string_view name = in.string();
            const std::string_view value = in.at_string() ? in.string() : in.word();
            for (Message& message : database_.messages) set_attribute(message, name, value);
        }
    }

    void read_annotation(Statement& in) {
        if (in.accept("BA_")) {
            read_attribute(in);
        } else if (in.accept("VAL_")) {
            read_choices(in);
        } else if (in.accept("SIG_VALTYPE_")) {
            read_value_type(in);
        } else if (in.accept("SG_MUL_VAL_")) {
            read_multiplexor(in);
        }
    }

    void read_attribute(Statement& in) {
        const std::string_view name = in.string();
        const bool of_signal = in.accept("SG_");
        if (!of_signal && !in.accept("BO_")) return;
        Message* message = read_id(in);
        Signal* signal = of_signal ? read_signal_name(in, message) : nullptr;
        const std::string_view value = in.at_string() ? in.string() : in.word();
        if (message == nullptr || value.empty()) return;
        if (!of_signal) set_attribute(*message, name, value);
        if (signal == nullptr) return;
        if (name == "SystemSignalLongSymbol") long_names_.emplace_back(&signal->name, value);
        if (const auto raw = parse_number<double>(value); raw && std::isfinite(*raw) && name == "GenSigStartValue") {
            signal->start_raw = *raw;
        }
    }

    void set_attribute(Message& message, std::string_view name, std::string_view value) {
        if (name == "GenMsgCycleTime") {
            message.cycle_time = from_milliseconds(parse_number<double>(value).value_or(0));
        } else if (name == "SystemMessageLongSymbol" && !value.empty()) {
            long_names_.emplace_back(&message.name, value);
        } else if (name == "CANFD_BRS") {
            message.bit_rate_switch = value != "0";
        } else if (name == "VFrameFormat") {
            const auto index = parse_number<std::size_t>(value);
            if (index && *index < frame_formats_.size()) value = frame_formats_[*index];
            message.fd = message.length > 8 || value.ends_with("_FD");
            message.j1939 = message.extended && value == "J1939PG";
        }
    }

    void read_choices(Statement& in) {
        Signal* signal = read_signal_name(in, read_id(in));
        while (signal != nullptr && !in.at_end()) {
            const auto raw = in.number<std::int64_t>();
            const std::string_view label = in.string();
            if (!in.ok()) return;
            signal->choices.push_back({raw, std::string{label}});
        }
    }

    void read_value_type(Statement& in) {
        Signal* signal = read_signal_name(in, read_id(in));
        in.accept(":");
        if (in.number<unsigned>() != 0 && signal != nullptr) signal->layout.coding = Coding::ieee_float;
    }

    void read_multiplexor(Statement& in) {
        Message* message = read_id(in);
        Signal* signal = read_signal_name(in, message);
        const Signal* multiplexor = read_signal_name(in, message);
        if (signal == nullptr) return;
        std::vector<Range> ranges;
        bool readable = multiplexor != nullptr;
        while (readable && !in.at_end()) {
            std::string text;
            while (in.ok() && !in.at_end() && !in.accept(",")) text += in.word();
            const std::size_t dash = text.find('-');
            const auto first = parse_number<std::uint64_t>(text.substr(0, dash));
            const auto last = parse_number<std::uint64_t>(text.substr(dash + 1));
            readable = in.ok() && first && last;
            if (readable) ranges.push_back({*first, *last});
        }
        if (!readable || ranges.empty()) {
            message->flaws.push_back(
                {in.line(), "multiplexing must read 'SG_MUL_VAL_ id signal multiplexor 0-1, 4-4;'"});
            return;
        }
        signal->multiplexor = static_cast<std::size_t>(multiplexor - message->signals.data());
        signal->selected_by = std::move(ranges);
    }

    Message* read_id(Statement& in) {
        const auto found = by_id_.find(in.number<std::uint32_t>());
        return in.ok() && found != by_id_.end() ? &database_.messages[found->second] : nullptr;
    }

    static Signal* read_signal_name(Statement& in, Message* message) {
        const std::string_view name = in.word();
        if (message == nullptr) return nullptr;
        const auto found = std::ranges::find(message->signals, name, &Signal::name);
        return found == message->signals.end() ? nullptr : &*found;
    }

    static void finish(Message& message) {
        message.bit_rate_switch = message.bit_rate_switch && message.fd;
        auto& signals = message.signals;
        const auto root =
            std::ranges::find_if(signals, [](const Signal& s) { return s.is_multiplexor && s.selected_by.empty(); });
        for (Signal& signal : signals) {
            if (!signal.selected_by.empty() && !signal.multiplexor && root != signals.end()) {
                signal.multiplexor = static_cast<std::size_t>(root - signals.begin());
            }
        }
        std::set<std::string_view> names;
        for (Signal& signal : signals) {
            const std::string flaw = names.insert(signal.name).second ? find_flaw(message, signal) : "is defined twice";
            signal.flawed = !flaw.empty();
            if (signal.flawed) {
                message.flaws.push_back({signal.line, fmt::format("signal '{}' {}", excerpt(signal.name), flaw)});
            }
        }
    }

    Database database_;
    std::map<std::uint32_t, std::size_t> by_id_;
    std::vector<std::string_view> frame_formats_;
    // Applied last, since every other statement uses the short name.
    std::vector<std::pair<std::string*, std::string_view>> long_names_;
};

}  // namespace

const Signal* Message::find(std::string_view signal) const noexcept {
    const auto found = std::ranges::find(signals, signal, &Signal::name);
    return found == signals.end() ? nullptr : &*found;
}

bool Message::carries(const Signal& signal, const std::uint8_t* data) const noexcept {
    for (const Signal* below = &signal; below->multiplexor; below = &signals[*below->multiplexor]) {
        const auto& layout = signals[*below->multiplexor].layout;
        const auto selects = [&](const Range& range) { return detail::selects(data, layout, range.first, range.last); };
        if (std::ranges::none_of(below->selected_by, selects)) return false;
    }
    return true;
}

const Message* Database::find(std::string_view message) const noexcept {
    const auto found = std::ranges::find(messages, message, &Message::name);
    return found == messages.end() ? nullptr : &*found;
}

Database parse(std::string_view text) { return Parser{}.parse(text); }

Database merge(std::vector<Database> databases) {
    Database all;
    for (std::size_t file = 0; file < databases.size(); ++file) {
        for (Message& message : databases[file].messages) {
            message.file = file;
            all.messages.push_back(std::move(message));
        }
    }
    assign_id_masks(all.messages);
    return all;
}

}  // namespace executor::can::dbc
