#include "src/runtime/task_ports.hpp"

#include <algorithm>
#include <utility>

#include "src/core/hot_path.hpp"
#include "src/core/period.hpp"

namespace executor::runtime {

TaskPorts::TaskPorts(const detail::TaskConfig& config, std::span<const std::shared_ptr<ipc::Topic>> topics,
                     std::span<monitor::Chain> chains, IWaker& waker, const Clock& clock)
    : config_{config},
      clock_{clock},
      chains_{chains},
      input_cells_(config.inputs.size()),
      output_cells_(config.outputs.size()) {
    for (const std::size_t index : config.inputs) {
        ipc::Topic& topic = *topics[index];
        const bool triggers = is_triggered() && readings_.empty();
        readings_.push_back(
            {&topic, triggers ? &topic.subscribe(topic.config().depth, &waker) : &topic.subscribe(1, nullptr)});
    }
    for (const std::size_t index : config.outputs) writings_.push_back({topics[index].get()});
    if (config.place.kind != detail::Place::Kind::gpu) return;
    for (const auto ports : {config.inputs, config.outputs}) {
        for (const std::size_t index : ports) topics[index]->add_slots(ipc::detail::slots_set_aside);
    }
}

void TaskPorts::start(Time now, Duration budget) {
    budget_ = budget;
    histograms_ = std::make_unique<Histograms>();
    if (!is_triggered()) next_release_ = now;
}

EXECUTOR_HOT Time TaskPorts::due() const noexcept {
    if (ended_ != never) return ended_;
    if (is_triggered()) return readings_[0].subscription->empty() ? never : began_;
    return closed_.load(std::memory_order_relaxed) ? never : next_release_;
}

EXECUTOR_HOT bool TaskPorts::release(Time now) noexcept {
    if (is_triggered()) {
        readings_[0].slot = readings_[0].subscription->take();
        if (readings_[0].slot == nullptr) return false;
        released_at_ = readings_[0].slot->stamp.committed;
        return true;
    }
    if (now < due()) return false;
    missed_periods_.add(pass_releases(next_release_, config_.period, now) - 1);
    periods_.add();
    released_at_ = next_release_ - config_.period;
    return true;
}

EXECUTOR_HOT bool TaskPorts::begin(Time now) noexcept {
    if (ended_ != never) book();
    if (!release(now)) return false;
    began_ = now;
    for (std::size_t i = 0; i < readings_.size(); ++i) {
        Reading& reading = readings_[i];
        bool fresh = i == 0 && is_triggered();
        // The queue is empty for a moment while its writer replaces a sample, so the old one goes only afterwards.
        if (ipc::Slot* const newer = fresh ? nullptr : reading.subscription->take()) {
            if (reading.slot != nullptr) reading.slot->release();
            reading.slot = newer;
            fresh = true;
        }
        const ipc::Stamp stamp = reading.slot != nullptr ? reading.slot->stamp : ipc::Stamp{};
        input_cells_[i] = {.payload = stamp.valid ? reading.slot->payload : reading.topic->zeros(),
                           .first_frame = stamp.first_frame,
                           .last_frame = stamp.last_frame,
                           .valid = stamp.valid,
                           .fresh = fresh};
    }
    draft_outputs();
    return true;
}

EXECUTOR_HOT void TaskPorts::draft_outputs() noexcept {
    for (std::size_t i = 0; i < writings_.size(); ++i) {
        writings_[i].draft = &writings_[i].topic->draft();
        output_cells_[i] = {.payload = writings_[i].draft->payload};
    }
}

void TaskPorts::set_aside(std::span<ipc::Slot*> slots) noexcept {
    auto slot = slots.begin();
    for (const Reading& reading : readings_) (*slot++ = reading.slot)->share();
    for (const Writing& writing : writings_) *slot++ = &writing.topic->set_draft_aside();
    draft_outputs();
}

void TaskPorts::take_back(std::span<ipc::Slot* const> slots) noexcept {
    for (ipc::Slot* slot : slots.first(readings_.size())) slot->release();
    for (std::size_t i = 0; i < writings_.size(); ++i) writings_[i].topic->take_back(*slots[readings_.size() + i]);
}

EXECUTOR_HOT Time TaskPorts::missed_at() const noexcept {
    return config_.deadline == Duration::zero() || clock_.is_virtual() ? never
                                                                       : released_at_ + config_.deadline + Duration{1};
}

EXECUTOR_HOT bool TaskPorts::inputs_valid() const noexcept {
    return std::ranges::all_of(input_cells_, &detail::InputCell::valid);
}

EXECUTOR_HOT void TaskPorts::finish(Time now, Outcome outcome) noexcept {
    commit_outputs(now, outcome);
    for (const detail::ChainLink& link : config_.links) {
        if (link.ends && outcome == Outcome::ran) chains_[link.chain].arrive(origin_of(link), now);
    }
    if (is_triggered()) std::exchange(readings_[0].slot, nullptr)->release();

    if (outcome == Outcome::failed) failures_.add();
    if (outcome == Outcome::skipped) skipped_.add();
    if (outcome != Outcome::skipped) ended_ = now;
    finished_.store(finished_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

void TaskPorts::book() noexcept {
    const Time ended = std::exchange(ended_, never);
    runs_.add();
    histograms_->delay.record(began_ - released_at_);
    histograms_->run_time.record(ended - began_);
    if (clock_.is_virtual()) return;
    if (config_.deadline > Duration::zero() && ended - released_at_ > config_.deadline) deadline_misses_.add();
    if (budget_ > Duration::zero() && ended - began_ > budget_) budget_overruns_.add();
}

EXECUTOR_HOT void TaskPorts::warm_up() const noexcept {
    prefetch(this, sizeof *this);
    prefetch(&config_, sizeof config_);
    prefetch(config_.links.data(), config_.links.size_bytes());
    prefetch(readings_.data(), readings_.size() * sizeof(Reading));
    prefetch(input_cells_.data(), input_cells_.size() * sizeof(detail::InputCell));
    prefetch(output_cells_.data(), output_cells_.size() * sizeof(detail::OutputCell));
    for (const Writing& writing : writings_) writing.topic->warm_up();
}

EXECUTOR_HOT void TaskPorts::commit_outputs(Time now, Outcome outcome) noexcept {
    ipc::Stamp stamp = stamp_of_inputs();
    stamp.committed = now;
    for (std::size_t i = 0; i < writings_.size(); ++i) {
        const detail::Written written = output_cells_[i].written;
        if (written == detail::Written::nothing && outcome == Outcome::ran && inputs_valid()) continue;
        stamp.valid = written == detail::Written::value && outcome == Outcome::ran;
        std::vector<Time>& origins = writings_[i].draft->origins;
        std::ranges::fill(origins, never);
        for (const detail::ChainLink& link : config_.links) origins[link.chain] = origin_of(link);
        writings_[i].topic->commit(stamp);
    }
}

EXECUTOR_HOT ipc::Stamp TaskPorts::stamp_of_inputs() const noexcept {
    if (is_triggered()) return readings_[0].slot->stamp;
    ipc::Stamp span{.first_frame = never, .last_frame = Time::min()};
    for (const detail::InputCell& cell : input_cells_) {
        if (!cell.valid) continue;
        span.first_frame = std::min(span.first_frame, cell.first_frame);
        span.last_frame = std::max(span.last_frame, cell.last_frame);
    }
    return span.first_frame != never ? span : ipc::Stamp{.first_frame = released_at_, .last_frame = released_at_};
}

EXECUTOR_HOT Time TaskPorts::origin_of(const detail::ChainLink& link) const noexcept {
    if (!link.input) return released_at_;
    const detail::InputCell& cell = input_cells_[*link.input];
    return cell.valid && cell.fresh ? readings_[*link.input].slot->origins[link.chain] : never;
}

std::uint64_t TaskPorts::settled() const noexcept {
    return finished_.load(std::memory_order_acquire) + (is_triggered() ? readings_[0].subscription->dropped() : 0);
}

std::uint64_t TaskPorts::released() const noexcept {
    return is_triggered() ? readings_[0].subscription->offered() : periods_.value();
}

TaskStats TaskPorts::stats() {
    if (ended_ != never) book();
    return {.name = std::string{config_.name},
            .runs = runs_.value(),
            .skipped = skipped_.value(),
            .dropped = released() - finished_.load(std::memory_order_acquire) + missed_periods_.value(),
            .failures = failures_.value(),
            .deadline_misses = deadline_misses_.value(),
            .budget_overruns = budget_overruns_.value(),
            .delay = histograms_->delay.summary(),
            .run_time = histograms_->run_time.summary()};
}

}  // namespace executor::runtime
