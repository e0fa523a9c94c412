#include "can/codec/dbc_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "src/support/text.hpp"

namespace executor::can::dbc {
namespace {

constexpr std::size_t deepest_multiplexing = 32;

Flaw flaw_of(const Signal& signal, std::string_view what) {
    return {signal.line, fmt::format("signal '{}' {}", excerpt(signal.name), what)};
}

std::string find_flaw(const Message& message, const Signal& signal) {
    const auto& layout = signal.layout;
    if (layout.bits == 0 || layout.bits > 64) return fmt::format("has {} bits, but 1 to 64 are possible", layout.bits);
    const unsigned length = std::min(message.length, 64U);
    if (layout.start >= 512 || detail::bytes_needed(layout) > length) {
        const bool big_endian = layout.order == detail::ByteOrder::big_endian;
        return fmt::format("lies outside the message's {} bytes{}", length,
                           big_endian ? " (with @0, the start bit is the most significant one, such as 7)" : "");
    }
    if (layout.coding == detail::Coding::ieee_float && layout.bits != 32 && layout.bits != 64) {
        return "is a float, but has neither 32 nor 64 bits";
    }
    if (!std::isfinite(layout.factor) || !std::isfinite(layout.offset)) return "has a scaling that is not finite";
    if (!signal.selected_by.empty() && !signal.multiplexor) return "is multiplexed, but has no multiplexor";
    std::size_t depth = 0;
    for (auto above = signal.multiplexor; above; above = message.signals[*above].multiplexor) {
        if (++depth > deepest_multiplexing) return "has multiplexors that select each other, or more than 32";
    }
    return {};
}

void assign_multiplexors(Message& message) {
    auto& signals = message.signals;
    const auto is_root = [](const Signal& signal) { return signal.is_multiplexor && signal.selected_by.empty(); };
    const auto root = std::ranges::find_if(signals, is_root);
    const auto roots = std::ranges::count_if(signals, is_root);
    for (Signal& signal : signals) {
        if (signal.selected_by.empty() || signal.multiplexor || roots == 0) continue;
        signal.multiplexor = static_cast<std::size_t>(root - signals.begin());
        if (roots > 1) {
            message.minor_flaws.push_back(flaw_of(
                signal,
                fmt::format("has no SG_MUL_VAL_ line, so the first multiplexor, '{}', is taken", excerpt(root->name))));
        }
    }
}

/// Whether some frame selects both.
bool can_meet(const Message& message, const Signal& left, const Signal& right) {
    const auto intersect = [](const Signal& ours, const Signal& theirs) {
        return std::ranges::any_of(ours.selected_by, [&](const Range& a) {
            return std::ranges::any_of(theirs.selected_by,
                                       [&](const Range& b) { return a.first <= b.last && b.first <= a.last; });
        });
    };
    for (const Signal* ours = &left; ours->multiplexor; ours = &message.signals[*ours->multiplexor]) {
        for (const Signal* theirs = &right; theirs->multiplexor; theirs = &message.signals[*theirs->multiplexor]) {
            if (ours->multiplexor == theirs->multiplexor && !intersect(*ours, *theirs)) return false;
        }
    }
    return true;
}

bool is_wide(const Signal& signal) { return signal.layout.bits > 64 && !signal.is_multiplexor; }

}  // namespace

void complete(Message& message) {
    if (message.length > 64) {
        const char* const why =
            message.j1939 ? "only a J1939 port takes more than 64" : "no CAN frame has more than 64";
        message.flaws.push_back({message.line, fmt::format("it has {} bytes, and {}", message.length, why)});
    }
    assign_multiplexors(message);
    for (const Signal& signal : message.signals) {
        // SG_MUL_VAL_ may name one that has no M.
        Signal* const above = signal.multiplexor ? &message.signals[*signal.multiplexor] : nullptr;
        if (above != nullptr && is_wide(*above)) above->is_multiplexor = true;
    }
    std::map<std::string_view, std::vector<const Signal*>> by_name;
    for (Signal& signal : message.signals) {
        if (is_wide(signal)) continue;
        auto& namesakes = by_name[signal.name];
        const auto meets = [&](const Signal* other) { return can_meet(message, signal, *other); };
        std::string flaw = find_flaw(message, signal);
        if (flaw.empty() && namesakes.size() == most_namesakes)
            flaw = fmt::format("is defined more than {} times", most_namesakes);
        if (flaw.empty() && std::ranges::any_of(namesakes, meets)) flaw = "is defined twice";
        if (flaw.empty()) {
            namesakes.push_back(&signal);
            continue;
        }
        signal.flawed = true;
        message.flaws.push_back(flaw_of(signal, flaw));
    }
    std::ranges::stable_sort(message.flaws, {}, &Flaw::line);
}

void remove_wide_signals(Message& message) {
    std::vector<std::size_t> new_index;
    std::size_t kept = 0;
    for (const Signal& signal : message.signals) {
        new_index.push_back(is_wide(signal) ? kept : kept++);
        if (!is_wide(signal)) continue;
        message.minor_flaws.push_back(flaw_of(
            signal, fmt::format("is left out: it has {} bits, and a number has at most 64", signal.layout.bits)));
        message.minor_flaws.back().spoils = Flaw::Spoils::signal;
    }
    std::erase_if(message.signals, is_wide);
    for (Signal& signal : message.signals) {
        if (signal.multiplexor) signal.multiplexor = new_index[*signal.multiplexor];
    }
}

std::vector<Flaw> decoding_flaws(const Message& message) {
    std::vector<Flaw> flaws = message.flaws;
    for (const Flaw& flaw : message.minor_flaws) {
        if (flaw.spoils == Flaw::Spoils::signal) flaws.push_back(flaw);
    }
    return flaws;
}

std::vector<Flaw> sending_flaws(const Message& message) {
    std::vector<Flaw> flaws;
    for (const Signal& signal : message.signals) {
        const std::span earlier{message.signals.data(), &signal};
        const auto other = std::ranges::find_if(earlier, [&](const Signal& candidate) {
            return can_meet(message, signal, candidate) && overlap(signal.layout, candidate.layout);
        });
        if (signal.layout.factor == 0) {
            flaws.push_back(flaw_of(signal, "has a factor of 0"));
        } else if (other != earlier.end()) {
            flaws.push_back(flaw_of(signal, fmt::format("overlaps '{}'", excerpt(other->name))));
        }
    }
    return flaws;
}

}  // namespace executor::can::dbc
