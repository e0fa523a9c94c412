#include "src/runtime/task/reading.hpp"

#include <algorithm>

#include "src/core/hot_path.hpp"

namespace executor::runtime {

Reading::Reading(ipc::Topic& topic, const detail::ReadConfig& config, IWaker* waker, bool drops_newest,
                 bool is_only_trigger)
    : topic_{&topic},
      subscription_{waker != nullptr ? &topic.subscribe(topic.config().depth, waker, drops_newest)
                                     : &topic.subscribe(std::max<std::size_t>(config.history, 1), nullptr)},
      is_trigger_{waker != nullptr},
      holds_none_{is_only_trigger && config.history == 0},
      config_{config} {
    if (config.history == 0 && config.max_age == Duration::zero()) return;
    history_ = std::make_unique<History>();
    history_->older.resize(std::max<std::size_t>(config.history, 1) - 1);
    history_->cells.resize(history_->older.size() + 2);
}

EXECUTOR_HOT ipc::Slot* Reading::show(ipc::Slot* cause, Time now, detail::InputCell& cell) noexcept {
    ipc::Slot* shown = cause;
    if (holds_none_) {
        cell = cell_of(cause, true);
    } else {
        if (cause != nullptr) keep(*cause);
        for (std::size_t i = 0; !is_trigger_ && i < std::max<std::size_t>(config_.history, 1); ++i) {
            ipc::Slot* const newer = subscription_->take();
            if (newer == nullptr) break;
            keep(*newer);
        }
        shown = latest_;
        if (shown != nullptr) shown->share();
        // Of several triggers, only the one that has released the run is fresh.
        cell = cell_of(shown, is_trigger_ ? cause != nullptr : unseen_ > 0);
    }
    if (history_) [[unlikely]]
        show_history(now, cell);
    unseen_ = 0;
    return shown;
}

EXECUTOR_HOT void Reading::keep(ipc::Slot& sample) noexcept {
    ipc::Slot* oldest = std::exchange(latest_, &sample);
    if (history_) [[unlikely]] {
        for (ipc::Slot*& older : history_->older) std::swap(older, oldest);
    }
    if (oldest != nullptr) oldest->release();
    ++unseen_;
}

EXECUTOR_HOT detail::InputCell Reading::cell_of(const ipc::Slot* slot, bool is_fresh) const noexcept {
    const ipc::Stamp stamp = slot != nullptr ? slot->stamp : ipc::Stamp{};
    return {stamp.valid ? slot->payload : topic_->zeros(), stamp.first_frame, stamp.last_frame, stamp.valid, is_fresh};
}

void Reading::show_history(Time now, detail::InputCell& cell) noexcept {
    const auto limit_age = [&](detail::InputCell& each) {
        if (!each.valid || config_.max_age == Duration::zero() || now - each.last_frame <= config_.max_age)
            return false;
        each.valid = false;
        each.payload = topic_->zeros();
        return true;
    };
    if (limit_age(cell)) history_->stale.add();
    std::vector<detail::InputCell>& cells = history_->cells;
    std::size_t kept = 0;
    if (latest_ != nullptr) cells[kept++] = cell;
    for (const ipc::Slot* slot : history_->older) {
        if (slot == nullptr) break;
        cells[kept] = cell_of(slot, kept < unseen_);
        limit_age(cells[kept++]);
    }
    cells[kept] = cell_of(nullptr, false);
    cell.kept = static_cast<std::uint16_t>(kept);
    cell.history = cells.data();
}

}  // namespace executor::runtime
