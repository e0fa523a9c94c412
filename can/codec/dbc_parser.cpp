#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "can/codec/dbc.hpp"
#include "can/codec/dbc_checks.hpp"
#include "can/codec/dbc_lexer.hpp"
#include "src/support/text_file.hpp"

namespace executor::can::dbc {
namespace {

using detail::ByteOrder;
using detail::Coding;
using detail::SignalLayout;

constexpr std::uint32_t extended_flag = 0x8000'0000;
constexpr std::uint32_t unreadable_id = 0xFFFF'FFFF;
constexpr std::size_t most_shared_labels = 1'000'000;  // copies of a table, which a small file could multiply
constexpr std::string_view message_form = "a message must read 'BO_ id name: length sender'";
constexpr std::string_view signal_form =
    "a signal must read 'SG_ name : start|bits@1+ (factor,offset) [min|max] \"unit\" receivers'";

/// The id as the file writes it, flag included. Some tools print it as a signed number.
std::optional<std::uint32_t> read_id(Statement& in) {
    const auto bits = parse_bits(in.word());
    if (!bits || (*bits > UINT32_MAX && static_cast<std::int32_t>(*bits) != static_cast<std::int64_t>(*bits)))
        return {};
    const auto id = static_cast<std::uint32_t>(*bits);
    return (id & max_extended_id) > max_standard_id ? id | extended_flag : id;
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

/// Reads "0-1, 4-4". Empty if that is not what stands there.
std::vector<Range> read_ranges(Statement& in) {
    std::vector<Range> ranges;
    while (!in.at_end()) {
        std::string text;
        while (in.ok() && !in.at_end() && !in.accept(",")) text += in.word();
        const std::size_t dash = text.find('-');
        const auto first = parse_number<std::uint64_t>(text.substr(0, dash));
        const auto last = parse_number<std::uint64_t>(text.substr(dash + 1));
        if (!in.ok() || !first || !last || *last < *first) return {};
        ranges.push_back({*first, *last});
    }
    return ranges;
}

std::string unescape(std::string_view text) {
    std::string plain;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (!text.substr(i).starts_with("\\\"")) plain += text[i];
    }
    return plain;
}

/// The bits of a raw value, or nothing if the signal cannot have it. Tools write a negative one as it is, as the
/// signal's bits, or as the bits of a 32-bit integer.
std::optional<std::uint64_t> raw_bits(const SignalLayout& layout, std::string_view text) {
    const auto number = parse_number<double>(text);
    auto bits = parse_bits(text);
    if (layout.coding == Coding::ieee_float) {
        if (!number) return bits;
        return std::isfinite(*number) ? std::optional{detail::nearest_raw(layout, *number)} : std::nullopt;
    }
    if (!bits && number && std::abs(*number) < 0x1p63) bits = static_cast<std::uint64_t>(std::llround(*number));
    if (!bits) return std::nullopt;
    const std::uint64_t own = *bits & detail::low_bits(layout.bits);
    if (own == *bits) return own;
    const auto negative = static_cast<std::uint64_t>(detail::sign_extend(own, layout.bits));
    const bool is_signed = layout.coding == Coding::signed_integer;
    const bool fits = (is_signed || layout.bits == 32) && (*bits == negative || *bits == (negative & UINT32_MAX));
    return fits ? std::optional{own} : std::nullopt;
}

/// Which of the signals of one name an SG_MUL_VAL_ means: the first that has none yet, and whose own mark is in
/// `ranges`.
Signal* selected_namesake(const std::vector<Signal*>& signals, const std::vector<Range>& ranges) {
    const auto rank = [&](const Signal* signal) {
        const bool is_marked = !signal->selected_by.empty() && std::ranges::any_of(ranges, [&](const Range& range) {
            return range.first <= signal->selected_by[0].first && signal->selected_by[0].first <= range.last;
        });
        return (is_marked ? 0 : 2) + (signal->multiplexor ? 1 : 0);
    };
    return *std::ranges::min_element(signals, {}, rank);
}

/// Returns whether the signal can have that value.
bool add_choice(Signal& signal, std::string_view value, std::string_view text) {
    const auto raw = raw_bits(signal.layout, value);
    if (!raw) return false;
    const bool is_signed = signal.layout.coding == Coding::signed_integer;
    signal.choices.push_back(
        {is_signed ? detail::sign_extend(*raw, signal.layout.bits) : static_cast<std::int64_t>(*raw), unescape(text)});
    return true;
}

class Parser {
public:
    Database parse(std::string_view text) {
        const auto statements = split_statements(text);
        // In passes, since files put what refers to something before it as well as after.
        const auto pass = [&](void (Parser::*read)(Statement&)) {
            for (Statement statement : statements) (this->*read)(statement);
        };
        pass(&Parser::read_definition);
        pass(&Parser::read_layout);
        pass(&Parser::read_annotation);

        std::vector<Database> whole(1);
        for (Message& message : messages_) {
            // Not a message, but where editors keep the signals that have none.
            if (message.name == "VECTOR__INDEPENDENT_SIG_MSG") continue;
            apply_attributes(message);
            whole[0].messages.push_back(std::move(message));
        }
        return {merge(std::move(whole)).messages, std::move(flaws_)};
    }

private:
    struct Attribute {
        std::string_view value{};
        int line = 0;
    };
    using Attributes = std::map<std::string_view, Attribute>;
    using Labels = std::vector<std::pair<std::string_view, std::string_view>>;  // value and text

    /// What a statement names, if anything. Multiplexed signals may share a name.
    struct Subject {
        Message* message = nullptr;
        std::vector<Signal*> signals{};
    };
    /// The signals of one name, by their positions.
    struct Namesakes {
        std::size_t message = 0;
        std::vector<std::size_t> signals{};
    };

    void read_definition(Statement& in) {
        if (in.accept("BO_")) {
            read_message(in);
        } else if (in.accept("SG_")) {
            read_signal(in);
        } else if (in.accept("VAL_TABLE_")) {
            Labels& table = tables_[in.word()];
            table = read_labels(in);
        } else if (in.accept("BA_DEF_")) {
            if (!in.accept("BO_") || in.string() != "VFrameFormat" || !in.accept("ENUM")) return;
            for (frame_formats_.clear(); in.at_string(); in.accept(",")) {
                frame_formats_.emplace(frame_formats_.size(), in.string());
            }
        } else if (in.accept("BA_DEF_DEF_")) {
            const std::string_view name = in.word_or_string();
            defaults_[name] = read_value(in);
        } else {
            read_stray(in);
        }
    }

    /// A mistyped keyword must not drop a signal unnoticed, nor hand a message's signals to the one before it.
    void read_stray(Statement& in) {
        const std::string_view keyword = in.word_or_string();
        if (!in.contains(":") || keyword == "CM_" || keyword == "SGTYPE_") return;
        if (in.contains("@")) return add_signal_flaw(in);
        if (keyword.ends_with('_') && keyword != "bo_" && keyword != "Bo_") return;
        while (in.ok() && !in.accept(":")) in.word();
        if (!parse_bits(in.word())) return;
        flaws_.push_back({in.line(), std::string{message_form}});
        in_message_ = false;
    }

    void add_signal_flaw(const Statement& in) {
        (in_message_ ? messages_.back().flaws : flaws_).push_back({in.line(), std::string{signal_form}});
    }

    void read_message(Statement& in) {
        const auto id = read_id(in);
        Message message{
            .name = std::string{in.word()}, .id = id ? *id & max_extended_id : unreadable_id, .line = in.line()};
        message.extended = (id.value_or(0) & extended_flag) != 0;
        in.expect(":");
        message.length = in.number<unsigned>();
        if (!id || !in.ok()) {
            message.flaws.push_back(flaws_.emplace_back(Flaw{in.line(), std::string{message_form}}));
        } else if ((*id & ~extended_flag) > max_extended_id) {
            message.minor_flaws.push_back(
                {in.line(), fmt::format("its id has more than 29 bits, and is taken as 0x{:X}", message.id)});
        }
        message.sender = in.word();
        current_id_ = id.value_or(unreadable_id);
        if (const auto [first, is_new] = by_id_.emplace(current_id_, messages_.size()); id && !is_new) {
            message.minor_flaws.push_back(
                {in.line(), fmt::format("its id is also that of line {}", messages_[first->second].line)});
        }
        messages_.push_back(std::move(message));
        in_message_ = true;
    }

    void read_signal(Statement& in) {
        const std::string_view name = in.word();
        Signal signal{.name = std::string{name}, .line = in.line()};
        const bool mark_read = in.peek(":") || read_multiplexing(in.word(), signal);
        in.expect(":");
        signal.layout.start = in.number<unsigned>();
        in.expect("|");
        signal.layout.bits = in.number<unsigned>();
        in.expect("@");
        std::string form{in.word()};
        if (!in.peek("(")) form += in.word();
        signal.layout.order = form.starts_with('0') ? ByteOrder::big_endian : ByteOrder::little_endian;
        signal.layout.coding = form.ends_with('-') ? Coding::signed_integer : Coding::unsigned_integer;
        in.expect("(");
        signal.layout.factor = in.number<double>();
        in.expect(",");
        signal.layout.offset = in.number<double>();
        in.expect(")");
        // The declared range is so often wrong that nothing depends on it.
        while (in.ok() && !in.at_end() && !in.at_string()) in.word();
        if (in.at_string()) signal.unit = unescape(in.string());

        if (!in.ok() || !mark_read || (form != "0+" && form != "0-" && form != "1+" && form != "1-")) {
            add_signal_flaw(in);
        } else if (in_message_) {
            auto& signals = messages_.back().signals;
            Namesakes& known = by_name_.try_emplace({current_id_, name}, Namesakes{messages_.size() - 1}).first->second;
            if (known.message == messages_.size() - 1 && known.signals.size() < most_namesakes)
                known.signals.push_back(signals.size());
            signals.push_back(std::move(signal));
        } else {
            flaws_.push_back({in.line(), "this signal belongs to no message"});
        }
    }

    Subject read_subject(Statement& in, bool is_signal) {
        const std::uint32_t id = read_id(in).value_or(unreadable_id);
        const auto signal = is_signal ? by_name_.find({id, in.word()}) : by_name_.end();
        if (signal != by_name_.end()) {
            Subject subject{&messages_[signal->second.message]};
            for (const std::size_t index : signal->second.signals)
                subject.signals.push_back(&subject.message->signals[index]);
            return subject;
        }
        const auto message = by_id_.find(id);
        if (message == by_id_.end()) return {};
        if (is_signal)
            messages_[message->second].minor_flaws.push_back({in.line(), "this line names none of its signals"});
        return {&messages_[message->second]};
    }

    void read_layout(Statement& in) {
        if (in.accept("SIG_VALTYPE_")) {
            read_value_type(in);
        } else if (in.accept("SG_MUL_VAL_")) {
            read_multiplexor(in);
        }
    }

    void read_value_type(Statement& in) {
        auto [message, signals] = read_subject(in, true);
        if (signals.empty()) return;
        in.accept(":");
        const bool is_float = in.number<unsigned>() != 0;
        const auto cannot_be = [](const Signal* signal) {
            return signal->layout.bits != 32 && signal->layout.bits != 64;
        };
        if (!std::ranges::all_of(signals, cannot_be)) std::erase_if(signals, cannot_be);
        for (Signal* signal : signals) {
            if (is_float) signal->layout.coding = Coding::ieee_float;
            if (!in.ok()) signal->flawed = true;
        }
        if (in.ok()) return;
        message->flaws.push_back({in.line(), "a float must be declared as 'SIG_VALTYPE_ id signal : 1;'"});
    }

    void read_multiplexor(Statement& in) {
        Statement ahead = in;
        const std::uint32_t id = read_id(ahead).value_or(unreadable_id);
        const auto [message, signals] = read_subject(in, true);
        if (signals.empty()) return;
        const auto multiplexor = by_name_.find({id, in.word()});
        const std::vector<Range> ranges = read_ranges(in);
        Signal* const signal = selected_namesake(signals, ranges);
        if (ranges.empty() || multiplexor == by_name_.end() || &messages_[multiplexor->second.message] != message) {
            signal->flawed = true;
            message->flaws.push_back(
                {in.line(), "multiplexing must read 'SG_MUL_VAL_ id signal multiplexor 0-1, 4-4;'"});
            return;
        }
        // Further lines for the same multiplexor add to the first.
        const std::size_t index = multiplexor->second.signals[0];
        if (signal->multiplexor != index) signal->selected_by.clear();
        if (signal->multiplexor.value_or(index) != index) {
            message->minor_flaws.push_back({in.line(), "this replaces the signal's earlier multiplexor"});
        }
        signal->multiplexor = index;
        signal->selected_by.insert(signal->selected_by.end(), ranges.begin(), ranges.end());
    }

    void read_annotation(Statement& in) {
        if (in.accept("BA_")) {
            read_attribute(in);
        } else if (in.accept("VAL_")) {
            read_choices(in);
        }
    }

    void read_attribute(Statement& in) {
        const std::string_view name = in.word_or_string();
        const bool of_signal = in.accept("SG_");
        const bool of_network = !of_signal && !in.accept("BO_");
        const auto [message, signals] = of_network ? Subject{} : read_subject(in, of_signal);
        if ((!of_network && message == nullptr) || in.peek("BU_") || in.peek("EV_")) return;
        const Attribute value = read_value(in);
        if (!of_signal) attributes_[message][name] = value;
        // Only those that are used, since each is kept for every namesake.
        if (name != "GenSigStartValue" && name != "SystemSignalLongSymbol") return;
        for (const Signal* signal : signals) attributes_[signal][name] = value;
    }

    static Attribute read_value(Statement& in) {
        const std::string_view value = in.at_end() ? "" : trim(in.word_or_string());
        return {in.peek(",") ? "," : value, in.line()};  // with a decimal comma, the digits before it are not the value
    }

    static Labels read_labels(Statement& in) {
        Labels labels;
        while (!in.at_end()) {
            const std::string_view value = in.word();
            const std::string_view text = in.string();
            if (!in.ok()) break;
            labels.emplace_back(value, text);
            in.accept(",");
        }
        return labels;
    }

    void read_choices(Statement& in) {
        auto [message, signals] = read_subject(in, true);
        std::erase_if(signals, [](const Signal* each) { return each->layout.bits == 0 || each->layout.bits > 64; });
        if (signals.empty()) return;
        if (shared_labels_ >= most_shared_labels) signals.resize(1);
        Statement ahead = in;
        const auto table = tables_.find(ahead.word());
        const bool shared = table != tables_.end() && ahead.at_end() && shared_labels_ < most_shared_labels;
        const Labels labels = shared ? table->second : read_labels(in);
        bool all_fit = true;
        for (const auto& [value, text] : labels) {
            bool fits = false;
            for (Signal* signal : signals) fits = add_choice(*signal, value, text) || fits;
            all_fit = all_fit && fits;
            shared_labels_ += (signals.size() - (shared ? 0 : 1)) * (1 + text.size() / 32);
            if (shared_labels_ >= most_shared_labels) signals.resize(1);
        }
        if (!in.ok()) {
            message->minor_flaws.push_back({in.line(), "a value table must read 'VAL_ id signal 0 \"Off\" 1 \"On\";'"});
        } else if (!all_fit) {
            message->minor_flaws.push_back({in.line(), "labels of values that the signal cannot have are left out"});
        }
    }

    [[nodiscard]] Attribute own_attribute(const void* owner, std::string_view name) const {
        const auto all = attributes_.find(owner);
        return all != attributes_.end() && all->second.contains(name) ? all->second.at(name) : Attribute{};
    }

    [[nodiscard]] Attribute attribute(const void* owner, std::string_view name) const {
        const Attribute own = own_attribute(owner, name);
        return own.value.empty() && defaults_.contains(name) ? defaults_.at(name) : own;
    }

    void apply_attributes(Message& message) const {
        const auto rename = [&](auto& named, std::string_view key) {
            if (const auto name = own_attribute(&named, key).value; !name.empty()) named.name = name;
        };
        rename(message, "SystemMessageLongSymbol");
        for (Signal& signal : message.signals) rename(signal, "SystemSignalLongSymbol");
        apply_frame_format(message);
        apply_cycle_time(message);
        complete(message);
        for (Signal& signal : message.signals) {
            if (!signal.flawed && signal.layout.bits <= 64) apply_start_value(message, signal);
        }
        remove_wide_signals(message);  // last, since attributes are found by a signal's address
    }

    void apply_frame_format(Message& message) const {
        std::string_view format = attribute(&message, "VFrameFormat").value;
        const auto index = parse_number<std::size_t>(format);
        if (index && frame_formats_.contains(*index)) format = frame_formats_.at(*index);
        const bool by_protocol = attribute(nullptr, "ProtocolType").value == "J1939" &&
                                 own_attribute(&message, "VFrameFormat").value.empty();
        message.j1939 = message.extended && (format == "J1939PG" || by_protocol);
        message.fd = (message.length > 8 && !message.j1939) || format.ends_with("_FD");
        message.bit_rate_switch = message.fd && attribute(&message, "CANFD_BRS").value != "0";
    }

    void apply_cycle_time(Message& message) const {
        const auto [text, line] = attribute(&message, "GenMsgCycleTime");
        const auto count = text.empty() ? 0 : parse_number<double>(text);
        if (!count) {
            message.minor_flaws.push_back(
                {line, "its cycle time is not a number of milliseconds", Flaw::Spoils::cycle_time});
        } else if (*count > 0 && *count < 1e9) {
            message.cycle_time = Duration{std::llround(*count * 1e6)};
        }
    }

    void apply_start_value(Message& message, Signal& signal) const {
        const auto [text, line] = attribute(&signal, "GenSigStartValue");
        if (text.empty()) return;
        if (const auto raw = raw_bits(signal.layout, text)) {
            signal.start_raw = *raw;
            return;
        }
        const auto number = parse_number<double>(text);
        const bool readable = number && std::isfinite(*number);
        if (readable) {
            SignalLayout layout = signal.layout;
            layout.coding = *number < 0 ? Coding::signed_integer : Coding::unsigned_integer;
            signal.start_raw = detail::nearest_raw(layout, *number) & detail::low_bits(layout.bits);
        }
        message.minor_flaws.push_back(
            {line,
             fmt::format(
                 "the start value of '{}' is {}", excerpt(signal.name),
                 readable ? fmt::format("out of range, and is taken as 0x{:X}", signal.start_raw) : "not a number"),
             readable ? Flaw::Spoils::nothing : Flaw::Spoils::start_value});
    }

    std::vector<Message> messages_;
    std::vector<Flaw> flaws_;
    bool in_message_ = false;
    std::uint32_t current_id_ = 0;
    // Statements use the id as it is written, and the short name.
    std::map<std::uint32_t, std::size_t> by_id_;
    std::map<std::pair<std::uint32_t, std::string_view>, Namesakes> by_name_;
    std::map<std::string_view, Labels> tables_;
    std::size_t shared_labels_ = 0;
    std::map<std::size_t, std::string_view> frame_formats_{
        {3, "J1939PG"}, {14, "StandardCAN_FD"}, {15, "ExtendedCAN_FD"}};  // unless the file lists its own
    Attributes defaults_;
    std::map<const void*, Attributes> attributes_;  // by message or signal; the network's under null
};

}  // namespace

Database parse(std::string_view bytes) { return Parser{}.parse(decode_text(bytes)); }

}  // namespace executor::can::dbc
