#include "src/runtime/observe/flight_recorder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <ctime>

#include "can/codec/log/log_file.hpp"
#include "src/support/file.hpp"
#include "src/support/output_file.hpp"

namespace executor::runtime {
namespace {

using namespace std::chrono_literals;
using can::Event;

/// What follows a fault shows how the system answered.
constexpr Duration aftermath = 200ms;
constexpr std::size_t most_bytes = std::size_t{64} << 20U;
constexpr unsigned most_files = 20;

can::Link link_of(can::BusState state) noexcept {
    if (state == can::BusState::off) return can::Link::no_carrier;
    if (state == can::BusState::down) return can::Link::down;
    return state == can::BusState::unplugged ? can::Link::unplugged : can::Link::up;
}

/// Of standing events, a later one replaces those of its sort.
std::string sort_of(const Event& event) {
    return event.kind >= Event::Kind::mode ? "mode" : fmt::format("{} {}", static_cast<int>(event.kind), event.name);
}

/// A name that no file has yet.
std::filesystem::path name_recording(const std::filesystem::path& folder, std::string_view system) {
    return dated_name(folder / fmt::format("{}.log", system), std::time(nullptr));
}

}  // namespace

Result<std::unique_ptr<FlightRecorder>> FlightRecorder::create(const Options& options, Dataflow& dataflow,
                                                               Imports& imports, Notify notify) {
    std::error_code code;
    std::filesystem::create_directories(options.flight_folder, code);
    if (code)
        return Error{write_error(options.flight_folder, code.value()).message,
                     "give --flight-recorder a folder that you may write to"};
    EXECUTOR_TRY(
        can::check_log_output(name_recording(options.flight_folder, options.config.name), OldFile::is_set_aside));

    std::unique_ptr<FlightRecorder> recorder{new FlightRecorder{options, dataflow, std::move(notify)}};
    for (Channel& channel : dataflow.channels()) recorder->watch_channel(channel);
    for (ipc::Importer* importer : imports.importers()) recorder->watch_import(*importer);
    for (std::size_t i = 0; i < options.config.chains.size(); ++i) {
        recorder->alarms_.push_back({fmt::format("chain '{}' missed its deadline", options.config.chains[i].name),
                                     &dataflow.chains()[i].deadline_misses});
    }
    for (const Task& task : dataflow.tasks())
        recorder->watch(fmt::format("task '{}' sent a NaN", task.ports.config().name), task.ports.nan_sends());
    recorder->lost_devices_.resize(options.config.tasks.size());
    return recorder;
}

void FlightRecorder::watch_channel(Channel& channel) {
    channel.receiver.add(sources_.emplace_back().tap);
    const auto note = [&](std::string_view part, const char* what, const monitor::Counter& counter) {
        const std::string_view dot = part.empty() ? "" : ".";
        alarms_.push_back({fmt::format("{}{}{} {}", channel.tables.name, dot, part, what), &counter});
    };
    note("", "went bus-off", channel.receiver.health().counters().bus_offs);
    note("", "lost its link", channel.receiver.health().counters().link_losses);
    for (const can::Input& input : channel.receiver.inputs()) {
        note(input.config().name, "timed out", input.counters().timeouts);
        for (const can::Guard& guard : input.guards()) note(input.config().name, "had a corrupt frame", guard.corrupt);
    }
}

void FlightRecorder::watch_import(ipc::Importer& inlet) {
    const ipc::detail::TopicConfig& topic = inlet.topic().config();
    const std::size_t capacity = std::bit_floor(std::clamp<std::size_t>(most_bytes / 4 / topic.size, 2, 4096));
    sample_taps_.emplace_back(std::piecewise_construct, std::tuple{topic.name}, std::tuple{topic.size, capacity});
    inlet.copy_to(sample_taps_.back().second);
    alarms_.push_back({fmt::format("{} timed out", topic.name), &inlet.counters().timeouts});
}

void FlightRecorder::start(const can::LogTimeline& timeline) noexcept {
    timeline_ = timeline;
    whole_since_ = timeline.clock_start;
}

void FlightRecorder::add(std::size_t task, const RunRecord& run) {
    const detail::TaskConfig& config = options_.config.tasks[task];
    if (run.failed) raise(fmt::format("task '{}' failed", config.name), run.ended);
    if (run.is_late) {
        raise(fmt::format("task '{}' missed its deadline", config.name), run.ended);
    } else if (run.abandoned && !run.failed) {
        raise(fmt::format("stage '{}' gave up on its device", config.name), run.ended);
    } else if (!run.is_over_budget && run.began - run.released < 1ms) {
        return;
    }
    const Duration took = std::max(run.ended - run.released, run.abandoned ? config.deadline + 1us : 0ns);
    keep({run.cause, Event::Kind::late, std::string{config.name}, std::chrono::ceil<std::chrono::microseconds>(took)});
}

void FlightRecorder::keep(Event event) {
    bytes_ += sizeof event + event.bytes.size() + event.text.size();
    events_.push_back(std::move(event));
}

void FlightRecorder::collect(Time now) {
    for (std::size_t i = 0; i < sources_.size(); ++i) {
        sources_[i].tap.frames.read([&](const can::Frame& frame) { frames_.push_back({frame, i}); });
        const Channel& channel = dataflow_.channels()[i];
        const can::Link link = link_of(channel.receiver.health().state());
        if (std::exchange(sources_[i].link, link) != link)
            keep({.time = now, .kind = Event::Kind::link, .name = std::string{channel.tables.name}, .link = link});
    }
    for (auto& [name, tap] : sample_taps_) {
        tap.read([&, topic = name](const ipc::Stamp& stamp, std::span<const std::byte> bytes) {
            keep({.time = stamp.committed,
                  .kind = stamp.valid ? Event::Kind::sample : Event::Kind::invalid,
                  .name = std::string{topic},
                  .first_frame = stamp.first_frame,
                  .last_frame = stamp.last_frame,
                  .bytes = {reinterpret_cast<const char*>(bytes.data()), bytes.size()}});
        });
    }
    for (std::size_t task = 0; task < lost_devices_.size(); ++task) {
        std::optional<StageTask>& stage = dataflow_.tasks()[task].on_gpu;
        if (lost_devices_[task] || !stage || !stage->has_lost_device()) continue;
        lost_devices_[task] = true;
        keep({now, Event::Kind::fail, std::string{options_.config.tasks[task].name}});
        raise(fmt::format("stage '{}' lost its device", options_.config.tasks[task].name), now);
    }
    for (Alarm& alarm : alarms_) {
        if (const std::uint64_t count = alarm.counter->value(); std::exchange(alarm.seen, count) != count)
            raise(alarm.reason, now);
    }
}

void FlightRecorder::forget(Time now) {
    // A second more than is asked for, so that a recording can begin on a whole second.
    const Time oldest = now - options_.flight_length - 1s;
    while (!frames_.empty() || !events_.empty()) {
        const bool is_frame = events_.empty() || (!frames_.empty() && frames_[0].frame.time < events_[0].time);
        const Time time = is_frame ? frames_[0].frame.time : events_[0].time;
        if (time >= oldest && bytes_ + frames_.size() * sizeof(KeptFrame) <= most_bytes) return;
        whole_since_ = std::max(whole_since_, time + 1ns);
        if (is_frame) {
            frames_.pop_front();
            continue;
        }
        const Event& event = events_[0];
        bytes_ -= sizeof event + event.bytes.size() + event.text.size();
        if (event.stands()) standing_[sort_of(event)] = event;
        events_.pop_front();
    }
}

void FlightRecorder::raise(const std::string& reason, Time now) {
    if (written_ >= most_files) return;
    if (reasons_.size() < 8 && std::ranges::count(reasons_, reason) == 0) reasons_.push_back(reason);
    due_ = std::min(due_, std::max(now + aftermath, quiet_until_));
}

void FlightRecorder::demand(const std::string& reason) {
    reasons_.insert(reasons_.begin(), reason);
    due_ = Time{};
}

void FlightRecorder::step() {
    const bool is_asked = is_requested.exchange(false);
    const Time now = dataflow_.clock().now();  // after whatever caused the signal
    collect(now);
    if (is_asked) demand("signal SIGUSR1");
    // Large samples can fill the memory within the aftermath, and must not push out what led to the fault.
    const bool is_crowded = due_ != never && now >= quiet_until_ && whole_since_ > now - 2 * aftermath &&
                            whole_since_ > timeline_.clock_start;
    if (now >= due_ || is_crowded) write(now);
    forget(now);
}

Result<void> FlightRecorder::finish(Time now) {
    collect(now);
    if (due_ != never) write(now);
    return outcome_;
}

can::FlightLog FlightRecorder::describe(Time now) const {
    // Whole seconds from the system's start, so that periodic tasks have the same phase in the replay.
    const Duration skipped =
        std::chrono::floor<std::chrono::seconds>(now - options_.flight_length - timeline_.clock_start);
    const Time start = std::max(timeline_.clock_start + skipped, whole_since_);
    can::FlightLog log{.system = std::string{options_.config.name},
                       .hash = options_.config.hash,
                       .reason = fmt::to_string(fmt::join(reasons_, "; ")),
                       .settings = options_.settings,
                       .start = timeline_.to_log(start),
                       .end = timeline_.to_log(std::max(now, start)) + 1us};
    for (const Channel& channel : dataflow_.channels()) log.interfaces.emplace(channel.tables.name, channel.interface);
    for (const Source& source : sources_) log.missing += source.tap.frames.lost();
    for (const auto& [name, tap] : sample_taps_) log.missing += tap.lost();

    for (const auto& [key, event] : standing_) log.events.push_back(event);
    for (const Event& event : events_) {
        if (event.time >= start || event.stands()) log.events.push_back(event);
    }
    std::ranges::stable_sort(log.events, {}, &Event::time);
    for (Event& event : log.events) {
        // The replay does not have what has caused it.
        if (event.kind == Event::Kind::switched && event.time < start) event.kind = Event::Kind::mode;
        event.time = timeline_.to_log(std::max(event.time, start));
        event.first_frame = timeline_.to_log(event.first_frame);
        event.last_frame = timeline_.to_log(event.last_frame);
    }
    return log;
}

void FlightRecorder::write(Time now) {
    const can::FlightLog log = describe(now);
    std::string text = can::opening_of(log);
    std::ranges::stable_sort(frames_, {}, [](const KeptFrame& kept) { return kept.frame.time; });
    for (const KeptFrame& kept : frames_) {
        can::LogEntry entry{dataflow_.channels()[kept.channel].interface, kept.frame};
        entry.frame.time = timeline_.to_log(kept.frame.time);
        if (entry.frame.time >= log.start) can::append_candump_line(text, entry);
    }
    reasons_.clear();
    due_ = never;
    quiet_until_ = now + options_.flight_length / 2;  // so that what happens meanwhile is well within the next

    const std::filesystem::path path = name_recording(options_.flight_folder, log.system);
    if (Result<void> stored = write_file(path, text); !stored) {
        notify_("warning: a flight recording is lost: " + stored.error().message);
        outcome_ = std::move(stored);
    } else {
        notify_(fmt::format("flight recording {}: {}", path.string(), log.reason));
    }
    if (++written_ == most_files)
        notify_(fmt::format("warning: that makes {} flight recordings; only a signal brings more", most_files));
}

}  // namespace executor::runtime
