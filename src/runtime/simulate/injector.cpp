#include "src/runtime/simulate/injector.hpp"

#include <fmt/core.h>

#include <cstring>

#include "src/runtime/lookup.hpp"

namespace executor::runtime {

Injector::Injector(Dataflow& dataflow, const Clock& clock, std::span<can::SimulatedBus* const> buses, IWaker& host,
                   ITuner* tuner)
    : dataflow_{dataflow},
      clock_{clock},
      buses_{buses},
      host_{host},
      tuner_{tuner},
      faults_(dataflow.config().tasks.size()) {
    for (std::size_t task = 0; task < faults_.size(); ++task) dataflow.tasks()[task].ports.obey(faults_[task]);
}

Result<std::size_t> Injector::target_of(const can::Event& event) const {
    using enum can::Event::Kind;
    const detail::SystemConfig& config = dataflow_.config();
    if (event.kind >= mode) return index_of(config.modes, &detail::ModeConfig::name, event.name, "mode");
    if (event.kind == tune) {
        if (tuner_ == nullptr) return Error{"it has no live parameter"};
        EXECUTOR_TRY(tuner_->check({event.name, event.text}));
        return std::size_t{0};
    }
    if (event.kind == link) {
        if (buses_.empty()) return Error{"a real bus cannot be made to fail"};
        return index_of(config.channels, &can::detail::ChannelConfig::name, event.name, "channel");
    }
    if (event.kind == sample || event.kind == invalid) {
        const auto import = index_of(
            config.imports, [&](const auto& each) { return config.topics[each.topic].name; }, event.name,
            "received topic");
        EXECUTOR_TRY(import);
        const std::size_t index = config.imports[*import].topic;
        const ipc::detail::TopicConfig& topic = dataflow_.topics()[index]->config();
        if (topic.has_own_slots && (event.kind == invalid || event.bytes.size() == topic.size)) return index;
        return Error{fmt::format("'{}' takes no sample of {} bytes", topic.name, event.bytes.size())};
    }
    const auto task = index_of(config.tasks, &detail::TaskConfig::name, event.name, "task");
    EXECUTOR_TRY(task);
    if (event.kind == fail && !config.tasks[*task].on_gpu)
        return Error{fmt::format("'{}' is no GPU stage", event.name)};
    return config.tasks[*task].leader.value_or(*task);
}

Result<void> Injector::schedule(can::Event event) {
    const auto target = target_of(event);
    EXECUTOR_TRY(target);
    {
        const std::lock_guard lock{mutex_};
        if (const Time time = event.time; event.kind == can::Event::Kind::late) {
            late_runs_[*target].push_back({time, event.length});
        } else {
            pending_.emplace(time, Pending{std::move(event), *target});
        }
    }
    host_.wake();
    return {};
}

Time Injector::step() noexcept {
    const Time now = clock_.now();
    apply_changes(now);
    const std::lock_guard lock{mutex_};
    for (; !pending_.empty() && pending_.begin()->first <= now; pending_.erase(pending_.begin()))
        apply(pending_.begin()->second.event, pending_.begin()->second.target);
    return std::min(announce_late_runs(now), pending_.empty() ? never : pending_.begin()->first);
}

void Injector::apply_changes(Time time) {
    using enum can::Event::Kind;
    const std::lock_guard lock{mutex_};
    std::vector<Pending> due;
    for (auto next = pending_.begin(); next != pending_.end() && next->first <= time;) {
        const auto each = next++;
        if (each->second.event.kind >= tune) due.push_back(std::move(pending_.extract(each).mapped()));
    }
    std::vector<ITuner::Change> changes;
    for (const auto& [event, target] : due) {
        if (event.kind == tune) changes.push_back({event.name, event.text});
    }
    if (!changes.empty()) static_cast<void>(tuner_->apply(changes));  // target_of() has checked each
    for (const auto& [event, target] : due) {
        if (event.kind != tune) apply(event, target);
    }
}

Time Injector::announce_late_runs(Time now) {
    constexpr std::chrono::milliseconds lead{100};  // a task must know of one before its cause comes
    Time due = never;
    for (auto& [task, runs] : late_runs_) {
        dataflow_.judge_deadlines();
        while (!runs.empty() && runs[0].cause - lead <= now && faults_[task].late_runs.try_push(runs[0]))
            runs.pop_front();
        if (!runs.empty()) due = std::min(due, std::max(runs[0].cause - lead, now + lead / 100));
    }
    return due;
}

void Injector::apply(const can::Event& event, std::size_t target) {
    using enum can::Event::Kind;
    if (event.kind == link) {
        buses_[target]->set_link(event.link);
    } else if (event.kind == fail) {
        faults_[target].loses_device.store(true, std::memory_order_relaxed);
        dataflow_.workers()[dataflow_.config().tasks[target].worker].waker.wake();
    } else if (event.kind == slow) {
        dataflow_.judge_deadlines();
        faults_[target].each_run.store(event.length, std::memory_order_relaxed);
    } else if (event.kind == tune) {
        const ITuner::Change change{event.name, event.text};  // it came just after apply_changes()
        static_cast<void>(tuner_->apply({&change, 1}));
    } else if (event.kind == mode || event.kind == hold) {
        dataflow_.modes().order(static_cast<unsigned>(target), event.kind == hold, clock_.now());
    } else if (event.kind == sample || event.kind == invalid) {
        ipc::Topic& topic = *dataflow_.topics()[target];
        ipc::Slot& slot = topic.draft();
        std::memcpy(slot.payload, event.bytes.data(), event.bytes.size());
        std::ranges::fill(slot.origins, monitor::Origin{event.kind == sample ? event.last_frame : never});
        topic.commit({event.first_frame, event.last_frame, clock_.now(), event.kind == sample});
    }
}

}  // namespace executor::runtime
