#include "tools/ctl/signal_choice.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "tools/ctl/value_text.hpp"

namespace executor::ctl {
namespace {

/// A pattern's parts, of which it may lack the first ones.
struct SignalPattern {
    explicit SignalPattern(std::string_view text) {
        for (std::string* part : {&signal, &message}) {
            const std::size_t dot = text.rfind('.');
            *part = text.substr(dot + 1);
            if (dot == std::string_view::npos) return;
            text = text.substr(0, dot);
        }
        interface = text;
    }

    [[nodiscard]] static bool fits(const std::string& part, const std::string& name) {
        return ::fnmatch(part.c_str(), name.c_str(), 0) == 0;
    }

    std::string interface = "*";
    std::string message = "*";  // or MESSAGE@ID
    std::string signal;
};

}  // namespace

Result<SignalChoice> SignalChoice::make(const std::vector<std::string>& dbc_files, std::vector<std::string> patterns,
                                        std::vector<std::string> ignored, Console& console) {
    auto buses = read_dbc_files(dbc_files, console);
    EXECUTOR_TRY(buses);
    SignalChoice choice{std::move(*buses), console};
    for (const auto* list : {&patterns, &ignored}) {
        for (const std::string& pattern : *list) EXECUTOR_TRY(choice.check_pattern(pattern));
    }
    if (patterns.empty()) patterns.emplace_back("*");
    choice.patterns_ = std::move(patterns);
    choice.ignored_ = std::move(ignored);
    return choice;
}

Result<void> SignalChoice::check_pattern(const std::string& pattern) const {
    const SignalPattern parts{pattern};
    const std::string message_part = parts.message.substr(0, parts.message.find('@'));
    std::vector<std::string> known;
    bool is_message = false;
    for (const DbcBus& bus : buses_) {
        for (const can::dbc::Message& message : bus.decoder.messages()) {
            is_message = is_message || message.name == pattern;
            const bool may_have_it = SignalPattern::fits(message_part, message.name);
            for (const can::dbc::Signal& signal : message.signals) {
                if (may_have_it && SignalPattern::fits(parts.signal, signal.name)) return {};
                known.push_back(excerpt(parts.signal == pattern ? signal.name : message.name + '.' + signal.name));
            }
        }
    }
    return Error{
        fmt::format("the DBC files have no signal '{}'", excerpt(pattern)),
        is_message ? fmt::format("that is a message; '{}.*' names its signals", pattern) : suggest(pattern, known)};
}

bool SignalChoice::matches(const std::string& pattern, const Stream& stream, const can::dbc::Signal& signal) {
    const SignalPattern parts{pattern};
    const bool has_id = parts.message.find('@') != std::string::npos;
    return SignalPattern::fits(parts.signal, signal.name) && SignalPattern::fits(parts.interface, stream.interface) &&
           SignalPattern::fits(parts.message, stream.message->name + (has_id ? '@' + stream.id : ""));
}

const SignalChoice::Stream* SignalChoice::find(const can::LogEntry& entry) {
    std::size_t position = 0;
    while (position < interfaces_.size() && interfaces_[position].name != entry.interface) ++position;
    if (position == interfaces_.size())
        interfaces_.push_back({std::string{entry.interface}, &bus_for(buses_, entry.interface)});
    const can::Frame& frame = entry.frame;
    const can::dbc::Message* message = interfaces_[position].bus->decoder.find(frame);
    if (message == nullptr || is_full_) return nullptr;
    constexpr std::uint32_t j1939_priority = 0x1C00'0000;
    const std::uint32_t id = frame.id & ~(j1939_priority & ~message->id_mask);
    const Stream*& stream = by_id_[std::uint64_t{position} << 32U | can::arbitration_key(id, frame.extended)];
    if (stream == nullptr) stream = add_stream(interfaces_[position], *message, frame);
    return stream;
}

const SignalChoice::Stream* SignalChoice::add_stream(const Interface& interface, const can::dbc::Message& message,
                                                     const can::Frame& frame) {
    Stream& stream =
        streams_.emplace_back(Stream{streams_.size(), interface.name, &message, id_text(frame.id, frame.extended)});
    const std::size_t first = series_.size();
    for (const can::dbc::Signal& signal : message.signals) {
        const auto names_it = [&](const std::string& pattern) { return matches(pattern, stream, signal); };
        const auto pattern = std::ranges::find_if(patterns_, names_it);
        if (pattern == patterns_.end() || std::ranges::any_of(ignored_, names_it) || series_.size() > most_series)
            continue;
        std::size_t own = first;
        while (own < series_.size() && series_[own].signal->name != signal.name) ++own;
        if (own == series_.size())
            series_.push_back({&stream, &signal, static_cast<std::size_t>(pattern - patterns_.begin())});
        stream.members.push_back({&signal, own});
    }
    const auto flaws = can::dbc::decoding_flaws(message);
    if (!flaws.empty() && !stream.members.empty() && !by_name_.contains(message.name)) {
        console_->warn(fmt::format("{}:{}: {}{}", interface.bus->paths[message.file], flaws[0].line, flaws[0].message,
                                   flaws.size() > 1 ? fmt::format("; its message has {} flaws", flaws.size()) : ""));
    }
    by_name_.emplace(message.name, &stream);
    is_full_ = series_.size() > most_series || streams_.size() > most_series;
    return &stream;
}

std::vector<std::size_t> SignalChoice::order() const {
    std::map<std::string, std::size_t> sorted;
    for (std::size_t i = 0; i < series_.size(); ++i) {
        const Stream& stream = *series_[i].stream;
        sorted[fmt::format("{:9} {} {:>8} {:9}", series_[i].pattern, stream.interface, stream.id, i)] = i;
    }
    std::vector<std::size_t> positions;
    for (const auto& [key, position] : sorted) positions.push_back(position);
    return positions;
}

std::string SignalChoice::name_of(const Stream& stream) const {
    bool needs_interface = false;
    bool needs_id = false;
    for (auto [other, end] = by_name_.equal_range(stream.message->name); other != end; ++other) {
        if (other->second != &stream)
            (other->second->interface == stream.interface ? needs_id : needs_interface) = true;
    }
    return (needs_interface ? stream.interface + '.' : "") + stream.message->name + (needs_id ? '@' + stream.id : "");
}

Result<void> SignalChoice::finish() const {
    if (is_full_) {
        return Error{fmt::format("the frames have more than {} signals or messages", most_series),
                     "name the signals, or choose frames with --interface and --id"};
    }
    if (series_.empty()) {
        return Error{streams_.empty() ? "no frame has the id of a message in the DBC files"
                                      : "no frame has one of these signals",
                     "`executor-ctl stats LOG --dbc FILE` lists a log's interfaces and messages"};
    }
    for (const std::string& pattern : patterns_) {
        const auto is_its = [&](const Series& each) { return matches(pattern, *each.stream, *each.signal); };
        if (std::ranges::none_of(series_, is_its)) console_->warn(fmt::format("no frame has '{}'", excerpt(pattern)));
    }
    return {};
}

}  // namespace executor::ctl
