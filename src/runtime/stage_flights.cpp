#include "src/runtime/stage_flights.hpp"

#include <algorithm>
#include <thread>

#include <fmt/format.h>

#include "src/core/hot_path.hpp"

namespace executor::runtime {

using namespace std::chrono_literals;

namespace {

void await_in_virtual_time(StageLane& lane, std::uint32_t sequence) noexcept {
    const Time since = monotonic_now();
    lane.note(lane.stage.top_up());
    while (!lane.stage.done(sequence) && lane.failure() == nullptr) {
        const Duration waited = monotonic_now() - since;
        lane.note(waited < 60s ? lane.stage.check() : Error{"the device gave no answer for 60 s"});
        std::this_thread::sleep_for(detail::polling_pause(waited));
    }
}

}  // namespace

StageFlights::StageFlights(TaskPorts& ports, gpu::Stage& stage, gpu::Stage* fallback, const Clock& clock)
    : ports_{ports}, clock_{clock}, flights_(stage.plan().in_flight, Flight{Run{ports.config()}}), gpu_{stage, ports} {
    if (fallback != nullptr) fallback_.emplace(*fallback, ports);
}

EXECUTOR_HOT StageFlights::Flight& StageFlights::at(std::size_t position) noexcept {
    const std::size_t index = oldest_ + position;
    return flights_[index < flights_.size() ? index : index - flights_.size()];
}

/// Behind a sample that is not on a healthy GPU, the next ones wait in their topic.
EXECUTOR_HOT bool StageFlights::has_room() noexcept {
    if (count_ == 0) return true;
    return count_ < flights_.size() && at(0).place == Place::gpu && at(count_ - 1).place == Place::gpu &&
           gpu_.is_free();
}

EXECUTOR_HOT bool StageFlights::ring_ahead(std::byte* payload) noexcept {
    if (count_ > 0 || ports_.has_waiting_trigger() || !gpu_.is_free() || gpu_held_until_ != Time{}) return false;
    ahead_ = gpu_.stage.ring({&payload, 1});
    return true;
}

EXECUTOR_HOT void StageFlights::launch(Time now) noexcept {
    while (has_room() && ports_.begin(at(count_).run, now)) {
        Flight& flight = at(count_++);
        flight.place = Place::nowhere;
        flight.was_on_gpu = false;
        flight.held_until = ports_.injected_end(flight.run);
        flight.deadline = flight.gpu_deadline = ports_.missed_at(flight.run);
        if (fallback_ && flight.deadline != never) flight.gpu_deadline -= ports_.config().fallback_budget;
        if (flight.run.inputs_valid()) try_gpu(flight, now);
    }
}

EXECUTOR_HOT bool StageFlights::try_gpu(Flight& flight, Time now) noexcept {
    if (!ahead_ && (flight.was_on_gpu || !gpu_.is_free() || now >= flight.deadline || now < gpu_held_until_))
        return false;
    // With too little time left for the fallback, the GPU is its only chance. That also works a backlog off.
    if (now >= flight.gpu_deadline) flight.gpu_deadline = flight.deadline;
    flight.was_on_gpu = true;
    flight.ticket = ahead_ ? *std::exchange(ahead_, std::nullopt) : gpu_.ring(flight.run);
    flight.place = Place::gpu;
    flight.expected = last_expected_ = (count_ > 1 ? std::max(now, last_expected_) : now) + ports_.budget();
    if (clock_.is_virtual()) flight.held_until = std::max(flight.held_until, flight.expected);
    if (!flight.ticket.awaited && gpu_.stage.dispatch() != gpu::Dispatch::launch) unarmed_.add();
    return rung_ = true;
}

EXECUTOR_HOT bool StageFlights::land(Time now) noexcept {
    static_cast<void>(gpu_.is_free());  // gives back the slots of what was abandoned
    if (now >= gpu_held_until_) gpu_held_until_ = {};
    const std::size_t before = count_;
    while (count_ > 0) {
        Flight& flight = at(0);
        const std::optional<Outcome> outcome = decide(flight, now);
        if (!outcome) break;
        for (detail::OutputCell& cell : flight.run.outputs) cell.written = detail::Written::value;
        ports_.finish(flight.run, now, *outcome);
        oldest_ = oldest_ + 1 < flights_.size() ? oldest_ + 1 : 0;
        --count_;
    }
    return count_ < before;
}

EXECUTOR_HOT std::optional<TaskPorts::Outcome> StageFlights::decide(Flight& flight, Time& now) noexcept {
    if (flight.place == Place::fallback) return watch_fallback(flight, now);
    if (flight.place == Place::nowhere) return find_place(flight, now);
    const std::uint32_t sequence = flight.ticket.sequence;
    if (now >= flight.held_until) flight.held_until = {};
    const bool is_held = flight.held_until != Time{};
    if (is_held && now < flight.gpu_deadline && gpu_.failure() == nullptr) return std::nullopt;
    if (clock_.is_virtual()) await_in_virtual_time(gpu_, sequence);
    if (!is_held && gpu_.stage.done(sequence) && !(clock_.is_virtual() && gpu_.failure() != nullptr)) {
        gpu_.collect(flight.run, sequence);
        if (gpu_.stage.staged() > 0) now = clock_.now();  // the copies take time
        return now < flight.deadline ? Outcome::ran : Outcome::late;
    }
    if (now < flight.gpu_deadline && gpu_.failure() == nullptr) return std::nullopt;
    gpu_.abandon(flight.run, sequence, now);
    abandoned_.add();
    gpu_held_until_ = std::max(gpu_held_until_, flight.held_until);
    flight.place = Place::nowhere;
    return gpu_.failure() != nullptr && !fallback_ ? Outcome::failed : find_place(flight, now);
}

std::optional<TaskPorts::Outcome> StageFlights::find_place(Flight& flight, Time now) noexcept {
    if (!flight.run.inputs_valid()) return Outcome::skipped;
    if (try_gpu(flight, now)) return std::nullopt;
    if (now >= flight.deadline) return Outcome::late;
    if (fallback_ && fallback_->is_free()) {
        // Behind a backlog every run would start too late, so a newer sample gets the time.
        if (!flight.was_on_gpu && now > flight.gpu_deadline && ports_.has_waiting_trigger()) return Outcome::skipped;
        flight.ticket = fallback_->ring(flight.run);
        flight.place = Place::fallback;
        flight.held_until = clock_.is_virtual() ? now + ports_.config().fallback_budget - 1ns : Time{};
        fallback_->note(fallback_->stage.top_up());  // on the host, this is only a wake-up
        return std::nullopt;
    }
    if (fallback_) fallback_->note(fallback_->stage.check());
    // A lane that is only busy brings a wake-up when it is done.
    const bool is_lost = gpu_.failure() != nullptr && (!fallback_ || fallback_->failure() != nullptr);
    return is_lost ? std::optional{Outcome::skipped} : std::nullopt;
}

std::optional<TaskPorts::Outcome> StageFlights::watch_fallback(Flight& flight, Time& now) noexcept {
    if (clock_.is_virtual()) {
        if (now < std::min(flight.held_until, flight.deadline)) return std::nullopt;
        await_in_virtual_time(*fallback_, flight.ticket.sequence);
    }
    if (fallback_->stage.done(flight.ticket.sequence)) {
        fallback_->collect(flight.run, flight.ticket.sequence);
        now = clock_.now();
        if (now >= flight.deadline) return Outcome::late;
        fallbacks_.add();
        return Outcome::ran;
    }
    fallback_->note(fallback_->stage.check());
    if (now < flight.deadline && fallback_->failure() == nullptr) return std::nullopt;
    fallback_->abandon(flight.run, flight.ticket.sequence, now);
    return fallback_->failure() != nullptr ? Outcome::failed : Outcome::late;
}

EXECUTOR_HOT Time StageFlights::due() noexcept {
    const Time next = has_room() ? ports_.due() : never;
    if (count_ == 0) return next;
    const Flight& flight = at(0);
    const Time held_until = flight.place == Place::nowhere ? gpu_held_until_ : flight.held_until;
    return std::min({next, held_until != Time{} ? held_until : never,
                     flight.place == Place::gpu ? flight.gpu_deadline : flight.deadline});
}

EXECUTOR_HOT std::optional<StageFlights::Wait> StageFlights::wait() const noexcept {
    const Flight& flight = flights_[oldest_];
    if (count_ > 0 && flight.place == Place::gpu && flight.held_until == Time{}) {
        return Wait{flight.ticket.sequence, flight.run.began,
                    flight.ticket.awaited ? std::min(flight.expected, flight.gpu_deadline) : Time{}};
    }
    const auto abandoned = gpu_.last_abandoned();
    return abandoned ? std::optional{Wait{*abandoned, gpu_.abandoned_at() - ports_.budget(), {}}} : std::nullopt;
}

EXECUTOR_HOT void StageFlights::warm_up() const noexcept {
    ports_.warm_up();
    for (const Flight& flight : flights_) {
        prefetch(&flight, sizeof flight);
        flight.run.warm_up();
    }
}

Result<void> StageFlights::health() const {
    const std::string_view name = ports_.config().name;
    const char* const meanwhile = fallback_ ? "its fallback stands in" : "its outputs are invalid";
    if (const Error* failure = gpu_.failure()) {
        return Error{fmt::format("stage '{}' lost its device: {}", name, failure->message),
                     fmt::format("{}; only a restart brings the device back", meanwhile)};
    }
    if (const Error* failure = fallback_ ? fallback_->failure() : nullptr) {
        return Error{fmt::format("stage '{}' lost its fallback: {}", name, failure->message),
                     "only a restart brings it back"};
    }
    const Time silent_since = gpu_.abandoned_at();
    if (silent_since == never || gpu_.stage.is_idle() || clock_.now() - silent_since < 1s) return {};
    return Error{fmt::format("stage '{}' has had no answer from its device for over a second", name),
                 fmt::format("{}; if a kernel hangs, only a restart brings the device back", meanwhile)};
}

TaskStats StageFlights::stats() const {
    TaskStats stats = ports_.stats();
    stats.stage = {.dispatch = gpu_.stage.dispatch(),
                   .unarmed = unarmed_.value(),
                   .abandoned = abandoned_.value(),
                   .fallbacks = fallbacks_.value(),
                   .staged = gpu_.stage.staged()};
    if (const Error* failure = gpu_.failure()) stats.first_failure = failure->message;
    return stats;
}

}  // namespace executor::runtime
