#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <executor/facade/auto_task.hpp>

#include "src/placement/recent_times.hpp"

namespace executor::placement {

enum class Standing : std::uint8_t { ready, stopped, lost, not_first, no_room };

/// What one place offers for a job.
struct Bid {
    std::size_t form;
    Standing standing;
    bool holds_buffer;
    Duration queue;
    Duration move;  ///< amortised
    Duration full_move;
    double watts;
    // Filled in by the chooser.
    Duration run;
    double joules;
    double cost;
};

struct Weights {
    double alpha = 1;
    double beta = 0;
};

/// The policy, for one kind and size of job over a fixed list of places. It reads no clock and calls nothing.
/// Threads: one at a time. Realtime: safe, but for construction.
class Chooser {
public:
    /// To move, another form must cost less than this share.
    static constexpr double hysteresis = 0.92;
    static constexpr Duration too_short = std::chrono::microseconds{10};
    /// The first run in a place is cold, and may compile.
    static constexpr unsigned trial_runs = 3;
    static constexpr std::size_t nowhere = SIZE_MAX;

    struct Choice {
        std::size_t place;
        PlacementReason reason;
    };

    /// For each place, the first place of its form whose device is the same model.
    explicit Chooser(std::span<const std::size_t> models);

    /// Nowhere if no place is ready. One of the next three calls must follow each choice, in any order.
    [[nodiscard]] Choice choose(std::span<Bid> bids, Weights weights) noexcept;
    void on_failure(std::size_t place) noexcept;
    void on_success(std::size_t place, Duration run, bool was_queued = false) noexcept;
    /// It has not run.
    void on_withdrawal(std::size_t place) noexcept { --records_[place].pending; }

    /// Its own, or until it has some, those of its model.
    [[nodiscard]] const RecentTimes& runs(std::size_t place) const noexcept {
        return records_[place].runs.is_known() ? records_[place].runs : runs_of_model(place);
    }
    /// These price its queue. Noise between equal devices would otherwise be multiplied by the length of a batch.
    [[nodiscard]] const RecentTimes& runs_of_model(std::size_t place) const noexcept {
        const Record& record = records_[place];
        return record.has_twin ? records_[record.model].pooled_runs : record.runs;
    }
    [[nodiscard]] bool is_failing(std::size_t place) const noexcept { return records_[place].failures >= 2; }

private:
    static constexpr double least_patience = 4;
    static constexpr double first_patience = 32;
    static constexpr double most_patience = 128;

    struct Record {
        std::size_t model = 0;
        bool has_twin = false;
        unsigned tried = 0;  // up to trial_runs
        unsigned pending = 0;
        unsigned failures = 0;       // in a row
        std::uint64_t retry_at = 0;  // of a failing place, in jobs
        double spent_at_last_use = 0;
        double patience = first_patience;  // how many times a trial's price is spent elsewhere before the next
        RecentTimes runs;
        RecentTimes pooled_runs;  // in the first of a model
    };

    /// Among the places that are ready.
    struct Survey {
        std::size_t ready = 0;
        std::size_t holder = nowhere;
        std::size_t coldest = nowhere;  // of those that still need their first runs
        std::size_t cheapest = nowhere;
        std::size_t at_home = nowhere;  // the cheapest there
    };

    [[nodiscard]] Choice decide(std::span<Bid> bids, Weights weights) noexcept;
    [[nodiscard]] Survey survey(std::span<Bid> bids, Weights weights) const noexcept;
    [[nodiscard]] Choice stay_or_move(std::span<const Bid> bids, const Survey& found) noexcept;
    [[nodiscard]] std::size_t due_for_trial(std::span<const Bid> bids, Weights weights, std::size_t chosen) noexcept;
    [[nodiscard]] std::size_t least_busy(std::span<const Bid> bids) const noexcept;

    std::vector<Record> records_;
    std::uint64_t jobs_ = 0;
    double spent_ = 0;            // the cost of all jobs so far
    std::size_t home_ = nowhere;  // the form that it last settled on
    std::size_t on_trial_ = 0;
    unsigned trial_runs_left_ = 0;
};

}  // namespace executor::placement
