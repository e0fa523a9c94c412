#include "can/codec/decoder.hpp"

#include <algorithm>
#include <bit>

namespace executor::can::dbc {

Decoder::Decoder(std::vector<Database> databases) : database_{merge(std::move(databases))} {
    for (std::size_t position = 0; position < messages().size(); ++position) {
        const Message& message = messages()[position];
        auto index = std::ranges::find(indices_, message.id_mask, &Index::id_mask);
        if (index == indices_.end()) index = indices_.insert(index, {message.id_mask});
        index->positions.emplace(arbitration_key(message.id & message.id_mask, message.extended), position);
    }
    std::ranges::stable_sort(indices_, {}, [](const Index& index) { return -std::popcount(index.id_mask); });
}

const Message* Decoder::find(const Frame& frame) const noexcept {
    if (frame.remote || frame.error || (!frame.extended && frame.id > max_standard_id)) return nullptr;
    for (const Index& index : indices_) {
        const auto found = index.positions.find(arbitration_key(frame.id & index.id_mask, frame.extended));
        if (found != index.positions.end()) return &messages()[found->second];
    }
    return nullptr;
}

bool is_present(const Message& message, const Signal& signal, const Frame& frame) noexcept {
    for (const Signal* part = &signal;; part = &message.signals[*part->multiplexor]) {
        if (part->flawed || detail::bytes_needed(part->layout) > frame.length) return false;
        if (!part->multiplexor) return part == &signal || message.carries(signal, frame.data.data());
    }
}

Value value_of(const Signal& signal, const Frame& frame) noexcept {
    const auto& layout = signal.layout;
    if (!detail::is_unscaled(layout)) return detail::decode<double>(frame.data.data(), layout);
    if (layout.coding == detail::Coding::signed_integer) return detail::decode<std::int64_t>(frame.data.data(), layout);
    return detail::decode<std::uint64_t>(frame.data.data(), layout);
}

std::string_view label_of(const Signal& signal, const Frame& frame) noexcept {
    if (signal.choices.empty()) return {};
    const auto raw = detail::decode<std::int64_t>(frame.data.data(), signal.layout);
    const auto found = std::ranges::find(signal.choices, raw, &Choice::raw);
    return found == signal.choices.end() ? std::string_view{} : found->label;
}

}  // namespace executor::can::dbc
