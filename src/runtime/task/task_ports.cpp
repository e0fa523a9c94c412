#include "src/runtime/task/task_ports.hpp"

#include <algorithm>

#include "src/core/hot_path.hpp"
#include "src/core/period.hpp"

namespace executor::runtime {
namespace {

EXECUTOR_HOT Time origin_of(const Run& run, const detail::ChainLink& link) noexcept {
    if (!link.input) return run.released_at;
    const detail::InputCell& cell = run.inputs[*link.input];
    return cell.valid && cell.fresh ? run.slots[*link.input]->origins[link.chain] : never;
}

}  // namespace

EXECUTOR_HOT bool Run::inputs_valid() const noexcept { return std::ranges::all_of(inputs, &detail::InputCell::valid); }

EXECUTOR_HOT void Run::warm_up() const noexcept {
    prefetch(slots.data(), slots.size() * sizeof(void*));
    prefetch(inputs.data(), inputs.size() * sizeof(detail::InputCell));
    prefetch(outputs.data(), outputs.size() * sizeof(detail::OutputCell));
}

EXECUTOR_HOT void TaskPorts::warm_up_outputs(const Run& run) const noexcept {
    for (std::size_t i = 0; i < writings_.size(); ++i) {
        const ipc::Slot* slot = run.slots[readings_.size() + i];
        prefetch_for_write(slot);
        prefetch_for_write(&slot->readers);
        prefetch_for_write(slot->origins.data());
        const std::size_t bytes = std::min(writings_[i]->config().size, 16 * cache_line);
        for (std::size_t line = 0; line < bytes; line += cache_line) prefetch_for_write(slot->payload + line);
    }
}

TaskPorts::TaskPorts(const detail::TaskConfig& config, std::span<const std::shared_ptr<ipc::Topic>> topics,
                     std::span<monitor::Chain> chains, IWaker& waker)
    : config_{config}, chains_{chains} {
    if (ProfilerRanges::are_wanted()) ranges_ = std::make_unique<ProfilerRanges>(config.name);
    for (const std::size_t index : config.inputs) {
        ipc::Topic& topic = *topics[index];
        const bool triggers = is_triggered() && readings_.empty();
        readings_.push_back({&topic, triggers ? &topic.subscribe(topic.config().depth, &waker, config.drops_newest)
                                              : &topic.subscribe(1, nullptr)});
    }
    for (const std::size_t index : config.outputs) writings_.push_back(topics[index].get());
    if (config.place.kind != detail::Place::Kind::gpu) return;
    for (const auto ports : {config.inputs, config.outputs}) {
        for (const std::size_t index : ports) topics[index]->add_slots(ipc::detail::slots_for_stage(config.in_flight));
    }
}

void TaskPorts::start(Time now, Duration budget) {
    budget_ = budget;
    histograms_ = std::make_unique<Histograms>();
    if (!is_triggered()) next_release_ = now;
}

EXECUTOR_HOT Time TaskPorts::due() const noexcept {
    if (unbooked_.ended != never) return unbooked_.ended;
    if (is_triggered()) return readings_[0].subscription->empty() ? never : unbooked_.began;
    return closed_.load(std::memory_order_relaxed) ? never : next_release_;
}

EXECUTOR_HOT bool TaskPorts::release(Run& run, Time now) noexcept {
    if (is_triggered()) {
        ipc::Slot* const trigger = readings_[0].subscription->take();
        if (trigger == nullptr) return false;
        run.slots[0] = trigger;
        run.released_at = trigger->stamp.committed;
        return true;
    }
    if (now < due()) return false;
    missed_periods_.add(advance_releases(next_release_, config_.period, now) - 1);
    periods_.add();
    run.released_at = next_release_ - config_.period;
    return true;
}

EXECUTOR_HOT bool TaskPorts::begin(Run& run, Time now) noexcept {
    if (unbooked_.ended != never) book();
    if (!release(run, now)) return false;
    run.began = now;
    run.abandoned = false;
    if (ranges_) run.profiler_range = ranges_->begin();
    for (std::size_t i = 0; i < readings_.size(); ++i) {
        Reading& reading = readings_[i];
        bool fresh = i == 0 && is_triggered();
        if (!fresh) {
            if (ipc::Slot* const newer = reading.subscription->take()) {
                if (reading.latest != nullptr) reading.latest->release();
                reading.latest = newer;
                fresh = true;
            }
            run.slots[i] = reading.latest;
            if (reading.latest != nullptr) reading.latest->share();
        }
        const ipc::Stamp stamp = run.slots[i] != nullptr ? run.slots[i]->stamp : ipc::Stamp{};
        run.inputs[i] = {.payload = stamp.valid ? run.slots[i]->payload : reading.topic->zeros(),
                         .first_frame = stamp.first_frame,
                         .last_frame = stamp.last_frame,
                         .valid = stamp.valid,
                         .fresh = fresh};
    }
    claim_outputs(run);
    return true;
}

EXECUTOR_HOT void TaskPorts::claim_outputs(Run& run) noexcept {
    for (std::size_t i = 0; i < writings_.size(); ++i) {
        ipc::Slot& slot = writings_[i]->claim();
        run.slots[readings_.size() + i] = &slot;
        run.outputs[i] = {.payload = slot.payload};
    }
}

void TaskPorts::set_aside(Run& run, std::span<ipc::Slot*> slots) noexcept {
    run.abandoned = true;
    std::ranges::copy(run.slots, slots.begin());
    for (ipc::Slot* slot : slots.first(readings_.size())) slot->share();
    claim_outputs(run);
}

void TaskPorts::take_back(std::span<ipc::Slot* const> slots) noexcept {
    for (ipc::Slot* slot : slots.first(readings_.size())) slot->release();
    for (std::size_t i = 0; i < writings_.size(); ++i) writings_[i]->give_back(*slots[readings_.size() + i]);
}

EXECUTOR_HOT Time TaskPorts::missed_at(const Run& run) const noexcept {
    const bool is_judged = config_.deadline > Duration::zero() && is_judged_;
    return is_judged ? run.released_at + config_.deadline + Duration{1} : never;
}

EXECUTOR_HOT void TaskPorts::finish(Run& run, Time now, Outcome outcome) noexcept {
    commit_outputs(run, now, outcome);
    for (const detail::ChainLink& link : config_.links) {
        if (link.ends && outcome == Outcome::ran) chains_[link.chain].arrive({origin_of(run, link), now, now});
    }
    if (ranges_) ranges_->end(run.profiler_range);
    if (unbooked_.ended != never) book();
    unbooked_ = {run.released_at, run.began, outcome == Outcome::skipped ? never : now};
    if (records_ != nullptr) describe(run, outcome);
    for (ipc::Slot* slot : std::span{run.slots}.first(readings_.size())) {
        if (slot != nullptr) slot->release();
    }
    if (outcome == Outcome::failed) failures_.add();
    if (outcome == Outcome::skipped) skipped_.add();
    finished_.store(finished_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

EXECUTOR_HOT void TaskPorts::describe(const Run& run, Outcome outcome) noexcept {
    unbooked_.cause = cause_of(run);
    unbooked_.failed = outcome == Outcome::failed;
    unbooked_.abandoned = run.abandoned;
    if (is_triggered()) unbooked_.fed = run.released_at;
    for (const detail::ChainLink& link : config_.links) {
        if (!link.input || !run.inputs[*link.input].fresh) continue;
        unbooked_.input = static_cast<std::uint16_t>(*link.input);
        unbooked_.fed = run.slots[*link.input]->stamp.committed;
    }
}

void TaskPorts::book() noexcept {
    RunRecord run = unbooked_;
    unbooked_.ended = never;
    runs_.add();
    histograms_->delay.record(run.began - run.released);
    histograms_->run_time.record(run.ended - run.began);
    run.is_late = is_judged_ && config_.deadline > Duration::zero() && run.ended - run.released > config_.deadline;
    run.is_over_budget = is_judged_ && budget_ > Duration::zero() && run.ended - run.began > budget_;
    if (run.is_late) deadline_misses_.add();
    if (run.is_over_budget) budget_overruns_.add();
    const bool overran = run.is_late || (run.is_over_budget && run.ended - run.began > 2 * budget_);
    streak_.store(overran ? overruns_in_a_row() + 1 : 0, std::memory_order_relaxed);
    if (records_ != nullptr) records_->write(run);
}

EXECUTOR_HOT void TaskPorts::warm_up() const noexcept {
    prefetch(this, sizeof *this);
    prefetch(&config_, sizeof config_);
    prefetch(config_.links.data(), config_.links.size_bytes());
    prefetch(readings_.data(), readings_.size() * sizeof(Reading));
    for (const ipc::Topic* topic : writings_) topic->warm_up();
}

EXECUTOR_HOT void TaskPorts::commit_outputs(const Run& run, Time now, Outcome outcome) noexcept {
    ipc::Stamp stamp = stamp_of_inputs(run);
    stamp.committed = now;
    for (std::size_t i = 0; i < writings_.size(); ++i) {
        ipc::Slot& slot = *run.slots[readings_.size() + i];
        const detail::Written written = run.outputs[i].written;
        if (written == detail::Written::nothing && outcome == Outcome::ran && run.inputs_valid()) {
            writings_[i]->give_back(slot);
            continue;
        }
        stamp.valid = written == detail::Written::value && outcome == Outcome::ran;
        std::ranges::fill(slot.origins, never);
        for (const detail::ChainLink& link : config_.links) slot.origins[link.chain] = origin_of(run, link);
        writings_[i]->commit(slot, stamp);
    }
}

EXECUTOR_HOT ipc::Stamp TaskPorts::stamp_of_inputs(const Run& run) const noexcept {
    if (is_triggered()) return run.slots[0]->stamp;
    ipc::Stamp span{.first_frame = never, .last_frame = Time::min()};
    for (const detail::InputCell& cell : run.inputs) {
        if (!cell.valid) continue;
        span.first_frame = std::min(span.first_frame, cell.first_frame);
        span.last_frame = std::max(span.last_frame, cell.last_frame);
    }
    return span.first_frame != never ? span : ipc::Stamp{.first_frame = run.released_at, .last_frame = run.released_at};
}

std::uint64_t TaskPorts::settled() const noexcept {
    return finished_.load(std::memory_order_acquire) + (is_triggered() ? readings_[0].subscription->dropped() : 0);
}

std::uint64_t TaskPorts::released() const noexcept {
    return is_triggered() ? readings_[0].subscription->offered() : periods_.value();
}

TaskStats TaskPorts::stats() const {
    const std::uint64_t over = settled();
    return {.name = std::string{config_.name},
            .runs = runs_.value(),
            .skipped = skipped_.value(),
            .dropped = (is_triggered() ? readings_[0].subscription->dropped() : 0) + missed_periods_.value(),
            .failures = failures_.value(),
            .deadline_misses = deadline_misses_.value(),
            .budget_overruns = budget_overruns_.value(),
            .delay = histograms_->delay.summary(),
            .run_time = histograms_->run_time.summary(),
            .waiting = std::max(released(), over) - over};
}

}  // namespace executor::runtime
