#include "tools/hil/sequencer.hpp"

#include <fmt/core.h>

#include "src/support/stop_signals.hpp"
#include "src/support/text.hpp"
#include "tools/hil/names.hpp"
#include "tools/hil/values.hpp"

namespace executor::hil {
namespace {

using namespace std::chrono_literals;

/// How far frames are handed over ahead: while an answer is awaited, and so how late the next step can begin; and else.
constexpr Duration short_stride = 2ms;
constexpr Duration long_stride = 100ms;
constexpr Duration counter_period = 50ms;
/// How long the answer to a stimulus at a scenario's very end is watched.
constexpr Duration last_answer = 100ms;
/// While there is no step: how late the next one can begin, and how long it still counts as following at once.
constexpr Duration idle_stride = 500us;
constexpr Duration longest_hesitation = 100ms;

Duration after(Duration now, Duration length) { return std::chrono::ceil<std::chrono::microseconds>(now + length); }

/// How long it keeps frames from the system.
std::optional<Duration> silence_of(const FrameFault& fault) {
    if (fault.kind == FrameFault::Kind::silence) return fault.length;
    return fault.kind == FrameFault::Kind::delay ? std::optional{fault.delay} : std::nullopt;
}

}  // namespace

Sequencer::Sequencer(const Scenario& scenario, IRig& rig, Program* program, Way way, Plots& plots, Listener listener)
    : system_{*scenario.system},
      rig_{rig},
      program_{program},
      way_{way},
      plots_{plots},
      ask_{[this](std::size_t channel, const can::Frame& frame) -> std::uint64_t {
          if (!checksums_) return 0;
          const auto checksum = program_->checksum(system_.channels[channel].name, frame);
          if (!checksum) checksums_ = checksum.error();
          return checksum ? *checksum : 0;
      }},
      restbus_{scenario, ask_},
      publisher_{scenario},
      listener_{std::move(listener)},
      silences_{.channels = std::vector<Duration>(system_.channels.size()),
                .is_ecu = program == nullptr,
                .is_recording = way == Way::recording} {
    for (std::size_t i = 0; way == Way::recording && i < system_.channels.size(); ++i) silences_.unrecorded.insert(i);
    for (const MessageRef& message : inputs_of(system_)) {
        if (program_ == nullptr && way_ != Way::recording && needs_program(message))
            blocked_ = fmt::format("only the system's program can compute the checksum of {}", message.name);
    }
    for (const Step& step : scenario.steps) {
        const auto* expectation = std::get_if<Expectation>(&step.action);
        if (expectation == nullptr) continue;
        for (const Condition* condition : expectation->conditions()) {
            if (condition->field) probes_.add(*condition->field);
        }
    }
}

Result<void> Sequencer::take(const Step& step, StepOutcome& outcome) {
    outcome.began = outcome.ended = now_;
    if (const std::string why = blocked_.empty() ? obstacle(step) : blocked_; !why.empty()) {
        outcome.seen = why;
        // What follows a fault that did not happen proves nothing.
        if (outcome.is_fault && blocked_.empty())
            blocked_ = fmt::format("it follows the skipped step of line {}", outcome.line);
        const auto* expectation = std::get_if<Expectation>(&step.action);
        if (!blocked_.empty() || expectation == nullptr || expectation->length == to_the_end) return {};
        return pass(after(now_, expectation->length));
    }
    if (const auto* request = std::get_if<Request>(&step.action)) return ask(*request, outcome);
    if (outcome.is_expectation) return watch(step, outcome);
    if (const auto* wait = std::get_if<Wait>(&step.action)) {
        outcome.ended = now_ + wait->length;
        EXECUTOR_TRY(pass(outcome.ended));
    } else {
        stimulate(step, outcome);
    }
    outcome.verdict = Verdict::passed;
    outcome.seen.clear();
    return {};
}

Result<void> Sequencer::pass(Duration until) { return run_until(after(until, 0ns), nullptr); }

Result<void> Sequencer::idle() {
    if (!idle_since_) {
        idle_since_ = now_;
        if (stimuli_end_ || !answered_at_) {
            answered_at_ = now_;
            spare_.clear();
        }
    }
    if (now_ - *idle_since_ > longest_hesitation) forget_the_past();
    return stride(now_ + idle_stride, nullptr);
}

Result<void> Sequencer::finish() {
    const bool is_cut_short = !blocked_.empty();
    if (way_ == Way::recording && !watches_.empty() && !is_cut_short) EXECUTOR_TRY(pass(to_the_end));
    if (stimuli_end_ && !is_cut_short) EXECUTOR_TRY(pass(after(*stimuli_end_, time_to_answer())));
    while (!watches_.empty()) {
        StepOutcome& outcome = *watches_.back().outcome;
        if (is_cut_short) EXECUTOR_TRY(read_counter(*watches_.back().check));
        const bool stands = !is_cut_short || watches_.back().check->is_decided();
        EXECUTOR_TRY(close_last_watch());
        if (stands) continue;
        outcome.verdict = Verdict::skipped;
        outcome.seen = "a skipped step cut it short";
    }
    return program_ != nullptr ? program_->check() : Result<void>{};
}

Duration Sequencer::time_to_answer() const {
    Duration longest{};
    for (const Watch& watch : watches_) {
        const Expectation& expectation = watch.check->expectation;
        if (expectation.from || expectation.trigger) longest = std::max(longest, expectation.most);
    }
    return last_answer + longest;
}

bool Sequencer::needs_program(const MessageRef& message) const {
    const can::detail::ProtectionConfig* protection = protection_of(system_, message);
    return protection != nullptr && protection->method == can::detail::Checksum::function;
}

std::string Sequencer::obstacle(const Step& step) const {
    if (std::holds_alternative<BusOff>(step.action) && way_ == Way::real_buses)
        return "software cannot drive a real controller bus-off";
    if (program_ != nullptr) return {};
    const bool is_recorded = way_ == Way::recording;
    if (const auto* request = std::get_if<Request>(&step.action)) {
        if (is_recorded) return "a recording cannot be asked";
        return request->kind == Request::Kind::unlock ? "only the system's program knows the key" : "";
    }
    if (!is_recorded && step.is_any_of<StageFault, Order, Publication>())
        return "the rig cannot reach into another ECU";
    const auto* expectation = std::get_if<Expectation>(&step.action);
    if (expectation == nullptr) return {};
    const std::string other = is_recorded ? "a recording of frames" : "another ECU";
    for (const Condition* condition : expectation->conditions()) {
        if (condition->is_probed()) return other + " does not show its mode or its topics";
        if (condition->is_counter()) return other + " does not show its counters";
    }
    if (expectation->kind == Expectation::Kind::protection && needs_program(*expectation->condition.message))
        return "only the system's program can compute this checksum";
    return {};
}

void Sequencer::stimulate(const Step& step, StepOutcome& outcome) {
    using can::Event;
    has_assumed_ = way_ == Way::recording;
    const auto last = [&](Duration length) {
        outcome.ended = now_ + length;
        note_stimulus(length == to_the_end ? now_ : outcome.ended);
    };
    const auto excuse = [&](Duration& until, Duration length) { until = std::max(until, now_ + length); };
    if (const auto* play = std::get_if<Play>(&step.action)) {
        for (const Curve& curve : play->curves) note_stimulus(restbus_.play(curve, now_));
    } else if (const auto* send = std::get_if<Send>(&step.action)) {
        restbus_.apply(*send, now_);
        last(send->every > Duration::zero() ? send->length : Duration::zero());
    } else if (const auto* fault = std::get_if<FrameFault>(&step.action)) {
        restbus_.apply(*fault, now_);
        if (const auto silence = silence_of(*fault)) excuse(silences_.routes, *silence);
        last(fault->length);
    } else if (const auto* flood = std::get_if<Flood>(&step.action)) {
        restbus_.apply(*flood, now_);
        // Any less leaves room, and whether the system uses that is what a flood tests.
        if (flood->load >= 1)
            excuse(way_ == Way::virtual_time ? silences_.routes : silences_.channels[flood->channel], flood->length);
        last(flood->length);
    } else if (const auto* off = std::get_if<BusOff>(&step.action)) {
        const Duration left = restbus_.apply(*off, now_);
        const Event up{.kind = Event::Kind::link, .name = system_.channels[off->channel].name};
        inject({.kind = up.kind, .name = up.name, .link = can::Link::no_carrier}, left, up);
        for (Duration* until : {&silences_.channels[off->channel], &silences_.routes})
            excuse(*until, left + system_.channels[off->channel].restart.at_most);
        last(off->length);
    } else if (const auto* stage = std::get_if<StageFault>(&step.action)) {
        const Event::Kind kind = stage->takes ? Event::Kind::slow : Event::Kind::fail;
        inject({{}, kind, stage->stage, stage->takes.value_or(0ns)}, stage->length, {{}, kind, stage->stage});
        last(stage->length);
    } else if (const auto* order = std::get_if<Order>(&step.action)) {
        tell(order->events);
        has_untaken_switch_ |= order->events[0].kind != Event::Kind::tune;
        note_stimulus(now_);
    } else if (const auto* publication = std::get_if<Publication>(&step.action)) {
        publisher_.begin(*publication, now_);
        tell(publisher_.emit(now_));
        last(publication->length);
    }
}

Result<void> Sequencer::ask(const Request& request, StepOutcome& outcome) {
    EXECUTOR_TRY(requester_.take(request, outcome));
    if (request.kind != Request::Kind::fault) note_stimulus(now_);
    return {};
}

Result<Duration> Sequencer::pass_for_tester(const std::optional<BusFrame>& frame, Duration length) {
    if (frame) restbus_.post(*frame, now_);
    EXECUTOR_TRY(run_until(after(now_, length), nullptr));
    return now_;
}

void Sequencer::note_stimulus(Duration end) {
    stimuli_end_ = std::max(stimuli_end_.value_or(end), end);
    idle_since_.reset();
}

void Sequencer::inject(can::Event event, Duration length, can::Event ending) {
    // It replaces an earlier fault of its kind, and with that its end.
    std::erase_if(endings_,
                  [&](const can::Event& other) { return other.kind == event.kind && other.name == event.name; });
    tell({std::move(event)});
    ending.time = Time{after(now_, length)};
    if (length != to_the_end) endings_.push_back(std::move(ending));
}

void Sequencer::tell(std::vector<can::Event> events) {
    std::string orders;
    for (can::Event& event : events) {
        event.time = Time{now_};
        can::append_event(orders, events_.emplace_back(std::move(event)));
    }
    if (!orders.empty() && program_ != nullptr) program_->tell(orders);
}

void Sequencer::show_value(const Probes::Value& value) {
    for (const Watch& watch : watches_) {
        for (const Condition* condition : watch.check->expectation.conditions()) {
            if (value.field != nullptr ? condition->field == *value.field : condition->is_mode)
                watch.check->read(*condition, value.text, value.time);
        }
    }
}

Result<std::optional<Probes::Value>> Sequencer::probe(const std::optional<FieldRef>& field) {
    if (field && probes_.add(*field)) {
        const auto values = probes_.read();
        EXECUTOR_TRY(values);
        for (const Probes::Value& value : *values) show_value(value);
    }
    return probes_.latest(field, now_);
}

/// A value from before a stimulus is no answer to it, but the mode is a state.
void Sequencer::show_latest(Check& check, const Condition& condition) {
    const auto latest = condition.is_probed() ? probes_.latest(condition.field, now_) : std::nullopt;
    if (!latest) return;
    if (condition.is_mode ? !has_untaken_switch_ : !stimuli_end_ || (idle_since_ && latest->time >= *idle_since_))
        check.read(condition, latest->text, latest->time);
}

Result<void> Sequencer::watch(const Step& step, StepOutcome& outcome) {
    const auto& expectation = std::get<Expectation>(step.action);
    const std::vector<const Condition*> conditions = expectation.conditions();
    for (const Condition* condition : conditions) {
        if (condition->field) EXECUTOR_TRY(probe(condition->field));
    }
    Plot& plot = plots_.of(expectation, step.line);
    outcome.plot = plot.chart.title;
    outcome.is_open = true;
    const bool is_awaited = expectation.kind == Expectation::Kind::expect;
    const bool awaits_frame = is_awaited && expectation.condition.counter.empty();
    // What came before a stimulus is no answer to it.
    const bool follows_answer = answered_at_ && (idle_since_ || !(awaits_frame && stimuli_end_));
    if (awaits_frame && follows_answer) outcome.began = *answered_at_;
    const Duration until = after(outcome.began, expectation.length);
    Check& check =
        *watches_
             .emplace_back(Watch{make_check({expectation, outcome, plot, system_, silences_, latest_}, ask_), &outcome})
             .check;
    EXECUTOR_TRY(read_counter(check));
    for (const Condition* condition : conditions) show_latest(check, *condition);
    if (follows_answer) show_spare_frames(check, until);
    if (expectation.length == to_the_end) return {};
    EXECUTOR_TRY(run_until(until, is_awaited ? &check : nullptr));
    return close_last_watch();
}

void Sequencer::show_spare_frames(Check& check, Duration until) {
    for (auto spare = spare_.begin(); spare != spare_.end() && spare->time() <= until; ++spare) {
        check.show(*spare);
        if (check.expectation.kind != Expectation::Kind::expect || !check.is_decided()) continue;
        if (!check.expectation.condition.counter.empty()) return;
        answered_at_ = spare->time();
        spare_.erase(spare_.begin(), spare + 1);
        return;
    }
}

Result<void> Sequencer::close_last_watch() {
    const Watch last = std::move(watches_.back());
    watches_.pop_back();
    if (now_ > last.outcome->began) EXECUTOR_TRY(read_counter(*last.check));
    const Duration length = last.check->expectation.length;
    const bool is_cut_off =
        length == to_the_end ? last.outcome->began >= rig_.end() : last.outcome->began + length > rig_.end();
    if (!last.check->is_decided() && is_cut_off) {
        last.outcome->seen = "the recording ends at " + show_time(rig_.end());
    } else if (!last.check->is_decided()) {
        last.check->close(now_);
    }
    last.outcome->is_open = false;
    last.outcome->ended = now_;
    return {};
}

Result<void> Sequencer::read_counter(Check& check) {
    const Condition& condition = check.expectation.condition;
    if (!condition.is_counter() || check.is_decided()) return {};
    const auto value = program_->counter(condition.counter);
    if (!value && value.error().message.empty()) {
        return Error{fmt::format("{}:{}:{}: there is no counter '{}'", condition.location.file->path.string(),
                                 condition.location.line, condition.location.column, excerpt(condition.counter)),
                     value.error().hint};
    }
    EXECUTOR_TRY(value);
    check.read(condition, *value, now_);
    counters_due_ = now_ + counter_period;
    return {};
}

Duration Sequencer::next_stop(Duration until, const Check* awaited, bool is_idle) const {
    const auto reads_counter = [](const Watch& watch) {
        return watch.check->expectation.condition.is_counter() && !watch.check->is_decided();
    };
    Duration stop = std::min(until, now_ + long_stride);
    if (std::ranges::any_of(watches_, reads_counter)) stop = std::min(stop, std::max(counters_due_, now_ + 1us));
    for (const can::Event& ending : endings_) stop = std::min(stop, ending.time.time_since_epoch());
    if (program_ != nullptr) stop = std::min(stop, std::max(after(publisher_.next(), 0ns), now_ + 1us));
    if (awaited == nullptr || way_ == Way::recording) return stop;
    return std::min(stop, is_idle ? restbus_.next() : now_ + short_stride);
}

void Sequencer::forget_the_past() {
    answered_at_.reset();
    spare_.clear();
    stimuli_end_.reset();
    idle_since_.reset();
}

Result<void> Sequencer::run_until(Duration until, const Check* awaited) {
    while (now_ < std::min(until, rig_.end()) && (awaited == nullptr || !awaited->is_decided())) {
        forget_the_past();
        EXECUTOR_TRY(stride(until, awaited));
    }
    return {};
}

Result<void> Sequencer::stride(Duration until, const Check* awaited) {
    if (stopping) return Error{"it was interrupted"};
    has_untaken_switch_ = false;
    if (program_ != nullptr) tell(publisher_.emit(now_));
    const bool is_recorded = way_ == Way::recording;
    // Up to the next frame of its own, the rig can stop the moment that the answer comes.
    const bool is_idle = awaited != nullptr && !awaited->expectation.condition.is_probed() &&
                         (is_recorded || restbus_.next() > now_ + short_stride);
    const Duration stop = next_stop(until, awaited, is_idle);

    const std::vector<BusFrame> ours = is_recorded ? std::vector<BusFrame>{} : restbus_.emit(now_, stop);
    EXECUTOR_TRY(checksums_);
    const auto reached = rig_.advance(ours, stop, is_idle, ahead_);
    if (!reached) {
        // These may be what brought the program down.
        std::ranges::stable_sort(ahead_, {}, &BusFrame::time);
        std::ranges::for_each(ahead_, listener_);
        now_ = stop;
        return reached.error();
    }
    now_ = std::max<Duration>(now_, std::chrono::ceil<std::chrono::microseconds>(*reached));
    const auto values = probes_.read();
    EXECUTOR_TRY(values);
    silences_.modes = probes_.recent_modes();
    // Frames since the counter was last read may have come after its change, so the next step gets them.
    const bool awaits_counter = awaited != nullptr && !awaited->expectation.condition.counter.empty();
    const auto first = awaits_counter ? std::ranges::min_element(ahead_, {}, &BusFrame::time) : ahead_.end();
    if (first != ahead_.end() && first->time() <= now_) {
        answered_at_ = first->time();
        counters_due_ = now_;
    }
    show_frames(*values, awaits_counter ? nullptr : awaited);
    // The time of a field or of the mode is known.
    if (awaits_counter && awaited->expectation.condition.is_probed() && awaited->is_decided())
        std::erase_if(spare_, [&](const BusFrame& seen) { return seen.time() <= awaited->decided_at(); });
    return catch_up();
}

/// Ends the faults and reads the counters that are due.
Result<void> Sequencer::catch_up() {
    EXECUTOR_TRY(checksums_);
    if (program_ != nullptr && way_ == Way::real_buses) EXECUTOR_TRY(program_->check());
    for (const can::Event& ending : std::vector{endings_}) {
        if (ending.time <= Time{now_}) inject(ending, to_the_end, {});
    }
    if (now_ < counters_due_) return {};
    for (const Watch& watch : watches_) EXECUTOR_TRY(read_counter(*watch.check));
    return {};
}

void Sequencer::show_frame(const BusFrame& seen, const Check* awaited) {
    silences_.has_heard_system = silences_.has_heard_system || seen.is_from_system();
    if (way_ == Way::recording) silences_.unrecorded.erase(seen.channel);
    latest_.see(seen);
    if (answered_at_) spare_.push_back(seen);
    for (const Watch& watch : watches_) watch.check->show(seen);
    if (!answered_at_ && awaited != nullptr && awaited->is_decided()) answered_at_ = seen.time();
    listener_(seen);
}

void Sequencer::show_frames(std::span<const Probes::Value> values, const Check* awaited) {
    if (!std::ranges::is_sorted(ahead_, {}, &BusFrame::time)) std::ranges::stable_sort(ahead_, {}, &BusFrame::time);
    const auto later = std::ranges::upper_bound(ahead_, now_, {}, &BusFrame::time);
    for (const BusFrame& seen : std::span{ahead_.begin(), later}) {
        // Within one moment, the rig's frames lead to values, and those to the system's frames.
        const Duration before = seen.time() + (seen.is_from_rig ? 0ns : 1ns);
        for (; !values.empty() && values[0].time < before; values = values.subspan(1)) show_value(values[0]);
        show_frame(seen, awaited);
        requester_.show(seen);
        // Beside a real ECU, the node that a transfer is for may be real too.
        if (const auto whole = restbus_.hear(seen, program_ != nullptr)) show_frame(*whole, awaited);
    }
    for (const Probes::Value& value : values) show_value(value);
    for (const Watch& watch : watches_) watch.check->pass_time(now_);
    ahead_.erase(ahead_.begin(), later);
}

}  // namespace executor::hil
