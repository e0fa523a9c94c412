#include "can/bus/socket_can_bus.hpp"
#include "src/runtime/system/parts.hpp"

namespace executor::runtime {
namespace {

Result<void> open_logs(Parts& parts) {
    const Options& options = parts.options;
    const auto clock = parts.stimuli.open();
    EXECUTOR_TRY(clock);
    parts.clock = *clock;
    if (options.record.empty() && options.record_sent.empty()) return {};
    auto recorder = can::LogRecorder::create(
        parts.clock, options.record, options.record_sent, options.old_recordings(),
        [&](const Error& error) { parts.notify("warning: a recording has stopped: " + error.message); });
    EXECUTOR_TRY(recorder);
    parts.recorder = std::move(*recorder);
    parts.recorder->follow(
        parts.journal,
        {.system = std::string{options.config.name}, .hash = options.config.hash, .settings = options.settings},
        options.config.fields);
    return {};
}

/// In virtual time too, where only the run-time API uses it.
Result<void> start_pool(Parts& parts) {
    const detail::PoolConfig& config = parts.options.config.pool;
    if (config.threads == 0) return {};
    parts.pool =
        std::make_shared<pool::PoolExecutor>(pool::PoolOptions{.threads = config.threads, .capacity = config.queue});
    const ExecutorResult started = parts.pool->pool().start();
    return started ? Result<void>{} : Error{started.message};
}

void choose_time(Parts& parts) {
    Options& options = parts.options;
    if (!options.virtual_time()) {
        parts.time = TimeBase::real(parts.pool ? &parts.pool->pool() : nullptr, options, parts.notify);
        return;
    }
    parts.time = TimeBase::simulated(parts.clock);
    options.config = parts.virtual_tables.emplace(options.config, parts.stimuli.injects_faults()).config();
}

Result<std::unique_ptr<can::IBus>> open_bus(Parts& parts, std::size_t channel) {
    Worker& worker = parts.dataflow->workers()[parts.options.config.channels[channel].worker];
    if (parts.stimuli.simulates_buses()) return parts.stimuli.make_bus(parts.clock, worker.waker);
    can::SocketOptions socket = socket_options(parts.options, channel);
    socket.clock = parts.clock;
    return can::open_socket_can(parts.options.interfaces[channel], std::move(socket));
}

Result<void> open_channels(Parts& parts) {
    for (std::size_t i = 0; i < parts.options.interfaces.size(); ++i) {
        auto bus = open_bus(parts, i);
        EXECUTOR_TRY(bus);
        parts.dataflow->add_channel(parts.options.interfaces[i], std::move(*bus), parts.recorder.get());
    }
    return {};
}

Result<void> add_features(Parts& parts) {
    for (const detail::Feature* feature : parts.options.config.features) {
        auto created = feature->create(parts);
        EXECUTOR_TRY(created);
        parts.features.push_back(std::move(*created));
    }
    return {};
}

Result<void> host_workers(Parts& parts) {
    Dataflow& dataflow = *parts.dataflow;
    const auto add_dozing_helper = [&](std::string_view name, IRunnable& work) {
        Worker& worker = dataflow.add_helper(name);
        worker.add(work);
        dataflow.wake_from_idle(worker.waker);
    };
    EXECUTOR_TRY(parts.stimuli.attach(dataflow, parts.clock, parts.tuner));
    if (Observer::is_needed(parts.options)) {
        add_dozing_helper("observe", parts.observing.emplace(
                                         parts.observer.emplace(parts.options, dataflow, parts.journal, parts.notify)));
    }
    if (parts.recorder) dataflow.add_helper("record").add(parts.recording.emplace(*parts.recorder));
    if (!parts.stimuli.simulates_buses() && !dataflow.channels().empty())
        add_dozing_helper("links", parts.link_monitor.emplace(dataflow, parts.notify));
    dataflow.wake_from_idle(main_thread_bell);
    for (Worker& worker : dataflow.workers()) EXECUTOR_TRY(parts.time.scheduler->host(worker));
    return {};
}

Result<void> open_iceoryx(Parts& parts) {
    EXECUTOR_TRY(parts.exports.open(parts.options, *parts.dataflow, parts.notify));
    if (!parts.exports.segment().empty()) parts.segments = {parts.exports.segment()};
    if (parts.options.config.imports.empty() || parts.stimuli.feeds_imports()) return {};
    if (parts.options.virtual_time()) {
        parts.notify("warning: topics from other processes get no samples in virtual time; add --speed 1");
        return {};
    }
    if (std::ranges::all_of(parts.options.config.imports, &ipc::detail::ImportConfig::is_over_dds)) return {};
    parts.segments = ipc::payload_segments();
    return parts.imports.open(parts.options, *parts.dataflow, parts.segments);
}

/// An importer copies a large sample after the chain, which a topic cannot.
void tap_topics(Parts& parts) {
    for (const auto& topic : parts.dataflow->topics()) {
        const ipc::detail::TopicConfig& config = topic->config();
        ipc::SampleTap* const tap = config.type.empty() || config.on_device ? nullptr : parts.recorder->tap(config);
        if (tap == nullptr) continue;
        if (ipc::Importer* const importer = parts.imports.of(*topic)) {
            importer->copy_to(*tap);
        } else {
            topic->copy_to(*tap);
        }
    }
}

Result<void> confine_workers(Dataflow& dataflow) {
    using Kind = detail::WorkerConfig::Kind;
    EXECUTOR_TRY(prepare_allow_list([] { prepare_sudden_end("a system call that --strict forbids"); }));
    for (std::size_t i = 0; i < dataflow.config().workers.size(); ++i) {
        Worker& worker = dataflow.workers()[i];
        worker.is_confined = worker.config.kind == Kind::channel || worker.config.kind == Kind::thread;
    }
    return {};
}

Result<void> supervise(Parts& parts, const System::Environment& environment) {
    parts.dataflow->judge_deadlines();
    if (parts.options.strict) EXECUTOR_TRY(confine_workers(*parts.dataflow));
    Watchdog::Hooks hooks{environment.terminated_at, {}, &main_thread_bell};
    if (environment.end) {
        hooks.give_up = [&parts, end = environment.end](const Error* why) {
            if (why == nullptr) return end(nullptr);
            const System::Outcome outcome{parts.stats(parts.elapsed()), {*why}};
            end(&outcome);
        };
    }
    auto watchdog = Watchdog::create(*parts.dataflow, parts.exports.iterations(), parts.options.time_scale,
                                     std::move(hooks), parts.notify, parts.time.scheduler->is_realtime());
    EXECUTOR_TRY(watchdog);
    parts.watchdog = std::move(*watchdog);
    return {};
}

Result<void> guard_against_crashes(Parts& parts, const System::Environment& environment) {
    Sentinel::Hooks hooks{[&parts, crashed = environment.crashed](const std::string& cause) {
                              parts.finish_recordings(cause);
                              crashed(parts.stats(parts.elapsed()));
                          },
                          {}};
    if (parts.options.virtual_time()) {
        hooks.on_stall = [&parts, end = environment.end](const Error& stall) {
            // Whoever started a replay sees this, and can wait. A rig cannot.
            if (!parts.options.lockstep || !end) return parts.notify("warning: " + stall.message);
            parts.finish_recordings(stall.message);
            const System::Outcome outcome{parts.stats(parts.elapsed()), {stall}};
            end(&outcome);
        };
    }
    auto sentinel = Sentinel::create(*parts.dataflow, std::move(hooks));
    EXECUTOR_TRY(sentinel);
    parts.sentinel = std::move(*sentinel);
    return {};
}

Result<void> open_files(Parts& parts) {
    if (!parts.options.safe_state.empty() && !parts.stimuli.simulates_buses()) {
        auto state = SafeState::create(parts.options.safe_state, *parts.dataflow);
        EXECUTOR_TRY(state);
        parts.safe_state = std::move(*state);
    }
    if (parts.observer) EXECUTOR_TRY(parts.observer->open_files());
    if (!parts.recorder) return {};
    const auto notes = parts.recorder->open_files();
    EXECUTOR_TRY(notes);
    for (const std::string& note : *notes) parts.notify(note);
    return {};
}

}  // namespace

// What fails quickly comes first, and what changes the user's files comes last.
Result<void> assemble(Parts& parts, const System::Environment& environment) {
    const Options& options = parts.options;
    parts.destroying = environment.destroying;
    EXECUTOR_TRY(open_logs(parts));
    EXECUTOR_TRY(start_pool(parts));
    choose_time(parts);
    IScheduler& scheduler = *parts.time.scheduler;
    Dataflow& dataflow = parts.dataflow.emplace(options.config, parts.clock, parts.stimuli.feeds_imports());
    EXECUTOR_TRY(open_channels(parts));
    EXECUTOR_TRY(add_features(parts));
    EXECUTOR_TRY(host_workers(parts));
    EXECUTOR_TRY(open_iceoryx(parts));
    EXECUTOR_TRY(parts.gpus.open(
        {options, dataflow, scheduler, *parts.time.timing, environment.open_device, parts.segments, parts.notify}));
    parts.executors.emplace(parts.pool, parts.gpus.for_api(options.config));
    EXECUTOR_TRY(dataflow.add_tasks(options, parts.gpus.stages(), *parts.time.timing));
    dataflow.add_spinners();
    if (parts.recorder) tap_topics(parts);
    if (options.config.watchdog.thread) EXECUTOR_TRY(supervise(parts, environment));
    if (parts.observer)
        EXECUTOR_TRY(parts.observer->attach(parts.imports, parts.watchdog ? &parts.watchdog->alarms() : nullptr));
    if (environment.crashed) EXECUTOR_TRY(guard_against_crashes(parts, environment));
    EXECUTOR_TRY(scheduler.lock_memory());
    if (scheduler.is_realtime()) parts.imports.warn_of_throttling(parts.notify);
    EXECUTOR_TRY(parts.gpus.arm());
    return open_files(parts);
}

}  // namespace executor::runtime
