#include "src/placement/chooser.hpp"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

namespace executor::placement {
namespace {

double seconds(Duration time) noexcept { return static_cast<double>(time.count()) * 1e-9; }

bool is_ready(const Bid& bid) noexcept { return bid.standing == Standing::ready; }

bool is_too_short(const Bid& bid) noexcept { return bid.move + bid.run < Chooser::too_short; }

/// Of a failing place: each job that is sent there may be lost, so ever fewer are.
std::uint64_t jobs_until_retry(unsigned failures) noexcept { return std::uint64_t{16} << std::min(failures, 12U); }

}  // namespace

Chooser::Chooser(std::span<const std::size_t> models) : records_(models.size()) {
    for (std::size_t place = 0; place < models.size(); ++place) {
        records_[place].model = models[place];
        records_[place].has_twin = std::ranges::count(models, models[place]) > 1;
    }
}

/// Prices every bid. It is one pass, since this is most of a decision.
inline Chooser::Survey Chooser::survey(std::span<Bid> bids, Weights weights) const noexcept {
    Survey found;
    double lowest = std::numeric_limits<double>::infinity();
    double lowest_at_home = lowest;
    for (std::size_t place = 0; place < bids.size(); ++place) {
        Bid& bid = bids[place];
        const Record& record = records_[place];
        const RecentTimes& times = runs(place);
        bid.run = times.typical();
        bid.joules = bid.watts * seconds(bid.move + bid.run);
        bid.cost = weights.alpha * seconds(bid.queue + bid.move + bid.run) + weights.beta * bid.joules;
        if (!is_ready(bid)) continue;
        ++found.ready;
        const bool is_cold =
            record.tried < trial_runs || (!times.is_known() && record.pending == 0 && !is_failing(place));
        if (is_cold && (found.coldest == nowhere || record.tried < records_[found.coldest].tried))
            found.coldest = place;
        if (is_failing(place)) continue;
        if (bid.holds_buffer) found.holder = place;
        if (!times.is_known()) continue;
        if (bid.cost < lowest) std::tie(lowest, found.cheapest) = std::pair{bid.cost, place};
        if (bid.form == home_ && bid.cost < lowest_at_home)
            std::tie(lowest_at_home, found.at_home) = std::pair{bid.cost, place};
    }
    return found;
}

/// Hysteresis holds between forms. Within one, the members of a group are there to be shared.
inline Chooser::Choice Chooser::stay_or_move(std::span<const Bid> bids, const Survey& found) noexcept {
    const Bid& best = bids[found.cheapest];
    if (found.at_home != nowhere) {
        const Bid& home = bids[found.at_home];
        if (home.cost <= best.cost) return {found.at_home, PlacementReason::Cheapest};
        if (is_too_short(home)) return {found.at_home, PlacementReason::TooShort};
        if (best.cost > hysteresis * home.cost) return {found.at_home, PlacementReason::Hysteresis};
        records_[found.at_home].patience = least_patience;  // what drove it away may soon pass
    }
    home_ = best.form;
    return {found.cheapest, PlacementReason::Cheapest};
}

/// What is known of a place that gets no jobs grows stale. Trials are paid for from the cost of the work between them,
/// so in the long run each rival takes under 1 %, however slow it is.
inline std::size_t Chooser::due_for_trial(std::span<const Bid> bids, Weights weights, std::size_t chosen) noexcept {
    for (std::size_t place = 0; place < bids.size(); ++place) {
        const Bid& bid = bids[place];
        Record& record = records_[place];
        if (place == chosen || !is_ready(bid) || record.pending > 0) continue;
        if (bid.form != bids[chosen].form && is_too_short(bids[chosen])) continue;
        if (is_failing(place)) {
            if (jobs_ >= record.retry_at) return place;
            continue;
        }
        const double there_and_back =
            (weights.alpha + weights.beta * bid.watts) * seconds(2 * (bid.full_move - bid.move));
        if (spent_ - record.spent_at_last_use < record.patience * (trial_runs * bid.cost + there_and_back)) continue;
        record.patience = std::min(2 * record.patience, most_patience);
        record.runs.outdate();
        on_trial_ = place;
        trial_runs_left_ = trial_runs - 1;
        return place;
    }
    return nowhere;
}

inline Chooser::Choice Chooser::decide(std::span<Bid> bids, Weights weights) noexcept {
    const Survey found = survey(bids, weights);
    if (found.ready <= 1) return {found.ready == 0 ? nowhere : least_busy(bids), PlacementReason::OnlyChoice};
    if (found.holder != nowhere) return {found.holder, PlacementReason::FollowsBuffer};
    if (found.coldest != nowhere) return {found.coldest, PlacementReason::Trial};
    if (const Bid& tried = bids[on_trial_]; trial_runs_left_ > 0 && is_ready(tried) &&
                                            records_[on_trial_].failures == 0 &&
                                            tried.queue <= trial_runs * (tried.full_move + tried.run)) {
        --trial_runs_left_;
        return {on_trial_, PlacementReason::Trial};
    }
    trial_runs_left_ = 0;
    if (found.cheapest == nowhere) return {least_busy(bids), PlacementReason::Unmeasured};
    const Choice choice = stay_or_move(bids, found);
    const std::size_t rival = due_for_trial(bids, weights, choice.place);
    return rival != nowhere ? Choice{rival, PlacementReason::Trial} : choice;
}

Chooser::Choice Chooser::choose(std::span<Bid> bids, Weights weights) noexcept {
    const Choice choice = decide(bids, weights);
    if (choice.place == nowhere) return choice;
    Record& record = records_[choice.place];
    record.tried = std::min(record.tried + 1, trial_runs);
    ++record.pending;
    record.retry_at = ++jobs_ + jobs_until_retry(record.failures);
    record.spent_at_last_use = spent_ += bids[choice.place].cost;
    return choice;
}

std::size_t Chooser::least_busy(std::span<const Bid> bids) const noexcept {
    const auto rank = [&](std::size_t place) {
        return std::tuple{!is_ready(bids[place]), is_failing(place), records_[place].pending, records_[place].failures};
    };
    std::size_t least = 0;
    for (std::size_t place = 1; place < bids.size(); ++place) {
        if (rank(place) < rank(least)) least = place;
    }
    return least;
}

void Chooser::on_failure(std::size_t place) noexcept {
    --records_[place].pending;
    ++records_[place].failures;
}

void Chooser::on_success(std::size_t place, Duration run, bool was_queued) noexcept {
    Record& record = records_[place];
    --record.pending;
    record.failures = 0;
    const auto add_to = [&](RecentTimes& times) { was_queued ? times.add_queued(run) : times.add(run); };
    add_to(record.runs);
    if (record.has_twin) add_to(records_[record.model].pooled_runs);
}

}  // namespace executor::placement
