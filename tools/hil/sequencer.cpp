#include "tools/hil/sequencer.hpp"

#include <fmt/core.h>

#include "can/codec/decoder.hpp"
#include "src/support/stop_signals.hpp"
#include "src/support/text.hpp"
#include "tools/hil/names.hpp"

namespace executor::hil {
namespace {

using namespace std::chrono_literals;

/// How far frames are handed over ahead: while an answer is awaited, and so how late the next step can begin; and else.
constexpr Duration short_stride = 2ms;
constexpr Duration long_stride = 100ms;
constexpr Duration counter_period = 50ms;
/// How long the answer to a stimulus at a scenario's very end is watched.
constexpr Duration last_answer = 100ms;
constexpr std::size_t most_stimulus_plots = 12;

Duration after(Duration now, Duration length) { return std::chrono::ceil<std::chrono::microseconds>(now + length); }

/// How long it keeps frames from the system.
std::optional<Duration> silence_of(const FrameFault& fault) {
    if (fault.kind == FrameFault::Kind::silence) return fault.length;
    return fault.kind == FrameFault::Kind::delay ? std::optional{fault.delay} : std::nullopt;
}

}  // namespace

Sequencer::Sequencer(const Scenario& scenario, IRig& rig, Program* program, bool is_virtual, Outcome& outcome,
                     std::function<void(const BusFrame&)> log)
    : scenario_{scenario},
      system_{*scenario.system},
      rig_{rig},
      program_{program},
      is_virtual_{is_virtual},
      outcome_{outcome},
      ask_{[this](std::size_t channel, const can::Frame& frame) -> std::uint64_t {
          if (!checksums_) return 0;
          const auto checksum = program_->checksum(system_.channels[channel].name, frame);
          if (!checksum) checksums_ = checksum.error();
          return checksum ? *checksum : 0;
      }},
      restbus_{scenario, ask_},
      log_{std::move(log)},
      silences_{.channels = std::vector<Duration>(system_.channels.size()), .is_ecu = program == nullptr} {
    plan_plots();
}

Plot& Sequencer::add_plot(Plot plot) {
    const auto known = std::ranges::find(outcome_.plots, plot.title, &Plot::title);
    return known != outcome_.plots.end() ? *known : outcome_.plots.emplace_back(std::move(plot));
}

/// All at once, since the checks refer to them.
void Sequencer::plan_plots() {
    const auto follow = [&](const SignalRef& signal) {
        const std::size_t position = outcome_.plots.size();
        add_plot(plot_for(signal));
        if (outcome_.plots.size() > position) plotted_.emplace_back(signal, position);
    };
    for (const Step& step : scenario_.steps) {
        const auto* expectation = std::get_if<Expectation>(&step.action);
        if (expectation == nullptr) continue;
        expectation->condition.signal ? follow(*expectation->condition.signal)
                                      : void(add_plot(plot_for(*expectation, step.line)));
    }
    const std::size_t most = outcome_.plots.size() + most_stimulus_plots;
    for (const bool changes : {true, false}) {
        for (const Step& step : scenario_.steps) {
            const auto* play = std::get_if<Play>(&step.action);
            for (std::size_t i = 0; play != nullptr && i < play->curves.size() && outcome_.plots.size() < most; ++i) {
                if ((play->curves[i].points.size() > 1) == changes) follow(play->curves[i].signal);
            }
        }
    }
}

Result<void> Sequencer::run() {
    std::string blocked;
    for (const MessageRef& message : inputs_of(system_)) {
        if (program_ == nullptr && needs_program(message))
            blocked = fmt::format("only the system's program can compute the checksum of {}", message.name);
    }
    for (std::size_t i = 0; i < scenario_.steps.size(); ++i) {
        StepOutcome& outcome = outcome_.steps[i];
        outcome.began = outcome.ended = now_;
        if (const std::string why = blocked.empty() ? obstacle(scenario_.steps[i]) : blocked; !why.empty()) {
            outcome.seen = why;
            // What follows a fault that did not happen proves nothing.
            if (outcome.is_fault && blocked.empty())
                blocked = fmt::format("it follows the skipped step of line {}", outcome.line);
            const auto* expectation = std::get_if<Expectation>(&scenario_.steps[i].action);
            if (blocked.empty() && expectation != nullptr && expectation->length != to_the_end)
                EXECUTOR_TRY(run_until(after(now_, expectation->length), nullptr));
            continue;
        }
        EXECUTOR_TRY(take(scenario_.steps[i], outcome));
    }
    return finish(!blocked.empty());
}

Result<void> Sequencer::finish(bool is_cut_short) {
    if (stimuli_end_ && !is_cut_short) EXECUTOR_TRY(run_until(after(*stimuli_end_, time_to_answer()), nullptr));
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
        if (watch.check->expectation.from) longest = std::max(longest, watch.check->expectation.most);
    }
    return last_answer + longest;
}

bool Sequencer::needs_program(const MessageRef& message) const {
    const can::detail::ProtectionConfig* protection = protection_of(system_, message);
    return protection != nullptr && protection->method == can::detail::Checksum::function;
}

std::string Sequencer::obstacle(const Step& step) const {
    if (std::holds_alternative<BusOff>(step.action) && !is_virtual_)
        return "software cannot drive a real controller bus-off";
    if (program_ != nullptr) return {};
    if (std::holds_alternative<StageFault>(step.action)) return "the rig cannot reach into another ECU";
    if (std::holds_alternative<Order>(step.action) || std::holds_alternative<Publication>(step.action))
        return "the rig cannot reach into another ECU";
    if (const auto* request = std::get_if<Request>(&step.action);
        request != nullptr && request->kind == Request::Kind::unlock)
        return "only the system's program knows the key";
    const auto* expectation = std::get_if<Expectation>(&step.action);
    if (expectation == nullptr) return {};
    if (expectation->condition.is_probed()) return "another ECU does not show its mode or its topics";
    if (!expectation->condition.counter.empty()) return "another ECU does not show its counters";
    if (expectation->kind == Expectation::Kind::protection && needs_program(*expectation->condition.message))
        return "only the system's program can compute this checksum";
    return {};
}

Result<void> Sequencer::take(const Step& step, StepOutcome& outcome) {
    using can::Event;
    if (const auto* request = std::get_if<Request>(&step.action)) return ask(*request, outcome);
    if (outcome.is_expectation) return watch(step, outcome);
    const auto last = [&](Duration length) {
        outcome.ended = now_ + length;
        note_stimulus(length == to_the_end ? now_ : outcome.ended);
    };
    const auto excuse = [&](Duration& until, Duration length) { until = std::max(until, now_ + length); };
    if (const auto* wait = std::get_if<Wait>(&step.action)) {
        outcome.ended = now_ + wait->length;
        EXECUTOR_TRY(run_until(after(now_, wait->length), nullptr));
    } else if (const auto* play = std::get_if<Play>(&step.action)) {
        for (const Curve& curve : play->curves) note_stimulus(restbus_.play(curve, now_));
    } else if (const auto* fault = std::get_if<FrameFault>(&step.action)) {
        restbus_.apply(*fault, now_);
        if (const auto silence = silence_of(*fault)) excuse(silences_.routes, *silence);
        last(fault->length);
    } else if (const auto* flood = std::get_if<Flood>(&step.action)) {
        restbus_.apply(*flood, now_);
        // Any less leaves room, and whether the system uses that is what a flood tests.
        if (flood->load >= 1)
            excuse(is_virtual_ ? silences_.routes : silences_.channels[flood->channel], flood->length);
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
    outcome.verdict = Verdict::passed;
    outcome.seen.clear();
    return {};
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

void Sequencer::note_stimulus(Duration end) { stimuli_end_ = std::max(stimuli_end_.value_or(end), end); }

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
    if (!orders.empty()) program_->tell(orders);
}

Result<void> Sequencer::read_probes() {
    EXECUTOR_TRY(probes_.read([&](const FieldRef* field, const std::string& value, Duration time) {
        for (const Watch& watch : watches_) {
            const Condition& condition = watch.check->expectation.condition;
            if (field != nullptr ? condition.field == *field : condition.is_mode) watch.check->read(value, time);
        }
    }));
    silences_.modes = probes_.recent_modes();
    return {};
}

Result<void> Sequencer::watch(const Step& step, StepOutcome& outcome) {
    const auto& expectation = std::get<Expectation>(step.action);
    Plot& plot = add_plot(plot_for(expectation, step.line));
    outcome.plot = plot.title;
    const bool is_awaited = expectation.kind == Expectation::Kind::expect;
    const bool awaits_frame = is_awaited && expectation.condition.counter.empty();
    // What came before a stimulus is no answer to it.
    const bool follows_answer = answered_at_ && !(awaits_frame && stimuli_end_);
    if (awaits_frame && follows_answer) outcome.began = *answered_at_;
    const Duration until = after(outcome.began, expectation.length);
    Check& check =
        *watches_.emplace_back(Watch{make_check({expectation, outcome, plot, system_, silences_}, ask_), &outcome})
             .check;
    EXECUTOR_TRY(read_counter(check));
    // A value from before a stimulus is no answer to it, but the mode is a state.
    const Condition& condition = expectation.condition;
    const bool takes_latest = condition.is_mode ? !has_untaken_switch_ : condition.field && !stimuli_end_;
    if (const auto latest = takes_latest ? probes_.latest(condition, now_) : std::nullopt)
        check.read(latest->text, latest->time);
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
    if (!last.check->is_decided()) last.check->close(now_);
    last.outcome->ended = now_;
    return {};
}

Result<void> Sequencer::read_counter(Check& check) {
    const Condition& condition = check.expectation.condition;
    if (condition.counter.empty() || condition.is_probed() || check.is_decided()) return {};
    const auto value = program_->counter(condition.counter);
    if (!value && value.error().message.empty()) {
        return Error{fmt::format("{}:{}:{}: there is no counter '{}'", condition.location.file->path.string(),
                                 condition.location.line, condition.location.column, excerpt(condition.counter)),
                     value.error().hint};
    }
    EXECUTOR_TRY(value);
    check.read(*value, now_);
    counters_due_ = now_ + counter_period;
    return {};
}

Duration Sequencer::next_stop(Duration until, const Check* awaited, bool is_idle) const {
    const auto reads_counter = [](const Watch& watch) {
        const Condition& condition = watch.check->expectation.condition;
        return !condition.counter.empty() && !condition.is_probed() && !watch.check->is_decided();
    };
    Duration stop = std::min(until, now_ + long_stride);
    if (std::ranges::any_of(watches_, reads_counter)) stop = std::min(stop, std::max(counters_due_, now_ + 1us));
    for (const can::Event& ending : endings_) stop = std::min(stop, ending.time.time_since_epoch());
    if (program_ != nullptr) stop = std::min(stop, std::max(after(publisher_.next(), 0ns), now_ + 1us));
    return awaited != nullptr ? std::min(stop, is_idle ? restbus_.next() : now_ + short_stride) : stop;
}

Result<void> Sequencer::run_until(Duration until, const Check* awaited) {
    const bool awaits_counter = awaited != nullptr && !awaited->expectation.condition.counter.empty();
    while (now_ < until && (awaited == nullptr || !awaited->is_decided())) {
        if (stopping) return Error{"it was interrupted"};
        answered_at_.reset();
        spare_.clear();
        stimuli_end_.reset();
        has_untaken_switch_ = false;
        if (program_ != nullptr) tell(publisher_.emit(now_));
        // Up to the next frame of its own, the rig can stop the moment that the answer comes.
        const bool is_idle =
            awaited != nullptr && !awaited->expectation.condition.is_probed() && restbus_.next() > now_ + short_stride;
        const Duration stop = next_stop(until, awaited, is_idle);

        const std::vector<BusFrame> ours = restbus_.emit(now_, stop);
        EXECUTOR_TRY(checksums_);
        const auto reached = rig_.advance(ours, stop, is_idle, ahead_);
        if (!reached) {
            // These may be what brought the program down.
            std::ranges::stable_sort(ahead_, {}, &BusFrame::time);
            std::ranges::for_each(ahead_, log_);
            outcome_.length = stop;
            return reached.error();
        }
        outcome_.length = now_ = std::max<Duration>(now_, std::chrono::ceil<std::chrono::microseconds>(*reached));
        EXECUTOR_TRY(read_probes());
        // Frames since the counter was last read may have come after its change, so the next step gets them.
        const auto first = std::ranges::min_element(ahead_, {}, &BusFrame::time);
        if (awaits_counter && first != ahead_.end() && first->time() <= now_) {
            answered_at_ = first->time();
            counters_due_ = now_;
        }
        show_frames(awaits_counter ? nullptr : awaited);
        // The time of a field or of the mode is known.
        if (awaits_counter && awaited->expectation.condition.is_probed() && awaited->is_decided())
            std::erase_if(spare_, [&](const BusFrame& seen) { return seen.time() <= awaited->decided_at(); });
        EXECUTOR_TRY(catch_up());
    }
    return {};
}

/// Ends the faults and reads the counters that are due.
Result<void> Sequencer::catch_up() {
    EXECUTOR_TRY(checksums_);
    if (program_ != nullptr && !is_virtual_) EXECUTOR_TRY(program_->check());
    for (const can::Event& ending : std::vector{endings_}) {
        if (ending.time <= Time{now_}) inject(ending, to_the_end, {});
    }
    if (now_ < counters_due_) return {};
    for (const Watch& watch : watches_) EXECUTOR_TRY(read_counter(*watch.check));
    return {};
}

void Sequencer::show_frame(const BusFrame& seen, const Check* awaited) {
    silences_.has_heard_system = silences_.has_heard_system || seen.is_from_system();
    if (answered_at_) spare_.push_back(seen);
    for (const Watch& watch : watches_) watch.check->show(seen);
    if (!answered_at_ && awaited != nullptr && awaited->is_decided()) answered_at_ = seen.time();
    for (const auto& [signal, position] : plotted_) {
        if (!signal.of.matches(seen.channel, seen.frame) ||
            !can::dbc::is_present(*signal.of.message, *signal.signal, seen.frame))
            continue;
        outcome_.plots[position].add(seen.time(),
                                     can::detail::decode<double>(seen.frame.data.data(), signal.signal->layout));
    }
}

void Sequencer::show_frames(const Check* awaited) {
    std::ranges::stable_sort(ahead_, {}, &BusFrame::time);
    const auto later = std::ranges::upper_bound(ahead_, now_, {}, &BusFrame::time);
    for (const BusFrame& seen : std::span{ahead_.begin(), later}) {
        show_frame(seen, awaited);
        requester_.show(seen);
        log_(seen);
        // Beside a real ECU, the node that a transfer is for may be real too.
        if (const auto whole = restbus_.hear(seen, program_ != nullptr)) show_frame(*whole, awaited);
    }
    for (const Watch& watch : watches_) watch.check->pass_time(now_);
    ahead_.erase(ahead_.begin(), later);
}

}  // namespace executor::hil
