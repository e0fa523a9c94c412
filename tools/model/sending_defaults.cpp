#include <algorithm>

#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

constexpr Duration slot = std::chrono::milliseconds{1};
constexpr std::size_t horizon = 1000;

std::size_t slots_in(Duration period) {
    return std::clamp<std::size_t>(static_cast<std::size_t>(period / slot), 1, horizon);
}

/// The middle of the longest run of offsets that meet the fewest other frames.
std::size_t quietest_offset(const std::vector<unsigned>& frames, std::size_t period) {
    std::vector<unsigned> met(period);
    for (std::size_t i = 0; i < horizon; ++i) met[i % period] = std::max(met[i % period], frames[i]);
    const auto [fewest, most] = std::ranges::minmax(met);
    if (fewest == most) return 0;
    std::size_t best = 0;
    std::size_t longest = 0;
    // Twice round, since a run may wrap.
    for (std::size_t i = 0, run = 0; i < 2 * period; ++i) {
        run = met[i % period] == fewest ? run + 1 : 0;
        if (run <= longest) continue;
        longest = run;
        best = (i - run / 2) % period;
    }
    return best;
}

}  // namespace

void choose_offsets(Channel& channel) {
    std::vector<Output*> cyclic;
    for (Output& output : channel.outputs) {
        if (!output.on_write && output.period > Duration::zero()) cyclic.push_back(&output);
    }
    // Those that the user placed come first, and then those with the least choice.
    std::ranges::stable_sort(cyclic, {}, [](const Output* output) {
        return std::pair{!output->offset, output->period};
    });
    std::vector<unsigned> frames(horizon);
    for (Output* output : cyclic) {
        const std::size_t period = slots_in(output->period);
        if (!output->offset) output->offset = static_cast<Duration::rep>(quietest_offset(frames, period)) * slot;
        for (auto i = static_cast<std::size_t>(*output->offset / slot) % period; i < horizon; i += period) ++frames[i];
    }
}

void choose_tx_depth(Channel& channel, const System& system) {
    std::vector<Duration> gaps;
    for (const Output& output : channel.outputs) {
        if (!output.on_request) gaps.push_back(output.on_write ? output.min_gap : output.period);
    }
    for (const Endpoint& endpoint : system.endpoints) {
        if (&system.channels[endpoint.channel] == &channel && !endpoint.sent_ids.empty())
            gaps.push_back(endpoint.min_gap);
    }
    if (channel.tx_depth || channel.bitrate == 0 || gaps.size() < 2 || system.has_route_to(channel)) return;
    double per_slot = 0;
    for (const Duration gap : gaps) {
        if (gap == Duration::zero()) return;
        per_slot += std::chrono::duration<double>{slot} / gap;
    }
    // A USB adapter takes about a millisecond to confirm a frame.
    if (per_slot <= 1) channel.tx_depth = 1;
}

}  // namespace executor::model
