#include "src/runtime/supervise/watchdog.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "src/support/text.hpp"

namespace executor::runtime {
namespace {

using namespace std::chrono_literals;
using Action = detail::WatchdogConfig::Action;

constexpr Duration watch_period = 50ms;
// From the order to end. The first is just after the system's own wait for the work in flight.
constexpr Duration substitutes_due = 400ms;
constexpr Duration end_due = 800ms;

}  // namespace

Result<std::unique_ptr<Watchdog>> Watchdog::create(Dataflow& dataflow, const monitor::Counter* exporting,
                                                   double slowness, Hooks hooks, const Notify& notify,
                                                   bool is_realtime) {
    std::unique_ptr<Watchdog> watchdog{new Watchdog{dataflow, slowness, std::move(hooks)}};
    watchdog->enlist(exporting);
    auto loop = rt::Loop::create("watchdog");
    EXECUTOR_TRY(loop);
    watchdog->loop_ = std::move(*loop);
    int highest = 0;
    for (const Worker& worker : dataflow.workers()) highest = std::max(highest, worker.thread.priority);
    rt::Thread& thread = watchdog->loop_->thread();
    if (highest > 0 && !thread.set_priority(highest + 1)) {
        static_cast<void>(thread.set_priority(highest));
        if (is_realtime) {
            notify(fmt::format(
                "warning: the watchdog cannot have priority {}, so a thread that spins at {} can hold it up",
                highest + 1, highest));
        }
    }
    return watchdog;
}

Watchdog::~Watchdog() = default;

Duration Watchdog::stretched(Duration duration) const noexcept {
    return std::chrono::round<Duration>(duration * slowness_);
}

void Watchdog::enlist(const monitor::Counter* exporting) {
    const auto tasks = dataflow_.config().tasks;
    for (Worker& worker : dataflow_.workers()) {
        if (worker.thread.priority == 0 && !worker.pooled) continue;
        Duration longest_run{};
        for (std::size_t i = 0; i < tasks.size(); ++i) {
            if (&dataflow_.host_of(i) == &worker)
                longest_run = std::max({longest_run, tasks[i].budget, tasks[i].deadline});
        }
        wards_.push_back(
            {.worker = &worker, .passes = &worker.iterations(), .limit = stretched(config_.stuck_after + longest_run)});
    }
    for (std::size_t i = 0; i < tasks.size(); ++i) wards_.push_back({.task = &dataflow_.ports_of(i)});
    // It passes every 100 ms by itself.
    if (exporting != nullptr) wards_.push_back({.passes = exporting, .limit = stretched(config_.stuck_after + 200ms)});
}

void Watchdog::start() {
    manager_.tell("READY=1");
    started_ = inspected_ = monotonic_now();
    loop_->start(*this);
}

bool Watchdog::report(const Notify& notify) {
    if (!has_news_.exchange(false, std::memory_order_relaxed)) return false;
    std::unique_lock lock{mutex_};
    const std::vector<std::string> news = std::exchange(news_, {});
    const bool must_end = !verdict_.empty();
    lock.unlock();
    for (const std::string& line : news) notify("watchdog: " + line);
    return must_end;
}

void Watchdog::begin_stop() {
    is_stopping_.store(true, std::memory_order_relaxed);
    manager_.tell("STOPPING=1");
}

Result<void> Watchdog::stand_down() {
    const std::lock_guard lock{mutex_};
    has_system_ = false;
    if (verdict_.empty()) return {};
    return Error{"the watchdog has ended the system: " + verdict_, "its service manager can now restart it"};
}

Time Watchdog::step() noexcept {
    const Time now = monotonic_now();
    const std::unique_lock lock{mutex_, std::try_to_lock};
    const bool has_system = lock && has_system_;
    Time due = now + std::min(watch_period, config_.stuck_after / 4);
    if (has_system) {
        if (now - inspected_ >= (due - now) / 2) inspect(now);
        if (troubles_ == 0) manager_.feed(now);
        if (troubles_ > 0 && config_.action != Action::report) due = std::min(due, send_for_stuck_channels());
    }
    return std::min(due, watch_stop(now, has_system));
}

bool Watchdog::is_troubled(Ward& ward, Duration passed) const {
    if (ward.task != nullptr) return ward.task->overruns_in_a_row() >= config_.overruns;
    const std::uint64_t passes = ward.passes->value();
    // A pool task may wait behind the others' long runs, and at the stop the threads end.
    const bool may_rest =
        ward.worker != nullptr && (ward.worker->pooled || expects_silence_.load(std::memory_order_relaxed));
    const bool has_passed = std::exchange(ward.seen, passes) != passes || (may_rest && !ward.worker->activity());
    ward.silence = has_passed ? 0ns : ward.silence + passed;
    // One that only has nothing to do answers this with a pass.
    if (ward.worker != nullptr && ward.silence >= ward.limit / 4) ward.worker->waker.wake();
    return ward.silence >= ward.limit;
}

void Watchdog::inspect(Time now) {
    // Time in which the whole process stood still counts against no one.
    const Duration passed = std::min({now - std::exchange(inspected_, now), 2 * watch_period, config_.stuck_after / 2});
    bool has_changed = false;
    for (Ward& ward : wards_) {
        const bool troubled = is_troubled(ward, passed);
        if (std::exchange(ward.is_troubled, troubled) == troubled) continue;
        has_changed = true;
        troubles_ = troubled ? troubles_ + 1 : troubles_ - 1;
        const std::string text = describe(ward, troubled);
        if (news_.size() < 100) news_.push_back(text);
        manager_.tell("STATUS=" + text);
        if (troubled) alarms_.add();
        if (troubled && config_.action == Action::exit && verdict_.empty()) verdict_ = text;
    }
    if (!has_changed) return;
    has_news_.store(true, std::memory_order_relaxed);
    if (!verdict_.empty()) stop_began_ = std::min(stop_began_, now);
    if (config_.action != Action::report) withhold_outputs();
}

std::string Watchdog::describe(const Ward& ward, bool is_troubled) {
    if (ward.task != nullptr) {
        const std::string_view name = ward.task->config().name;
        if (!is_troubled) return fmt::format("task '{}' keeps its time again", name);
        return fmt::format("task '{}' has overrun {} times in a row", name, ward.task->overruns_in_a_row());
    }
    const std::string who = ward.worker == nullptr ? "the publishing thread"
                                                   : fmt::format("{} '{}'", ward.worker->pooled ? "task" : "thread",
                                                                 ward.worker->thread.name);
    if (!is_troubled) return who + " runs again";
    if (ward.worker == nullptr) return who + " is stuck";
    const auto activity = ward.worker->activity();
    if (!activity) return who + " gets no time to run";
    return who + " is stuck" +
           (activity->empty() || ward.worker->pooled ? "" : fmt::format(" in task '{}'", *activity));
}

/// Every message that depends on something in trouble gets its substitute.
void Watchdog::withhold_outputs() {
    const detail::SystemConfig& config = dataflow_.config();
    std::vector<bool> spoilt(config.topics.size());
    const auto spoil = [&](std::span<const std::size_t> topics) {
        const bool is_news = std::ranges::any_of(topics, [&](std::size_t topic) { return !spoilt[topic]; });
        for (const std::size_t topic : topics) spoilt[topic] = true;
        return is_news;
    };
    for (const Ward& ward : wards_) {
        if (ward.is_troubled && ward.task != nullptr) spoil(ward.task->config().outputs);
        for (std::size_t topic = 0; ward.is_troubled && ward.worker != nullptr && topic < spoilt.size(); ++topic) {
            if (dataflow_.writer_of(topic) == ward.worker) spoilt[topic] = true;
        }
    }
    for (bool has_spread = true; std::exchange(has_spread, false);) {
        for (const detail::TaskConfig& task : config.tasks) {
            if (std::ranges::any_of(task.inputs, [&](std::size_t topic) { return spoilt[topic]; }) &&
                spoil(task.outputs))
                has_spread = true;
        }
    }
    for (Channel& channel : dataflow_.channels()) {
        for (const auto& output : channel.transmitter.outputs()) output->withhold(spoilt[output->config().topic]);
        if (!is_stopping_.load(std::memory_order_relaxed)) channel.bus->set_unread(is_stuck(channel));
        channel.worker.waker.wake();
    }
}

bool Watchdog::is_stuck(const Channel& channel) const {
    return std::ranges::find(wards_, &channel.worker, &Ward::worker)->is_troubled;
}

Time Watchdog::send_for_stuck_channels() {
    Time due = never;
    for (Channel& channel : dataflow_.channels()) {
        if (is_stuck(channel)) due = std::min(due, dataflow_.clock().to_monotonic(channel.transmitter.step()));
    }
    return due;
}

Time Watchdog::watch_stop(Time now, bool has_system) {
    if (!hooks_.give_up) return never;
    stop_began_ = std::min(stop_began_, std::max(hooks_.terminated_at(), started_));
    const auto holds_it_up = [](const Ward& ward) { return ward.is_troubled && ward.worker != nullptr; };
    if (has_system && is_stopping_.load(std::memory_order_relaxed) && std::ranges::any_of(wards_, holds_it_up))
        stop_began_ = std::min(stop_began_, now);
    if (stop_began_ == never) return never;
    if (now < stop_began_ + stretched(substitutes_due)) return stop_began_ + stretched(substitutes_due);
    if (has_system) dataflow_.send_substitutes();
    if (now < stop_began_ + stretched(end_due)) return stop_began_ + stretched(end_due);

    std::vector<std::string> culprits;
    for (const Ward& ward : wards_) {
        if (has_system && ward.worker != nullptr && ward.worker->activity()) culprits.push_back(describe(ward, true));
    }
    if (culprits.empty()) culprits.emplace_back("a device, a job of the pool or a file does not finish");
    const Error why{fmt::format("the stop took too long: {}", fmt::join(culprits, "; ")),
                    "the process ends without waiting, and its recordings may lack their last moments"};
    hooks_.give_up(has_system ? &why : nullptr);
    return never;
}

}  // namespace executor::runtime
