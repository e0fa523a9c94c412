#include "src/placement/reservation.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "src/core/clock.hpp"

namespace executor::placement {

Reservation::Reservation(std::shared_ptr<Kind> kind, Chooser& chooser, std::size_t place, const Load* load,
                         Duration move, Time now) noexcept
    : kind_{std::move(kind)}, chooser_{&chooser}, place_{place} {
    const RecentTimes& runs = chooser.runs_of_model(place);
    const Duration price = runs.is_known() ? move + runs.typical() : Duration{};
    if (load != nullptr) kind_->places[place].site->backlog.add(entry_.emplace(), *load, now, price);
}

/// Returns the job's own time: with the hand-over to its executor, and without the queue and the moves.
Duration Reservation::learn(const Times& times, Time now) const noexcept {
    const Duration without_moves = now - times.submitted - (times.arrived - times.began);
    if (!entry_ || !entry_->is_behind) return without_moves;
    Site& site = *place().site;
    Duration run = now - times.arrived;
    if (site.space) {
        // A device's job is enqueued early, and begins when the one before it ends. When a stranger did is not known.
        run = std::min(run, now - std::min(now, site.backlog.last_progress()));
        if (entry_->strangers > 0) run = std::min(run, chooser_->runs(place_).typical(run));
    }
    site.backlog.on_waited(*entry_, without_moves - run);
    return run;
}

void Reservation::close(bool failed, const Times* times) noexcept {
    if (!kind_) return;
    const Time now = monotonic_now();
    {
        const std::lock_guard lock{*kind_->lock};
        if (times != nullptr) {
            chooser_->on_success(place_, learn(*times, now), entry_ && entry_->is_behind && place().site->space);
        } else {
            failed ? chooser_->on_failure(place_) : chooser_->on_withdrawal(place_);
        }
        if (entry_) place().site->backlog.remove(*entry_, now);
    }
    kind_.reset();
}

}  // namespace executor::placement
