#include "src/placement/explain.hpp"

#include <fmt/core.h>

#include "src/support/text.hpp"

namespace executor {
namespace {

const char* words_for(placement::Standing standing) noexcept {
    switch (standing) {
        case placement::Standing::ready: break;
        case placement::Standing::stopped: return "it has stopped";
        case placement::Standing::lost: return "its device is lost";
        case placement::Standing::not_first: return "a form that names no place gets only the first executor";
        case placement::Standing::no_room: return "it has no room for the buffers";
    }
    return "";
}

const char* words_for(PlacementReason reason) noexcept {
    switch (reason) {
        case PlacementReason::OnlyChoice: return "it is the only choice";
        case PlacementReason::Cheapest: return "it costs least";
        case PlacementReason::Hysteresis: return "no other form is cheaper by enough to move";
        case PlacementReason::TooShort: return "the job is too short to move";
        case PlacementReason::Trial: return "it is due for a trial";
        case PlacementReason::FollowsBuffer: return "an earlier job there still has a buffer";
        case PlacementReason::Unmeasured: break;
    }
    return "no run has succeeded yet, and it has the fewest jobs";
}

}  // namespace

PlacementDecision placement::describe(std::span<const Kind::Place> places, std::span<const Bid> bids,
                                      const Chooser& chooser, Chooser::Choice choice) {
    PlacementDecision decision;
    if (choice.place != Chooser::nowhere) decision = {places[choice.place].site->name, choice.reason};
    for (std::size_t i = 0; i < places.size(); ++i) {
        const bool is_failing = bids[i].standing == Standing::ready && chooser.is_failing(i) && choice.place != i;
        decision.options.push_back(
            {.name = places[i].site->name,
             .excluded = is_failing ? "this job keeps failing there" : words_for(bids[i].standing),
             .is_measured = chooser.runs(i).is_known(),
             .queue = bids[i].queue,
             .move = bids[i].move,
             .run = bids[i].run,
             .joules = bids[i].joules,
             .cost = bids[i].cost});
    }
    return decision;
}

std::string PlacementDecision::explain() const {
    std::string text =
        chosen.empty() ? "no place can take it\n" : fmt::format("{}, since {}\n", chosen, words_for(reason));
    for (const PlacementOption& option : options) {
        if (!option.excluded.empty() || !option.is_measured) {
            text +=
                fmt::format("  {}: {}\n", option.name, option.excluded.empty() ? "not measured yet" : option.excluded);
            continue;
        }
        text += fmt::format("  {}: queue {} + move {} + run {}{}, cost {:.3g}\n", option.name,
                            format_duration(option.queue), format_duration(option.move), format_duration(option.run),
                            option.joules > 0 ? fmt::format(", {:.3g} J", option.joules) : "", option.cost);
    }
    return text;
}

}  // namespace executor
