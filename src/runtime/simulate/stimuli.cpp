#include "src/runtime/simulate/stimuli.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "can/codec/log/mcap_reader.hpp"
#include "src/support/text.hpp"

namespace executor::runtime {

Result<Clock> Stimuli::open() {
    if (struct stat file{}; options_.rig >= 0 && (::fstat(options_.rig, &file) != 0 || !S_ISSOCK(file.st_mode)))
        return Error{fmt::format("descriptor {} is no socket", options_.rig), "--rig is for executor-hil to give"};
    if (!options_.replay.empty()) EXECUTOR_TRY(open_log());
    if (!options_.virtual_time()) return Clock::slowed(options_.time_scale);
    return Clock{options_.lockstep ? Time{std::chrono::seconds{1000}} : timeline_.log_start};
}

Result<void> Stimuli::open_log() {
    auto flight_log = can::read_flight_log(options_.replay);
    EXECUTOR_TRY(flight_log);
    flight_log_ = std::move(*flight_log);
    std::vector<std::string> interfaces = options_.interfaces;
    if (flight_log_) {
        tell_differences();
        events_ = std::move(flight_log_->events);
        feeds_imports_ = std::ranges::any_of(events_, [](const can::Event& event) {
            return event.kind == can::Event::Kind::sample || event.kind == can::Event::Kind::invalid;
        });
        timeline_.log_start = flight_log_->start;
        for (std::size_t i = 0; i < interfaces.size(); ++i) {
            const auto recorded = flight_log_->interfaces.find(std::string{options_.config.channels[i].name});
            if (recorded != flight_log_->interfaces.end()) interfaces[i] = recorded->second;
        }
        if (!flight_log_->has_frames) return {};
    } else if (can::is_mcap_log(options_.replay)) {
        player_.emplace(options_);
    } else if (!options_.config.modes.empty() || !options_.config.features.empty()) {
        auto changes = can::read_logged_changes(options_.replay);
        EXECUTOR_TRY(changes);
        events_ = std::move(*changes);
    }
    if (interfaces.empty() && !player_)
        return Error{"this system has no channel to replay a log on", "leave --replay out"};
    auto replay = can::Replay::open(options_.replay, std::move(interfaces), player_ ? &*player_ : nullptr);
    EXECUTOR_TRY(replay);
    replay_ = std::move(*replay);
    if (player_) {
        const auto has_samples = player_->check_topics(replay_->reader().mcap()->channels());
        EXECUTOR_TRY(has_samples);
        // In real time, the other processes themselves stand in for a recording that lacks their topics.
        feeds_imports_ = *has_samples || options_.virtual_time();
    }
    for (std::size_t i = 0; i < options_.config.channels.size(); ++i) {
        if (auto ids = socket_options(options_, i).filters) replay_->filter(i, std::move(*ids));
    }
    if (flight_log_) replay_->start_no_later_than(flight_log_->start);
    timeline_.log_start = replay_->log_start();
    return {};
}

void Stimuli::tell_differences() const {
    const can::FlightLog& log = *flight_log_;
    notify_("this flight recording was written for: " + excerpt(log.reason, 1000));
    if (log.hash != options_.config.hash) {
        notify_(fmt::format("warning: it is of another configuration: '{}' with the hash {:016x}, not {:016x}",
                            excerpt(log.system), log.hash, options_.config.hash));
    }
    if (log.settings != options_.settings)
        notify_("warning: it was made with " + (log.settings.empty() ? "no --set" : excerpt(log.settings, 1000)));
    if (log.missing > 0) notify_(fmt::format("warning: up to {} inputs are missing from it", log.missing));
}

std::unique_ptr<can::IBus> Stimuli::make_bus(const Clock& clock, IWaker& channel) {
    auto bus = std::make_unique<can::SimulatedBus>(clock, channel);
    buses_.push_back(bus.get());
    return bus;
}

Result<void> Stimuli::attach(Dataflow& dataflow, const Clock& clock, ITuner* tuner) {
    if (!replay_ && !injects_faults()) return {};
    Worker& worker = dataflow.add_helper("replay");
    if (replay_) worker.add(*replay_);
    if (!injects_faults()) return {};
    worker.add(injector_.emplace(dataflow, clock, buses_, worker.waker, tuner));
    if (player_) player_->connect(*injector_, feeds_imports_);
    if (options_.rig >= 0)
        rig_.emplace(UniqueFd{::fcntl(options_.rig, F_DUPFD_CLOEXEC, 0)}, dataflow, clock, *injector_, buses_, tuner);
    for (const can::Event& event : events_) {
        if (const auto target = injector_->target_of(event); !target) {
            return Error{
                fmt::format("'{}' does not fit this system: {}", options_.replay.string(), target.error().message),
                flight_log_
                    ? fmt::format("replay it with the program of '{}' that wrote it", excerpt(flight_log_->system))
                    : "replay it with the program that wrote it, or remove that comment from it"};
        }
    }
    return {};
}

can::LogTimeline Stimuli::start(const Clock& clock) {
    // A replay starts a moment ahead, so that its first frames are read and every thread is up.
    timeline_.clock_start = clock.now() + std::chrono::milliseconds{options_.speed ? 20 : 0};
    timeline_.speed = options_.speed.value_or(1);
    if (!simulates_buses()) timeline_.log_start = Time{std::chrono::system_clock::now().time_since_epoch()};
    if (replay_) {
        replay_->start(clock, timeline_.clock_start, timeline_.speed, buses_);
        replay_->step();
    }
    const Time latest = flight_log_ ? flight_log_->end : timeline_.log_start + std::chrono::hours{24 * 365};
    for (can::Event& event : events_) {
        for (Time* time : {&event.time, &event.first_frame, &event.last_frame})
            *time = timeline_.to_clock(std::clamp(*time, timeline_.log_start - std::chrono::hours{1}, latest));
        static_cast<void>(injector_->schedule(std::move(event)));  // attach() has checked it
    }
    if (injector_) injector_->apply_changes(timeline_.clock_start);
    return timeline_;
}

void Stimuli::run(IScheduler& scheduler, const Clock& clock, Time limit, const std::function<bool()>& is_over,
                  const std::function<Stats()>& stats) {
    if (rig_) {
        // The rig's times count from the start.
        outcome_ =
            rig_->serve({scheduler, {timeline_.clock_start}, [&] { return is_over() || clock.now() >= limit; }, stats});
        return;
    }
    if (flight_log_) limit = std::min(limit, timeline_.to_clock(flight_log_->end));
    scheduler.run_until(clock.to_monotonic(limit), [&] {
        // A flight recording goes on after its last frame, since the silence may be the fault.
        return is_over() || (replay_ && replay_->finished() && (!flight_log_ || !replay_->outcome()));
    });
}

Result<void> Stimuli::finish() {
    if (!replay_) return outcome_;
    for (const std::string& warning : replay_->warnings()) notify_("warning: " + warning);
    for (const std::string& warning : player_ ? player_->warnings() : std::vector<std::string>{})
        notify_("warning: " + warning);
    return replay_->finished() ? replay_->outcome() : Result<void>{};
}

}  // namespace executor::runtime
