#include "src/runtime/task/task_ports.hpp"

#include <algorithm>

#include "src/core/hot_path.hpp"

namespace executor::runtime {
namespace {

bool has_trigger(const detail::TaskConfig& config) noexcept {
    return config.period == Duration::zero() && !config.leader;
}

EXECUTOR_HOT monitor::Origin origin_of(const Run& run, const detail::ChainLink& link) noexcept {
    if (!link.input) return {run.released_at};
    const detail::InputCell& cell = run.inputs[*link.input];
    if (!cell.valid) return {};
    const monitor::Origin origin = run.slots[*link.input]->origins[link.chain];
    return {origin.time, origin.is_repeat || !cell.fresh};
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
    : config_{config},
      chains_{chains},
      readings_{subscribe(config, topics, waker)},
      rule_{has_trigger(config) ? readings_[0].subscription : nullptr, config.period},
      counters_{config.deadline} {
    if (ProfilerRanges::are_wanted()) ranges_ = std::make_unique<ProfilerRanges>(config.name);
    for (const std::size_t index : config.outputs) writings_.push_back(topics[index].get());
    // Of its other inputs, a task is meant to see only the latest.
    for (const detail::ChainLink& link : config.links) {
        if (!has_trigger(config) || link.input.value_or(0) != 0) continue;
        readings_[0].subscription->carry(
            {&chains[link.chain], &monitor::Chain::dropped, link.input ? std::optional{link.chain} : std::nullopt});
    }
}

std::vector<TaskPorts::Reading> TaskPorts::subscribe(const detail::TaskConfig& config,
                                                     std::span<const std::shared_ptr<ipc::Topic>> topics,
                                                     IWaker& waker) {
    std::vector<Reading> readings;
    for (const std::size_t index : config.inputs) {
        ipc::Topic& topic = *topics[index];
        const bool triggers = has_trigger(config) && readings.empty();
        readings.push_back({&topic, triggers ? &topic.subscribe(topic.config().depth, &waker, config.drops_newest)
                                             : &topic.subscribe(1, nullptr)});
    }
    return readings;
}

void TaskPorts::start(Time now, Duration budget) {
    counters_.start(budget);
    rule_.start(now);
}

EXECUTOR_HOT bool TaskPorts::begin(Run& run, Time now) noexcept {
    counters_.flush();
    const std::uint64_t missed_before = rule_.missed_periods();
    if (!rule_.release(run, now)) return false;
    if (rule_.missed_periods() != missed_before) [[unlikely]]
        lose_periods(rule_.missed_periods() - missed_before, now);
    run.began = now;
    run.abandoned = false;
    if (ranges_) run.profiler_range = ranges_->begin();
    for (std::size_t i = 0; i < readings_.size(); ++i) {
        Reading& reading = readings_[i];
        bool fresh = i == 0 && rule_.is_triggered();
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

void TaskPorts::lose_periods(std::uint64_t missed, Time now) noexcept {
    for (const detail::ChainLink& link : config_.links) {
        if (!link.input) chains_[link.chain].lose(&monitor::Chain::dropped, {now}, missed);
    }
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

EXECUTOR_HOT void TaskPorts::finish(Run& run, Time now, Outcome outcome) noexcept {
    commit_outputs(run, now, outcome);
    for (const detail::ChainLink& link : config_.links) {
        if (link.ends && outcome == Outcome::ran) chains_[link.chain].arrive(origin_of(run, link), now, now);
        if (outcome != Outcome::ran) chains_[link.chain].lose(&monitor::Chain::abandoned, origin_of(run, link));
    }
    if (ranges_) ranges_->end(run.profiler_range);
    if (RunRecord* const record = counters_.note(run, now, outcome)) add_cause(*record, run);
    for (ipc::Slot* slot : std::span{run.slots}.first(readings_.size())) {
        if (slot != nullptr) slot->release();
    }
    finished_.store(finished_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

EXECUTOR_HOT void TaskPorts::add_cause(RunRecord& record, const Run& run) const noexcept {
    record.cause = cause_of(run);
    if (rule_.is_triggered()) record.fed = run.released_at;
    for (const detail::ChainLink& link : config_.links) {
        if (!link.input || !run.inputs[*link.input].fresh) continue;
        record.input = static_cast<std::uint16_t>(*link.input);
        record.fed = run.slots[*link.input]->stamp.committed;
    }
}

EXECUTOR_HOT void TaskPorts::warm_up() const noexcept {
    prefetch(this, sizeof *this);
    prefetch(&config_, sizeof config_);
    prefetch(config_.links.data(), config_.links.size_bytes());
    prefetch(passed_.data(), passed_.size() * sizeof(Passed));
    prefetch(readings_.data(), readings_.size() * sizeof(Reading));
    for (const ipc::Topic* topic : writings_) topic->warm_up();
}

EXECUTOR_HOT void TaskPorts::commit_outputs(const Run& run, Time now, Outcome outcome) noexcept {
    ipc::Stamp stamp = stamp_of_inputs(run);
    stamp.committed = now;
    for (std::size_t i = 0; i < writings_.size(); ++i) {
        ipc::Slot& slot = *run.slots[readings_.size() + i];
        const detail::Written written = run.outputs[i].written;
        if (run.outputs[i].sends > 1) [[unlikely]]
            replaced_sends_.add(run.outputs[i].sends - 1);
        if (run.outputs[i].nan_sends > 0) [[unlikely]]
            nan_sends_.add(run.outputs[i].nan_sends);
        const bool is_left = written == detail::Written::nothing && outcome == Outcome::ran && run.inputs_valid();
        stamp.valid = written == detail::Written::value && outcome == Outcome::ran;
        pass_chains_on(run, i, stamp.valid, !stamp.valid && !is_left && outcome == Outcome::ran);
        if (is_left) {
            writings_[i]->give_back(slot);
            unwritten_.add();
        } else {
            writings_[i]->commit(slot, stamp);
        }
    }
}

EXECUTOR_HOT void TaskPorts::pass_chains_on(const Run& run, std::size_t output, bool is_valid,
                                            bool is_spoilt) noexcept {
    std::vector<monitor::Origin>& origins = run.slots[readings_.size() + output]->origins;
    std::ranges::fill(origins, monitor::Origin{});
    for (std::size_t i = 0; i < config_.links.size(); ++i) {
        const detail::ChainLink& link = config_.links[i];
        if (link.ends || link.next != config_.outputs[output]) continue;
        const monitor::Origin origin = origin_of(run, link);
        if (is_spoilt) chains_[link.chain].lose(&monitor::Chain::abandoned, origin);
        // A repeat can replace the first result on its way. Where there was none, the chain has ended here.
        Passed& passed = passed_[i];
        if (!origin.is_repeat || origin.time != passed.origin) passed = {origin.time, is_valid};
        if (passed.is_valid) origins[link.chain] = origin;
    }
}

EXECUTOR_HOT ipc::Stamp TaskPorts::stamp_of_inputs(const Run& run) const noexcept {
    if (rule_.is_triggered()) return run.slots[0]->stamp;
    ipc::Stamp span{.first_frame = never, .last_frame = Time::min()};
    for (const detail::InputCell& cell : run.inputs) {
        if (!cell.valid) continue;
        span.first_frame = std::min(span.first_frame, cell.first_frame);
        span.last_frame = std::max(span.last_frame, cell.last_frame);
    }
    return span.first_frame != never ? span : ipc::Stamp{.first_frame = run.released_at, .last_frame = run.released_at};
}

TaskStats TaskPorts::stats() const {
    const std::uint64_t over = settled();
    TaskStats stats{.name = std::string{config_.name},
                    .dropped = rule_.dropped() + rule_.missed_periods(),
                    .waiting = std::max(rule_.released(), over) - over};
    stats.unwritten = unwritten_.value();
    stats.replaced_sends = replaced_sends_.value();
    stats.nan_sends = nan_sends_.value();
    counters_.fill(stats);
    return stats;
}

}  // namespace executor::runtime
