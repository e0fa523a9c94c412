#include "src/runtime/system/system.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

#include "can/bus/socket_can_bus.hpp"
#include "src/iceoryx/exporter.hpp"
#include "src/iceoryx/guard.hpp"
#include "src/runtime/dataflow/gpus.hpp"
#include "src/runtime/dataflow/imports.hpp"
#include "src/runtime/observe/observer.hpp"
#include "src/runtime/simulate/stimuli.hpp"
#include "src/runtime/supervise/link_monitor.hpp"
#include "src/runtime/supervise/watchdog.hpp"

namespace executor::runtime {

using namespace std::chrono_literals;

void prepare_cuda(const detail::SystemConfig& config) {
    const auto waits = [](const detail::TaskConfig& task) { return task.dispatch != gpu::Dispatch::launch; };
    if (std::ranges::none_of(config.tasks, waits)) return;
    // NOLINTBEGIN(*-mt-unsafe)
    ::setenv("CUDA_MODULE_LOADING", "EAGER", 0);       // or a kernel's first launch would wait for the gates
    ::setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);  // streams that share one wait for each other's gates
    // NOLINTEND(*-mt-unsafe)
}

namespace {

Notify one_at_a_time(Notify notify) {
    return [notify = std::move(notify), mutex = std::make_shared<std::mutex>()](const std::string& line) {
        const std::lock_guard lock{*mutex};
        notify(line);
    };
}

}  // namespace

class System::Parts {
public:
    Parts(Options options, Notify notify, Process process)
        : options_{std::move(options)}, notify_{one_at_a_time(std::move(notify))}, process_{std::move(process)} {}
    Parts(const Parts&) = delete;
    Parts& operator=(const Parts&) = delete;
    ~Parts() {
        if (watchdog_) static_cast<void>(watchdog_->stand_down());
        stop();
        gpus_.cancel();  // a job, or freeing memory, may be waiting behind a gate
        if (executors_) executors_->stop();
        // After their jobs, and while they can still free what they took from a GPU.
        if (dataflow_) dataflow_->destroy_tasks();
    }

    /// What fails quickly comes first, and what changes the user's files comes last.
    Result<void> create() {
        EXECUTOR_TRY(open_logs());
        dataflow_.emplace(options_.config, clock_, stimuli_.feeds_imports());
        EXECUTOR_TRY(open_channels());
        dataflow_->allocate_topics();
        EXECUTOR_TRY(start_pool());
        EXECUTOR_TRY(host_workers());
        EXECUTOR_TRY(open_exporter());
        EXECUTOR_TRY(open_imports());
        EXECUTOR_TRY(gpus_.open({options_, *dataflow_, *scheduler_, segments_, notify_}));
        executors_.emplace(pool_, gpus_.for_api(options_.config));
        EXECUTOR_TRY(dataflow_->add_tasks(options_, gpus_.stages()));
        if (!clock_.is_virtual()) EXECUTOR_TRY(supervise());
        if (observer_) EXECUTOR_TRY(observer_->attach(imports_, watchdog_ ? &watchdog_->alarms() : nullptr));
        EXECUTOR_TRY(scheduler_->lock_memory());
        if (scheduler_->is_realtime()) imports_.warn_of_throttling(options_.config, notify_);
        EXECUTOR_TRY(gpus_.arm());
        if (observer_) EXECUTOR_TRY(observer_->open_files());
        return recorder_ ? recorder_->open_files() : Result<void>{};
    }

    Outcome run(const std::function<bool()>& interrupted) {
        begin();
        bool must_end = false;
        const auto is_over = [&] {
            if (!options_.config.gpus.empty()) watch_gpus();
            if (!clock_.is_virtual()) imports_.watch(notify_);
            if (exporter_) post_status();
            must_end = must_end || (watchdog_ && watchdog_->report(notify_));
            return must_end || interrupted();
        };
        stimuli_.run(*scheduler_, clock_, options_.duration ? start_ + *options_.duration : never, is_over,
                     [&] { return stats(elapsed()); });
        const Duration length = elapsed();
        if (watchdog_) watchdog_->begin_stop();
        imports_.close();
        dataflow_->close_inputs();
        scheduler_->run_until(clock_.to_monotonic(clock_.now() + (clock_.is_virtual() ? 10s : 300ms)),
                              [&] { return dataflow_->is_quiet(); });
        dataflow_->send_substitutes();  // first, since a task or a job may take long to end
        if (watchdog_) watchdog_->expect_silence();
        stop();
        if (exporter_) exporter_->catch_up();
        dataflow_->flush_counters();
        Outcome outcome{.stats = stats(length), .errors = finish()};
        for (const Result<void>& result :
             {dataflow_->audit(outcome.stats), watchdog_ ? watchdog_->stand_down() : Result<void>{}}) {
            if (!result) outcome.errors.push_back(result.error());
        }
        if (watchdog_) watchdog_->report(notify_);
        return outcome;
    }

    [[nodiscard]] bool is_stuck() const noexcept { return is_stuck_; }

private:
    void watch_gpus() {
        const Result<void> health = dataflow_->gpu_health();
        const std::string trouble = health ? "" : health.error().message + "; " + health.error().hint;
        if (std::exchange(gpu_trouble_, trouble) != trouble) notify_(health ? "the device answers again" : trouble);
    }

    [[nodiscard]] Duration elapsed() const noexcept { return std::max(clock_.now() - start_, Duration::zero()); }

    Result<void> supervise() {
        if (options_.strict) EXECUTOR_TRY(rt::prepare_allow_list());
        const std::size_t confined =
            options_.strict ? options_.config.channels.size() + options_.config.threads.size() : 0;
        for (std::size_t i = 0; i < confined; ++i) dataflow_->workers()[i].is_confined = true;
        Watchdog::Hooks hooks{process_.terminated_at, {}};
        if (process_.end) {
            hooks.give_up = [this, end = process_.end](const Error* why) {
                const Outcome outcome = why != nullptr ? Outcome{stats(elapsed()), {*why}} : Outcome{};
                end(why != nullptr ? &outcome : nullptr);
            };
        }
        auto watchdog = Watchdog::create(*dataflow_, exporter_ ? &exporter_->iterations() : nullptr,
                                         options_.time_scale, std::move(hooks), notify_, scheduler_->is_realtime());
        EXECUTOR_TRY(watchdog);
        watchdog_ = std::move(*watchdog);
        return {};
    }

    void post_status() {
        ipc::StatusPublisher* const status_publisher = exporter_->status_publisher();
        if (status_publisher == nullptr || !status_publisher->is_wanted() || monotonic_now() < status_due_) return;
        status_due_ = monotonic_now() + 200ms;
        status_publisher->post(to_status(stats(elapsed()), options_.config));
    }

    Result<void> open_logs() {
        const auto clock = stimuli_.open();
        EXECUTOR_TRY(clock);
        clock_ = *clock;
        options_.injects_faults = stimuli_.injects_faults();
        if (options_.record.empty() && options_.record_sent.empty()) return {};
        auto recorder = can::LogRecorder::create(
            clock_, options_.record, options_.record_sent,
            [this](const Error& error) { notify_("warning: a recording has stopped: " + error.message); });
        EXECUTOR_TRY(recorder);
        recorder_ = std::move(*recorder);
        return {};
    }

    Result<void> open_channels() {
        for (std::size_t i = 0; i < options_.interfaces.size(); ++i) {
            auto bus = open_bus(i);
            EXECUTOR_TRY(bus);
            dataflow_->add_channel(options_.interfaces[i], std::move(*bus), recorder_.get());
        }
        return {};
    }

    Result<std::unique_ptr<can::IBus>> open_bus(std::size_t channel) {
        if (stimuli_.simulates_buses())
            return stimuli_.make_bus(clock_, dataflow_->worker_of({detail::Place::Kind::channel, channel}).waker);
        can::SocketOptions socket = socket_options(options_, channel);
        socket.clock = clock_;
        return can::open_socket_can(options_.interfaces[channel], std::move(socket));
    }

    /// In virtual time too, where only the run-time API uses it.
    Result<void> start_pool() {
        const detail::PoolConfig& config = options_.config.pool;
        if (config.threads == 0) return {};
        pool_ = std::make_shared<pool::PoolExecutor>(
            pool::PoolOptions{.threads = config.threads, .capacity = config.queue});
        const ExecutorResult started = pool_->pool().start();
        return started ? Result<void>{} : Error{started.message};
    }

    void stop() {
        if (pool_) {
            pool_->close(true);
            pool_->join();
        }
        if (scheduler_) scheduler_->stop();
    }

    Result<void> host_workers() {
        std::deque<Worker>& workers = dataflow_->workers();
        EXECUTOR_TRY(stimuli_.attach(*dataflow_, clock_));
        if (Observer::is_needed(options_)) {
            workers.emplace_back(rt::detail::ThreadConfig{"observe"}, clock_)
                .add(observer_.emplace(options_, *dataflow_, clock_, notify_));
        }
        if (recorder_) workers.emplace_back(rt::detail::ThreadConfig{"record"}, clock_).add(*recorder_);
        if (!stimuli_.simulates_buses() && !options_.interfaces.empty()) {
            workers.emplace_back(rt::detail::ThreadConfig{"links"}, clock_)
                .add(link_monitor_.emplace(dataflow_->channels(), clock_, notify_));
        }
        scheduler_ = clock_.is_virtual()
                         ? make_virtual_scheduler(clock_)
                         : make_thread_scheduler(pool_ ? &pool_->pool() : nullptr, options_.best_effort, notify_);
        for (Worker& worker : workers) EXECUTOR_TRY(scheduler_->host(worker));
        return {};
    }

    Result<void> open_exporter() {
        auto topics = dataflow_->topics();
        std::erase_if(topics, [](const auto& topic) { return !topic->config().exported; });
        const bool is_needed = !topics.empty() || !options_.config.imports.empty();
        if (!(clock_.is_virtual() ? is_needed && options_.export_topics : is_needed || options_.export_topics))
            return {};
        if (!options_.uses_iceoryx) return {};
        using Pace = ipc::Exporter::Pace;
        const detail::SystemConfig& config = options_.config;
        const ipc::detail::ChunkPoolConfig for_status{config.status_size, ipc::detail::status_chunks};
        auto exporter = ipc::Exporter::open(
            config.name, std::move(topics), config.chunk_pools.empty() ? std::span{&for_status, 1} : config.chunk_pools,
            clock_.is_virtual() ? Pace::lockstep : Pace::free, config.status_size, config.group);
        EXECUTOR_TRY(exporter);
        exporter_ = std::move(*exporter);
        notify_(exporter_->embeds_roudi() ? "iceoryx: RouDi runs inside this program"
                                          : "iceoryx: joined the running RouDi");
        return {};
    }

    Result<void> open_imports() {
        if (exporter_ && !exporter_->segment().empty()) segments_ = {exporter_->segment()};
        if (options_.config.imports.empty() || stimuli_.feeds_imports() || !options_.uses_iceoryx) return {};
        if (clock_.is_virtual()) {
            notify_("warning: topics from other processes get no samples in virtual time; add --speed 1");
            return {};
        }
        segments_ = ipc::payload_segments();
        return imports_.open(options_, *dataflow_, segments_);
    }

    void begin() {
        const can::LogTimeline timeline = stimuli_.start(clock_);
        start_ = timeline.clock_start;
        if (recorder_) recorder_->set_timeline(timeline);
        if (observer_) observer_->start(timeline);
        dataflow_->start(start_);
        imports_.start(start_);
        if (watchdog_) watchdog_->start();  // first, since a task may spin from its first run on
        scheduler_->start();
    }

    std::vector<Error> finish() {
        std::vector<Error> errors = observer_ ? observer_->finish() : std::vector<Error>{};
        const auto keep = [&](const Result<void>& result) {
            if (!result) errors.push_back(result.error());
        };
        keep(stimuli_.finish());
        if (recorder_) {
            keep(recorder_->finish());
            for (const std::string& warning : recorder_->warnings()) notify_("warning: " + warning);
        }
        keep(dataflow_->gpu_health());
        const Result<void> drained = gpus_.drain(options_.config);
        keep(drained);
        is_stuck_ = !drained;
        if (exporter_ && !ipc::fatal_error().empty()) notify_("warning: iceoryx failed with " + ipc::fatal_error());
        return errors;
    }

    [[nodiscard]] Stats stats(Duration elapsed) const {
        Stats stats{.system = std::string{options_.config.name},
                    .realtime = scheduler_->is_realtime(),
                    .virtual_time = clock_.is_virtual(),
                    .elapsed = elapsed};
        if (exporter_) stats.roudi = exporter_->embeds_roudi() ? "embedded" : "joined";
        if (pool_) {
            const AsyncExecutorStatus status = pool_->get_status();
            stats.pool = {status.rejected_tasks, status.failed_tasks, status.queue_size};
        }
        if (watchdog_) stats.watchdog_alarms = watchdog_->alarms().value();
        dataflow_->fill(stats);
        gpus_.fill(stats, options_.config);
        for (const auto& topic : dataflow_->topics()) {
            if (!topic->config().exported) continue;
            const auto [exported, free_chunks] = exporter_ ? exporter_->counts(*topic) : ipc::Outlet::Counts{};
            const std::uint64_t written = std::max(topic->written(), exported);
            stats.topics.push_back({std::string{topic->config().name}, written, exported,
                                    exporter_ ? written - exported : 0,
                                    exporter_ ? std::optional{free_chunks} : std::nullopt});
        }
        imports_.fill(stats);
        return stats;
    }

    // In the order of need: each part may use those above it until it goes.
    Options options_;
    Notify notify_;
    Process process_;
    std::unique_ptr<Watchdog> watchdog_;  // it stands down first, and then times the rest
    Clock clock_;
    std::unique_ptr<can::LogRecorder> recorder_;
    ipc::Exporter::Handle exporter_;
    std::optional<Dataflow> dataflow_;
    std::vector<std::span<std::byte>> segments_;  // where the topics' chunks are
    Imports imports_;
    std::optional<LinkMonitor> link_monitor_;
    Stimuli stimuli_{options_, notify_};
    std::optional<Observer> observer_;
    std::shared_ptr<pool::PoolExecutor> pool_;
    std::unique_ptr<IScheduler> scheduler_;
    Gpus gpus_;
    std::optional<executor::detail::SystemExecutors> executors_;
    Time start_{};
    Time status_due_{};
    std::string gpu_trouble_;
    bool is_stuck_ = false;
};

System::System(std::unique_ptr<Parts> parts) : parts_{std::move(parts)} {}

System::~System() {
    if (is_stuck())
        static_cast<void>(parts_.release());  // NOLINT(*-unused-return-value): the device may still write to it
}

bool System::is_stuck() const noexcept { return parts_->is_stuck(); }

Result<std::unique_ptr<System>> System::create(const Options& options, Notify notify, Process process) {
    auto parts = std::make_unique<Parts>(options, std::move(notify), std::move(process));
    EXECUTOR_TRY(parts->create());
    return std::unique_ptr<System>{new System{std::move(parts)}};
}

System::Outcome System::run(const std::function<bool()>& interrupted) { return parts_->run(interrupted); }

}  // namespace executor::runtime
