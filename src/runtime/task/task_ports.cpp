#include "src/runtime/task/task_ports.hpp"

#include <algorithm>
#include <bit>

#include "src/core/hot_path.hpp"

namespace executor::runtime {
namespace {

EXECUTOR_HOT monitor::Origin origin_of(const Run& run, const detail::ChainLink& link) noexcept {
    if (!link.input) return {run.released_at};
    const detail::InputCell& cell = run.inputs[*link.input];
    if (!cell.valid) return {};
    const monitor::Origin origin = run.slots[*link.input]->origins[link.chain];
    return {origin.time, origin.is_repeat || !cell.fresh};
}

}  // namespace

EXECUTOR_HOT bool Run::inputs_valid() const noexcept {
    return is_in_mode && std::ranges::all_of(inputs, &detail::InputCell::valid);
}

EXECUTOR_HOT void Run::warm_up() const noexcept {
    prefetch(slots.data(), slots.size() * sizeof(void*));
    prefetch(inputs.data(), inputs.size() * sizeof(detail::InputCell));
    prefetch(outputs.data(), outputs.size() * sizeof(detail::OutputCell));
}

EXECUTOR_HOT void TaskPorts::warm_up_outputs(const Run& run, std::size_t most_bytes) const noexcept {
    for (std::size_t i = 0; i < writings_.size(); ++i) {
        const ipc::Slot* slot = run.slots[readings_.size() + i];
        prefetch_for_write(slot);
        prefetch_for_write(&slot->readers);
        prefetch_for_write(slot->origins.data());
        const std::size_t bytes = std::min(writings_[i]->config().size, most_bytes);
        for (std::size_t line = 0; line < bytes; line += cache_line) prefetch_for_write(slot->payload + line);
    }
}

TaskPorts::TaskPorts(const detail::TaskConfig& config, std::span<const std::shared_ptr<ipc::Topic>> topics,
                     std::span<monitor::Chain> chains, IWaker& waker)
    : config_{config}, chains_{chains}, rule_{config.period}, counters_{config.deadline} {
    if (ProfilerRanges::are_wanted()) ranges_ = std::make_unique<ProfilerRanges>(config.name);
    const bool has_one_trigger = config.triggers() == 1 && config.period == Duration::zero();
    for (std::size_t i = 0; i < config.inputs.size(); ++i) {
        const bool triggers = i < config.triggers();
        readings_.emplace_back(*topics[config.inputs[i]], config.reads.empty() ? detail::ReadConfig{} : config.reads[i],
                               triggers ? &waker : nullptr, config.drops_newest, triggers && has_one_trigger);
        // A stored value that it reads back outlasts a run that had no good one.
        if (std::ranges::count(config.outputs, config.inputs[i]) > 0) readings_[i].subscription().skip_invalid();
        if (triggers) rule_.add(readings_[i].subscription());
    }
    for (const std::size_t index : config.outputs) writings_.push_back(topics[index].get());
    // Of its other inputs, a task is meant to see only the latest.
    for (const detail::ChainLink& link : config.links) {
        for (std::size_t i = 0; i < config.triggers(); ++i) {
            if (link.input.value_or(i) != i) continue;
            readings_[i].subscription().carry(
                {&chains[link.chain], &monitor::Chain::dropped, link.input ? std::optional{link.chain} : std::nullopt});
        }
    }
}

void TaskPorts::start(Time now, Duration budget) {
    counters_.start(budget);
    rule_.start(now);
}

EXECUTOR_HOT bool TaskPorts::begin(Run& run, Time now) noexcept {
    counters_.flush();
    const std::uint64_t missed_before = rule_.missed_periods();
    if (modes_ != nullptr ? !release_in_mode(run, now) : !rule_.release(run, now)) return false;
    if (rule_.missed_periods() != missed_before) [[unlikely]]
        lose_periods(rule_.missed_periods() - missed_before, now);
    run.began = now;
    run.abandoned = false;
    if (ranges_) run.profiler_range = ranges_->begin();
    for (std::size_t i = 0; i < readings_.size(); ++i)
        run.slots[i] = readings_[i].show(run.trigger == i ? run.slots[i] : nullptr, now, run.inputs[i]);
    claim_outputs(run);
    return true;
}

/// When its mode has ended, one more release makes the outputs invalid, so that no reader keeps a last good value.
bool TaskPorts::release_in_mode(Run& run, Time now) noexcept {
    const auto look = [&] {
        run.mode = modes_->state();
        run.is_in_mode = executor::detail::has_mode(config_.modes, run.mode.mode);
    };
    look();
    rule_.rest(!run.is_in_mode, now);
    if (!rule_.release(run, now)) {
        if (run.is_in_mode || !has_run_in_mode_) return false;
        rule_.release_now(run, now);
    }
    if (run.trigger) look();  // again, since what wrote the sample may have switched it
    if (std::exchange(has_run_in_mode_, run.is_in_mode) || run.is_in_mode) return true;
    if (run.trigger) readings_[*run.trigger].pass_over(*run.slots[*run.trigger]);
    out_of_mode_.add();
    finished_.fetch_add(1, std::memory_order_release);
    return false;
}

void TaskPorts::request_mode(const Run& run, unsigned mode, Time now) noexcept {
    if (modes_ != nullptr && mode != run.mode.mode && mode < mode_count_) modes_->request(mode, run.mode, now);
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
    if (!config_.writes.empty() && outcome == Outcome::ran) [[unlikely]]
        withhold_unless_finite(run);
    commit_outputs(run, now, outcome);
    for (const detail::ChainLink& link : config_.links) {
        if (link.ends && outcome == Outcome::ran) chains_[link.chain].arrive(origin_of(run, link), now, now);
        if (outcome != Outcome::ran && run.is_in_mode)
            chains_[link.chain].lose(&monitor::Chain::abandoned, origin_of(run, link));
    }
    if (ranges_) ranges_->end(run.profiler_range);
    if (!run.is_in_mode) [[unlikely]] {
        out_of_mode_.add();
    } else if (RunRecord* const record = counters_.note(run, now, outcome)) {
        add_cause(*record, run);
    }
    for (ipc::Slot* slot : std::span{run.slots}.first(readings_.size())) {
        if (slot != nullptr) slot->release();
    }
    finished_.store(finished_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

EXECUTOR_HOT void TaskPorts::add_cause(RunRecord& record, const Run& run) const noexcept {
    record.cause = cause_of(run);
    if (run.trigger) record.fed = run.released_at;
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
        if (run.outputs[i].sends > 1 || run.outputs[i].nan_sends > 0 || !config_.writes.empty()) [[unlikely]]
            count_sends(run.outputs[i], i);
        const bool is_left = written == detail::Written::nothing && outcome == Outcome::ran && run.inputs_valid();
        stamp.valid = written == detail::Written::value && outcome == Outcome::ran;
        stamp.is_silence = written == detail::Written::silence && outcome == Outcome::ran;
        stamp.frames = stamp.valid ? static_cast<std::uint16_t>(run.outputs[i].frames) : 0;
        if (!stamp.valid && !config_.writes.empty() && config_.writes[i].is_state) [[unlikely]] {
            writings_[i]->give_back(slot);
            continue;
        }
        pass_chains_on(run, i, stamp.valid, !stamp.valid && !stamp.is_silence && !is_left && outcome == Outcome::ran);
        if (is_left) {
            writings_[i]->give_back(slot);
            unwritten_.add();
        } else {
            writings_[i]->commit(slot, stamp);
        }
    }
}

void TaskPorts::withhold_unless_finite(Run& run) noexcept {
    constexpr std::uint32_t exponent = 0x7F800000;
    std::uint32_t others = 0;
    for (std::size_t i = 0; i < writings_.size(); ++i) {
        if (!config_.writes[i].must_be_finite || run.outputs[i].written != detail::Written::value) continue;
        const std::span numbers{static_cast<const float*>(run.outputs[i].payload),
                                writings_[i]->config().size / sizeof(float)};
        for (const float number : numbers)
            others += (std::bit_cast<std::uint32_t>(number) & exponent) == exponent ? 1U : 0U;
    }
    if (others == 0) return;
    nan_sends_.add();
    for (detail::OutputCell& cell : run.outputs) cell.written = detail::Written::invalid;
}

void TaskPorts::count_sends(const detail::OutputCell& cell, std::size_t output) noexcept {
    nan_sends_.add(cell.nan_sends);
    if (config_.writes.empty() || config_.writes[output].frames == 0) {
        replaced_sends_.add(std::max(cell.sends, 1U) - 1);
    } else {
        refused_sends_.add(cell.sends - cell.frames - cell.nan_sends);
        if (cell.written != detail::Written::value) replaced_sends_.add(cell.frames);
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
    if (run.trigger) return run.slots[*run.trigger]->stamp;
    ipc::Stamp span{.first_frame = never, .last_frame = Time::min()};
    for (std::size_t i = 0; i < readings_.size(); ++i) {
        const detail::InputCell& cell = run.inputs[i];
        if (!cell.valid || readings_[i].is_own()) continue;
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
    stats.refused_sends = refused_sends_.value();
    stats.out_of_mode = out_of_mode_.value();
    for (const Reading& reading : readings_) stats.stale_reads += reading.stale();
    counters_.fill(stats);
    return stats;
}

}  // namespace executor::runtime
