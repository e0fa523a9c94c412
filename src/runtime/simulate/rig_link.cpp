#include "src/runtime/simulate/rig_link.hpp"

#include <fmt/core.h>

#include <executor/service/detail/config.hpp>

#include <algorithm>

#include "can/codec/log/candump.hpp"
#include "src/runtime/lookup.hpp"

namespace executor::runtime {
namespace {

/// "mode" or a probe's number, a time, and the bits or "invalid".
void append_reading(std::string& text, const std::string& source, const ipc::Probe::Reading& reading,
                    const can::LogTimeline& timeline) {
    text += fmt::format("{} {} {}\n", source, can::format_seconds(timeline.to_log(reading.time).time_since_epoch()),
                        reading.valid ? std::to_string(reading.bits) : "invalid");
}

}  // namespace

RigLink::RigLink(UniqueFd socket, Dataflow& dataflow, const Clock& clock, Injector& injector,
                 std::span<can::SimulatedBus* const> buses, ITuner* tuner)
    : socket_{std::move(socket)},
      dataflow_{dataflow},
      clock_{clock},
      injector_{injector},
      buses_{buses},
      tuner_{tuner} {
    for (std::size_t i = 0; i < buses.size(); ++i) dataflow.channels()[i].transmitter.add(sent_.emplace_back());
    dataflow.judge_deadlines();  // or no expectation of misses could fail
}

void RigLink::say(const std::string& text) { socket_.write(text, monotonic_now() + std::chrono::minutes{1}); }

Result<void> RigLink::serve(const Run& run) {
    say(fmt::format("ready 1 {} {:016x}\n", dataflow_.config().name, dataflow_.config().hash));
    while (!run.is_over()) {
        const auto line = socket_.read(monotonic_now() + std::chrono::milliseconds{10});
        if (!line && socket_.is_closed()) break;
        if (!line) continue;
        const std::string order{*line};
        if (const Result<void> obeyed = obey(order, run); !obeyed) {
            return Error{fmt::format("the rig's order '{}' failed: {}", excerpt(order), obeyed.error().message),
                         "use the executor-hil of this program's release, and its system file"};
        }
    }
    return {};
}

Result<void> RigLink::obey(std::string_view line, const Run& run) {
    const std::string_view verb = line.substr(0, line.find(' '));
    const std::string_view rest = trim(line.substr(verb.size()));
    if (verb == "until" && !buses_.empty()) return advance(rest, run);
    if (verb == "#") return take_event(line, run);
    if (verb == "probe") return add_probe(rest, run);
    if (verb == "keep") return keep_latest(rest);
    if (verb == "parameter") return give_parameter(rest);
    if (verb == "probes") return report_probes(run);
    if (verb == "counter") {
        const auto value = find_counter(run.stats(), rest);
        say(value ? "is " + *value + "\n" : "unknown " + value.error().hint + "\n");
        return {};
    }
    if (verb == "checksum") {
        const auto checksum = checksum_of(rest);
        EXECUTOR_TRY(checksum);
        say(fmt::format("is {}\n", *checksum));
        return {};
    }
    if (verb == "key") return give_key(rest);
    auto read = read_frame(line);
    EXECUTOR_TRY(read);
    auto& [channel, frame] = *read;
    frame.time = run.timeline.to_clock(frame.time);
    if (buses_.empty() || !buses_[channel]->inject(frame)) return Error{"the bus takes no more frames"};
    buses_[channel]->announce();
    return {};
}

Result<void> RigLink::take_event(std::string_view line, const Run& run) {
    if (sample_) {
        EXECUTOR_TRY(can::append_bytes(*sample_, line));
    } else {
        auto event = can::parse_event(line);
        EXECUTOR_TRY(event);
        for (Time* time : {&event->time, &event->first_frame, &event->last_frame}) *time = run.timeline.to_clock(*time);
        sample_ = std::move(*event);
    }
    if (sample_->bytes.size() < sample_->size) return {};
    EXECUTOR_TRY(injector_.schedule(*std::exchange(sample_, std::nullopt)));
    return {};
}

Result<void> RigLink::give_key(std::string_view seed_text) {
    const can::detail::ServicesConfig* const services = dataflow_.config().services;
    const auto unlock = services != nullptr ? services->diagnostics.unlock : std::nullopt;
    const auto seed = parse_hex_bytes(seed_text);
    if (!unlock || !seed || seed->size() != unlock->seed_size) return Error{"the system has no such seed"};
    std::vector<std::uint8_t> key(unlock->key_size);
    unlock->key_for(seed->data(), key.data());
    say("is " + format_hex_bytes(key) + "\n");
    return {};
}

Result<void> RigLink::give_parameter(std::string_view name) {
    const ParameterSet built{dataflow_.config().tasks};
    const auto place = built.find(name);
    EXECUTOR_TRY(place);
    if (tuner_ == nullptr) return Error{"the system has no live parameter"};
    injector_.apply_changes(clock_.now());
    say("is " + format_parameter(tuner_->value_of(*place).value, built.config_of(*place).rules) + "\n");
    return {};
}

Result<void> RigLink::keep_latest(std::string_view name) {
    const auto topic = index_of(dataflow_.config().topics, &ipc::detail::TopicConfig::name, name, "topic");
    EXECUTOR_TRY(topic);
    const auto [copier, is_new] = copiers_.try_emplace(*topic);
    if (!is_new) return {};
    copier->second.copy.emplace(dataflow_.config().topics[*topic].size);
    dataflow_.topics()[*topic]->attach(copier->second);
    return {};
}

Result<void> RigLink::add_probe(std::string_view request, const Run& run) {
    const auto topic =
        index_of(dataflow_.config().topics, &ipc::detail::TopicConfig::name, take_until(request, ' '), "topic");
    EXECUTOR_TRY(topic);
    const auto offset = parse_number<std::uint32_t>(take_until(request, ' '));
    const auto size = parse_number<std::size_t>(take_until(request, ' '));
    if (!offset || !size || *size > sizeof(std::uint64_t) || *offset + *size > dataflow_.config().topics[*topic].size)
        return Error{"the topic has no such field"};
    ipc::Probe& probe = probes_.emplace_back();
    probe.offset = *offset;
    probe.size = *size;
    while (!request.empty()) {
        const auto count = parse_number<std::uint32_t>(take_until(request, ' '));
        if (!count || *count + sizeof *count > *offset) return Error{"the topic has no such list"};
        probe.in_lists.emplace_back(*count, parse_number<std::size_t>(take_until(request, ' ')).value_or(0));
    }
    dataflow_.topics()[*topic]->attach(probe);
    const auto copier = copiers_.find(*topic);
    if (const auto latest = copier != copiers_.end() ? copier->second.copy->read() : std::nullopt) {
        append_reading(report_, std::to_string(probes_.size() - 1),
                       probe.reading_of(latest->time, latest->payload.empty() ? nullptr : latest->payload.data()),
                       run.timeline);
    }
    return {};
}

/// A line for each value since the last time.
Result<void> RigLink::report_probes(const Run& run) {
    std::uint64_t lost = dataflow_.modes().read_switches(switches_read_, [&](const Modes::Switch& change) {
        append_reading(report_, "mode", {change.time, change.state.mode, true}, run.timeline);
    });
    for (std::size_t i = 0; i < probes_.size(); ++i) {
        lost += probes_[i].readings.lost();
        probes_[i].readings.read([&](const ipc::Probe::Reading& reading) {
            append_reading(report_, std::to_string(i), reading, run.timeline);
        });
    }
    if (lost > 0) return Error{"more samples or switches came meanwhile than can be kept"};
    say(std::exchange(report_, {}) + "end\n");
    return {};
}

Result<void> RigLink::advance(std::string_view request, const Run& run) {
    const auto limit = can::parse_seconds(request.substr(0, request.find(' ')));
    EXECUTOR_TRY(limit);
    injector_.apply_changes(clock_.now());
    const bool stops_at_frame = request.ends_with(" or frame");
    const auto has_frame = [](const can::Tap& tap) { return !tap.frames.empty(); };
    run.scheduler.run_until(run.timeline.to_clock(Time{*limit}),
                            [&] { return run.is_over() || (stops_at_frame && std::ranges::any_of(sent_, has_frame)); });
    std::string text;
    for (std::size_t i = 0; i < sent_.size(); ++i) {
        if (sent_[i].frames.lost() > 0) return Error{"more frames were sent meanwhile than can be kept"};
        sent_[i].frames.read([&](const can::Frame& frame) {
            can::LogEntry entry{dataflow_.config().channels[i].name, frame};
            entry.frame.time = run.timeline.to_log(frame.time);
            can::append_candump_line(text, entry);
        });
    }
    say(text + "at " + can::format_seconds(run.timeline.to_log(clock_.now()).time_since_epoch()) + "\n");
    return {};
}

Result<std::pair<std::size_t, can::Frame>> RigLink::read_frame(std::string_view line) const {
    const auto entry = can::parse_candump_line(line);
    EXECUTOR_TRY(entry);
    const auto channel =
        index_of(dataflow_.config().channels, &can::detail::ChannelConfig::name, entry->interface, "channel");
    EXECUTOR_TRY(channel);
    return std::pair{*channel, entry->frame};
}

/// A checksum that a user's function computes is known to this program alone.
Result<std::uint64_t> RigLink::checksum_of(std::string_view line) const {
    const auto read = read_frame(line);
    EXECUTOR_TRY(read);
    const auto& [index, frame] = *read;
    const can::detail::ChannelConfig& channel = dataflow_.config().channels[index];
    for (const auto& input : channel.inputs) {
        for (std::size_t i = 0; i < input.protections.size(); ++i) {
            const auto function = input.protections[i].protection.function;
            if (function != nullptr && input.messages[i].matches(frame)) return function(frame);
        }
    }
    for (const auto& output : channel.outputs) {
        if (output.protection != nullptr && output.protection->function != nullptr && output.id.matches(frame))
            return output.protection->function(frame);
    }
    return Error{"no function protects this frame"};
}

}  // namespace executor::runtime
