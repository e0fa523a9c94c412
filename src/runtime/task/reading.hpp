#pragma once

#include <vector>

#include <executor/runtime/detail/config.hpp>

#include "src/topic/topic.hpp"

namespace executor::runtime {

/// What a task sees of one input. Threads: one at a time. Realtime: safe, but for the constructor.
class Reading {
public:
    /// `waker` is null unless it is a trigger. Between its runs, a task's only trigger holds no sample.
    Reading(ipc::Topic& topic, const detail::ReadConfig& config, IWaker* waker, bool drops_newest,
            bool is_only_trigger);

    /// Fills the cell for a run. `cause` is the sample that has released it, if that is this input's.
    /// Returns the slot, or null, which the run must release.
    [[nodiscard]] ipc::Slot* show(ipc::Slot* cause, Time now, detail::InputCell& cell) noexcept;
    /// If it is no trigger, and has had a sample: the latest, which it holds until show() finds a newer.
    [[nodiscard]] ipc::Slot& newest() noexcept {
        if (ipc::Slot* const newer = subscription_->take()) keep(*newer);
        return *latest_;
    }
    /// For a trigger's sample that gets no run.
    void pass_over(ipc::Slot& sample) noexcept { holds_none_ ? sample.release() : keep(sample); }

    [[nodiscard]] ipc::Subscription& subscription() const noexcept { return *subscription_; }
    [[nodiscard]] bool is_own() const noexcept { return config_.is_own; }
    /// Runs that found the latest sample too old. Threads: any.
    [[nodiscard]] std::uint64_t stale() const noexcept { return history_ ? history_->stale.value() : 0; }

private:
    /// Apart, so that a plain input stays small.
    struct History {
        std::vector<ipc::Slot*> older;  // before `latest_`, the newest first
        std::vector<detail::InputCell> cells;
        monitor::Counter stale;
    };

    void keep(ipc::Slot& sample) noexcept;
    [[nodiscard]] detail::InputCell cell_of(const ipc::Slot* slot, bool is_fresh) const noexcept;
    void show_history(Time now, detail::InputCell& cell) noexcept;

    ipc::Topic* topic_;
    ipc::Subscription* subscription_;
    ipc::Slot* latest_ = nullptr;
    std::size_t unseen_ = 0;
    bool is_trigger_;
    bool holds_none_;
    detail::ReadConfig config_;
    std::unique_ptr<History> history_;
};

}  // namespace executor::runtime
