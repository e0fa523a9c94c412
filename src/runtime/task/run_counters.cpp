#include "src/runtime/task/run_counters.hpp"

#include "src/core/hot_path.hpp"

namespace executor::runtime {

void RunCounters::start(Duration budget) {
    budget_ = budget;
    histograms_ = std::make_unique<Histograms>();
}

EXECUTOR_HOT RunRecord* RunCounters::note(const Run& run, Time now, Run::Outcome outcome) noexcept {
    flush();
    noted_ = {.released = run.released_at,
              .began = run.began,
              .ended = outcome == Run::Outcome::skipped ? never : now,
              .failed = outcome == Run::Outcome::failed,
              .abandoned = run.abandoned};
    if (outcome == Run::Outcome::failed) failures_.add();
    if (outcome == Run::Outcome::skipped) skipped_.add();
    return records_ != nullptr ? &noted_ : nullptr;
}

void RunCounters::count_noted() noexcept {
    RunRecord run = noted_;
    noted_.ended = never;
    runs_.add();
    histograms_->delay.record(run.began - run.released);
    histograms_->run_time.record(run.ended - run.began);
    run.is_late = is_judged_ && deadline_ > Duration::zero() && run.ended - run.released > deadline_;
    run.is_over_budget = is_judged_ && budget_ > Duration::zero() && run.ended - run.began > budget_;
    if (run.is_late) deadline_misses_.add();
    if (run.is_over_budget) budget_overruns_.add();
    const bool overran = run.is_late || (run.is_over_budget && run.ended - run.began > 2 * budget_);
    streak_.store(overran ? overruns_in_a_row() + 1 : 0, std::memory_order_relaxed);
    if (records_ != nullptr) records_->write(run);
}

void RunCounters::fill(TaskStats& stats) const {
    stats.runs = runs_.value();
    stats.skipped = skipped_.value();
    stats.failures = failures_.value();
    stats.deadline_misses = deadline_misses_.value();
    stats.budget_overruns = budget_overruns_.value();
    stats.delay = histograms_->delay.summary();
    stats.run_time = histograms_->run_time.summary();
}

}  // namespace executor::runtime
