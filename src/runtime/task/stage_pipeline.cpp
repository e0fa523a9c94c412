#include "src/runtime/task/stage_pipeline.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "src/core/hot_path.hpp"

namespace executor::runtime {

using namespace std::chrono_literals;

StagePipeline::StagePipeline(TaskPorts& ports, gpu::Stage& stage, gpu::Stage* fallback, const Clock& clock,
                             const IWorkTiming& timing)
    : ports_{ports},
      clock_{clock},
      timing_{timing},
      samples_(stage.plan().in_flight, Sample{Run{ports.config()}}),
      gpu_{stage, ports} {
    if (fallback != nullptr) fallback_.emplace(*fallback, ports);
}

EXECUTOR_HOT StagePipeline::Sample& StagePipeline::at(std::size_t position) noexcept {
    const std::size_t index = oldest_ + position;
    return samples_[index < samples_.size() ? index : index - samples_.size()];
}

/// Behind a sample that is not on a healthy GPU, the next ones wait in their topic.
EXECUTOR_HOT bool StagePipeline::has_room() noexcept {
    if (count_ == 0) return true;
    return count_ < samples_.size() && at(0).device == Device::gpu && at(count_ - 1).device == Device::gpu &&
           gpu_.is_free();
}

EXECUTOR_HOT bool StagePipeline::ring_ahead(std::byte* payload) noexcept {
    if (count_ > 0 || ports_.rule().has_waiting_trigger() || !gpu_.is_free() || gpu_held_until_ != Time{}) return false;
    // With no sample under way, the state stays as it is until the run begins.
    const std::size_t inputs = ports_.config().inputs.size();
    const std::array payloads{payload, inputs > 1 ? ports_.newest(1) : nullptr};
    ahead_ = gpu_.stage.ring(std::span{payloads}.first(inputs));
    return true;
}

EXECUTOR_HOT void StagePipeline::launch(Time now) noexcept {
    while (has_room() && ports_.begin(at(count_).run, now)) {
        Sample& sample = at(count_++);
        sample.device = Device::none;
        sample.was_on_gpu = false;
        sample.held_until = ports_.injected_end(sample.run);
        sample.deadline = sample.gpu_deadline = ports_.counters().missed_at(sample.run);
        if (fallback_ && sample.deadline != never) sample.gpu_deadline -= ports_.config().fallback_budget;
        if (sample.run.inputs_valid()) try_gpu(sample, now);
    }
}

EXECUTOR_HOT bool StagePipeline::try_gpu(Sample& sample, Time now) noexcept {
    if (!ahead_ && (sample.was_on_gpu || !gpu_.is_free() || now >= sample.deadline || now < gpu_held_until_))
        return false;
    // With too little time left for the fallback, the GPU is its only chance. That also works a backlog off.
    if (now >= sample.gpu_deadline) sample.gpu_deadline = sample.deadline;
    sample.was_on_gpu = true;
    sample.ticket = ahead_ ? *std::exchange(ahead_, std::nullopt) : gpu_.ring(sample.run);
    sample.device = Device::gpu;
    sample.expected = last_expected_ = (count_ > 1 ? std::max(now, last_expected_) : now) + ports_.budget();
    sample.held_until = std::max(sample.held_until, timing_.earliest_result(sample.expected));
    if (!sample.ticket.awaited && gpu_.stage.dispatch() != gpu::Dispatch::launch) unarmed_.add();
    return rung_ = true;
}

EXECUTOR_HOT bool StagePipeline::publish_finished(Time now) noexcept {
    static_cast<void>(gpu_.is_free());  // gives back the slots of what was abandoned
    if (now >= gpu_held_until_) gpu_held_until_ = {};
    const std::size_t before = count_;
    while (count_ > 0) {
        Sample& sample = at(0);
        const std::optional<Outcome> outcome = decide(sample, now);
        if (!outcome) break;
        for (detail::OutputCell& cell : sample.run.outputs) cell.written = detail::Written::value;
        ports_.finish(sample.run, now, *outcome);
        oldest_ = oldest_ + 1 < samples_.size() ? oldest_ + 1 : 0;
        --count_;
    }
    return count_ < before;
}

EXECUTOR_HOT std::optional<TaskPorts::Outcome> StagePipeline::decide(Sample& sample, Time& now) noexcept {
    if (sample.device == Device::fallback) return watch_fallback(sample, now);
    if (sample.device == Device::none) return choose_device(sample, now);
    const std::uint32_t sequence = sample.ticket.sequence;
    if (now >= sample.held_until) sample.held_until = {};
    const bool is_held = sample.held_until != Time{};
    if (is_held && now < sample.gpu_deadline && gpu_.failure() == nullptr) return std::nullopt;
    if (timing_.has_result(gpu_, sequence) && !is_held) {
        gpu_.collect(sample.run, sequence);
        now = clock_.now();  // copies take time, and the result may have come while this thread was preempted
        return now < sample.deadline ? Outcome::ran : Outcome::late;
    }
    if (now < sample.gpu_deadline && gpu_.failure() == nullptr) return std::nullopt;
    gpu_.abandon(sample.run, sequence, now);
    abandoned_.add();
    gpu_held_until_ = std::max(gpu_held_until_, sample.held_until);
    sample.device = Device::none;
    return gpu_.failure() != nullptr && !fallback_ ? Outcome::failed : choose_device(sample, now);
}

std::optional<TaskPorts::Outcome> StagePipeline::choose_device(Sample& sample, Time now) noexcept {
    if (!sample.run.inputs_valid()) return Outcome::skipped;
    if (try_gpu(sample, now)) return std::nullopt;
    if (now >= sample.deadline) return Outcome::late;
    if (fallback_ && fallback_->is_free()) {
        // Behind a backlog every run would start too late, so a newer sample gets the time.
        if (!sample.was_on_gpu && now > sample.gpu_deadline && ports_.rule().has_waiting_trigger())
            return Outcome::skipped;
        sample.ticket = fallback_->ring(sample.run);
        sample.device = Device::fallback;
        sample.held_until = timing_.earliest_result(now + ports_.config().fallback_budget - 1ns);
        fallback_->note(fallback_->stage.top_up());  // on the host, this is only a wake-up
        return std::nullopt;
    }
    if (fallback_) fallback_->note(fallback_->stage.check());
    // A device that is only busy brings a wake-up when it is done.
    const bool is_lost = gpu_.failure() != nullptr && (!fallback_ || fallback_->failure() != nullptr);
    return is_lost ? std::optional{Outcome::skipped} : std::nullopt;
}

std::optional<TaskPorts::Outcome> StagePipeline::watch_fallback(Sample& sample, Time& now) noexcept {
    if (now < std::min(sample.held_until, sample.deadline)) return std::nullopt;
    if (timing_.has_result(*fallback_, sample.ticket.sequence)) {
        fallback_->collect(sample.run, sample.ticket.sequence);
        now = clock_.now();
        if (now >= sample.deadline) return Outcome::late;
        fallbacks_.add();
        return Outcome::ran;
    }
    fallback_->note(fallback_->stage.check());
    if (now < sample.deadline && fallback_->failure() == nullptr) return std::nullopt;
    fallback_->abandon(sample.run, sample.ticket.sequence, now);
    return fallback_->failure() != nullptr ? Outcome::failed : Outcome::late;
}

EXECUTOR_HOT Time StagePipeline::due() noexcept {
    const Time next = has_room() ? ports_.due() : never;
    if (count_ == 0) return next;
    const Sample& sample = at(0);
    const Time held_until = sample.device == Device::none ? gpu_held_until_ : sample.held_until;
    return std::min({next, held_until != Time{} ? held_until : never,
                     sample.device == Device::gpu ? sample.gpu_deadline : sample.deadline});
}

EXECUTOR_HOT std::optional<StagePipeline::Wait> StagePipeline::wait() const noexcept {
    const Sample& sample = samples_[oldest_];
    if (count_ > 0 && sample.device == Device::gpu && sample.held_until == Time{}) {
        return Wait{sample.ticket.sequence, sample.run.began,
                    sample.ticket.awaited ? std::min(sample.expected, sample.gpu_deadline) : Time{}};
    }
    const auto abandoned = gpu_.last_abandoned();
    return abandoned ? std::optional{Wait{*abandoned, gpu_.abandoned_at() - ports_.budget(), {}}} : std::nullopt;
}

EXECUTOR_HOT void StagePipeline::warm_up() const noexcept {
    ports_.warm_up();
    for (const Sample& sample : samples_) {
        prefetch(&sample, sizeof sample);
        sample.run.warm_up();
    }
}

Result<void> StagePipeline::health() const {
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

TaskStats StagePipeline::stats() const {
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
