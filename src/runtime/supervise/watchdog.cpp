#include "src/runtime/supervise/watchdog.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "src/runtime/supervise/safe_outputs.hpp"

namespace executor::runtime {
namespace {

using namespace std::chrono_literals;
using Action = detail::WatchdogConfig::Action;

// From the order to end. The first is just after the system's own wait for the work in flight.
constexpr Duration substitutes_due = 400ms;
constexpr Duration end_due = 800ms;

constexpr std::size_t most_news = 100;

}  // namespace

Result<std::unique_ptr<Watchdog>> Watchdog::create(Dataflow& dataflow, const monitor::Counter* exporting,
                                                   double slowness, Hooks hooks, const Notify& notify,
                                                   bool is_realtime) {
    std::unique_ptr<Watchdog> watchdog{new Watchdog{dataflow, exporting, slowness, std::move(hooks)}};
    const rt::detail::ThreadConfig& planned = *dataflow.config().watchdog.thread;
    auto loop = rt::Loop::create(std::string{planned.name});
    EXECUTOR_TRY(loop);
    watchdog->loop_ = std::move(*loop);
    dataflow.wake_from_idle(*watchdog->loop_);
    if (planned.priority == 0) return watchdog;
    // A limit on priorities may allow the workers' and no more.
    rt::Thread& thread = watchdog->loop_->thread();
    int priority = planned.priority;
    if (!thread.set_priority(priority)) static_cast<void>(thread.set_priority(--priority));
    const auto is_level = [&](const detail::WorkerConfig& worker) { return worker.thread.priority >= priority; };
    if (is_realtime && std::ranges::any_of(dataflow.config().workers, is_level)) {
        notify(fmt::format("warning: the watchdog cannot have priority {}, so a thread that spins at {} can hold it up",
                           priority + 1, priority));
    }
    return watchdog;
}

Watchdog::~Watchdog() = default;

Duration Watchdog::stretched(Duration duration) const noexcept {
    return std::chrono::round<Duration>(duration * slowness_);
}

void Watchdog::start() {
    manager_.tell("READY=1");
    started_ = inspected_ = monotonic_now();
    loop_->start(*this);
}

bool Watchdog::report(const Notify& notify) {
    if (!has_news_.exchange(false, std::memory_order_relaxed)) return false;
    std::unique_lock lock{news_mutex_};
    const std::vector<std::string> news = std::exchange(news_, {});
    const bool must_end = must_end_;
    lock.unlock();
    for (const std::string& line : news) notify("watchdog: " + line);
    return must_end;
}

void Watchdog::begin_stop() {
    is_stopping_.store(true, std::memory_order_relaxed);
    loop_->wake();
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
    Time due = now + watch_period(config_);
    if (has_system) {
        if (may_doze()) {
            inspected_ = now;
            due = now + idle_pause / 2;  // so that it still sees a SIGTERM in time
        }
        if (now - inspected_ >= watch_period(config_) / 2) inspect(now);
        if (!untold_.empty()) hand_news_over();
        if (!progress_.has_trouble()) manager_.feed(now);
        if (config_.action != Action::report) due = std::min(due, send_for_stuck_channels(dataflow_, progress_));
    }
    return std::min(due, watch_stop(now, has_system));
}

bool Watchdog::may_doze() {
    return dataflow_.is_idle() && !is_stopping_.load(std::memory_order_relaxed) && !progress_.has_trouble() &&
           !progress_.has_busy_worker();
}

void Watchdog::inspect(Time now) {
    // Time in which the whole process stood still counts against no one.
    const Duration passed = std::min(now - std::exchange(inspected_, now), 2 * watch_period(config_));
    const std::vector<ProgressMonitor::Change> changes = progress_.inspect(passed);
    if (changes.empty()) return;
    for (const auto& [text, is_trouble] : changes) {
        if (untold_.size() < most_news) untold_.push_back(text);
        manager_.tell("STATUS=" + text);
        if (is_trouble) alarms_.add();
        if (is_trouble && config_.action == Action::exit && verdict_.empty()) verdict_ = text;
    }
    if (!verdict_.empty()) stop_began_ = std::min(stop_began_, now);
    if (config_.action != Action::report)
        withhold_outputs(dataflow_, progress_, is_stopping_.load(std::memory_order_relaxed));
}

void Watchdog::hand_news_over() {
    const std::unique_lock lock{news_mutex_, std::try_to_lock};
    if (!lock) return;
    if (news_.size() < most_news) std::ranges::move(untold_, std::back_inserter(news_));
    untold_.clear();
    must_end_ = !verdict_.empty();
    has_news_.store(true, std::memory_order_relaxed);
    if (hooks_.reporter != nullptr) hooks_.reporter->wake();
}

Time Watchdog::watch_stop(Time now, bool has_system) {
    if (!hooks_.give_up) return never;
    stop_began_ = std::min(stop_began_, std::max(hooks_.terminated_at(), started_));
    if (has_system && is_stopping_.load(std::memory_order_relaxed) && progress_.has_stuck_worker())
        stop_began_ = std::min(stop_began_, now);
    if (stop_began_ == never) return never;
    if (now < stop_began_ + stretched(substitutes_due)) return stop_began_ + stretched(substitutes_due);
    if (has_system) dataflow_.send_substitutes();
    if (now < stop_began_ + stretched(end_due)) return stop_began_ + stretched(end_due);

    std::vector<std::string> culprits = has_system ? progress_.describe_busy() : std::vector<std::string>{};
    if (culprits.empty()) culprits.emplace_back("a device, a job of the pool or a file does not finish");
    const Error why{fmt::format("the stop took too long: {}", fmt::join(culprits, "; ")),
                    "the process ends without waiting, and its recordings may lack their last moments"};
    hooks_.give_up(has_system ? &why : nullptr);
    return never;
}

}  // namespace executor::runtime
