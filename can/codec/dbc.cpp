#include "can/codec/dbc.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace executor::can::dbc {
namespace {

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

bool same_definition(const Message& left, const Message& right) noexcept {
    const auto alike = [](const Signal& ours, const Signal& theirs) {
        return ours.name == theirs.name && ours.layout == theirs.layout && ours.selected_by == theirs.selected_by &&
               ours.multiplexor == theirs.multiplexor;
    };
    return left.file != right.file && left.id == right.id && left.extended == right.extended &&
           left.length == right.length && std::ranges::equal(left.signals, right.signals, alike);
}

bool overlap(const detail::SignalLayout& left, const detail::SignalLayout& right) noexcept {
    std::array<std::uint8_t, 64> data{};
    detail::write_raw(data.data(), left, ~0ULL);
    return detail::read_raw(data.data(), right) != 0;
}

}  // namespace executor::can::dbc
