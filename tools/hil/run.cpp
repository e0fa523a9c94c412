#include "tools/hil/run.hpp"

#include <fmt/format.h>

#include "can/codec/log/candump.hpp"
#include "src/support/file.hpp"
#include "src/support/text.hpp"
#include "tools/hil/names.hpp"
#include "tools/hil/sequencer.hpp"

namespace executor::hil {
namespace {

/// Sets a scenario's program and buses up, and takes them down.
class Session {
public:
    Session(const Scenario& scenario, const RunOptions& options, Outcome& outcome)
        : scenario_{scenario}, system_{*scenario.system}, options_{options}, outcome_{outcome} {
        for (const model::Channel& channel : system_.channels) {
            const auto other = options.interfaces.find(channel.name);
            interfaces_.push_back(other != options.interfaces.end() ? other->second : channel.interface);
        }
        settings_ = scenario.settings;
        settings_.insert(settings_.end(), options.settings.begin(), options.settings.end());
    }

    Result<void> run() {
        for (const auto& [channel, interface] : options_.interfaces) EXECUTOR_TRY(find_channel(system_, channel));
        // The buses first, so that they see the program's first frames.
        if (options_.socketcan) {
            auto rig = open_socket_rig(interfaces_, options_.time_scale);
            EXECUTOR_TRY(rig);
            rig_ = std::move(*rig);
        }
        if (!options_.ecu) EXECUTOR_TRY(start_program());
        if (!options_.socketcan) rig_ = make_virtual_rig(system_, *program_);
        const Time began = monotonic_now();
        rig_->start();
        sequencer_.emplace(scenario_, *rig_, program_.get(), !options_.socketcan, outcome_);
        const Result<void> ran = sequencer_->run();
        outcome_.took = monotonic_now() - began;
        if (const Duration late = rig_->lateness(); late > std::chrono::milliseconds{5})
            outcome_.notes.push_back(
                fmt::format("the rig itself sent a frame {} late; see --time-scale", format_duration(late)));
        rig_.reset();
        EXECUTOR_TRY(ran);
        return program_ ? stop_program() : Result<void>{};
    }

    void finish() {
        if (program_) outcome_.output = program_->output();
        if (!sequencer_ || (outcome_.verdict() != Verdict::failed && !options_.keeps_every_log)) return;
        if (const Result<void> kept = keep_log(); !kept)
            outcome_.notes.push_back("the log is lost: " + kept.error().message);
    }

private:
    Result<void> start_program() {
        Result<std::filesystem::path> path =
            options_.program.empty() ? scenario_.program : std::filesystem::path{options_.program};
        if (path->empty()) path = Program::find(system_);
        EXECUTOR_TRY(path);
        std::vector<std::string> command{*path};
        const auto add = [&](const char* flag, const std::string& value) {
            command.insert(command.end(), {flag, value});
        };
        std::string backend = options_.backend.empty() ? scenario_.backend : options_.backend;
        if (backend.empty() && !options_.socketcan) backend = "host";  // the same result on every machine
        if (!backend.empty()) add("--backend", backend);
        for (const std::string& setting : settings_) add("--set", setting);
        for (const auto& [channel, interface] : options_.interfaces)
            add("--interface", fmt::format("{}={}", channel, interface));
        if (options_.socketcan) add("--time-scale", fmt::to_string(options_.time_scale));
        if (!options_.socketcan) command.emplace_back("--lockstep");
        if (options_.best_effort) command.emplace_back("--best-effort");

        auto program = Program::start(std::move(command));
        EXECUTOR_TRY(program);
        program_ = std::move(*program);
        const auto is_current = program_->await(system_);
        EXECUTOR_TRY(is_current);
        if (!*is_current) {
            outcome_.notes.push_back(fmt::format("'{}' is out of date: it was built before '{}' or a DBC was changed",
                                                 path->string(), system_.files[0].string()));
        }
        return {};
    }

    Result<void> stop_program() {
        const auto status = program_->finish();
        EXECUTOR_TRY(status);
        // A lost device gives status 1, also where the scenario has asked for that.
        const bool lost_a_device =
            std::ranges::count(sequencer_->events(), can::Event::Kind::fail, &can::Event::kind) > 0;
        if (*status == 0 || (*status == 1 && lost_a_device)) return {};
        return Error{fmt::format("the program ended with status {}", *status), "its output says why"};
    }

    /// As a flight recording, so that --replay has the faults too.
    Result<void> keep_log() {
        can::FlightLog log{.system = system_.name,
                           .hash = system_.hash,
                           .reason = fmt::format("scenario '{}' {}", scenario_.name, name_of(outcome_.verdict())),
                           .end = Time{outcome_.length + std::chrono::microseconds{1}},
                           .events = sequencer_->events()};
        for (const std::string& setting : settings_) can::add_setting(log.settings, setting);
        for (std::size_t i = 0; i < interfaces_.size(); ++i) log.interfaces[system_.channels[i].name] = interfaces_[i];
        std::erase_if(log.events, [&](const can::Event& event) { return event.time > log.end; });
        const std::deque<BusFrame>& frames = sequencer_->frames();
        if (frames.size() >= Sequencer::most_frames) log.start = frames.front().frame.time;
        std::string text = can::opening_of(log);
        for (const BusFrame& each : frames) can::append_candump_line(text, {interfaces_[each.channel], each.frame});

        std::error_code code;
        std::filesystem::create_directories(options_.logs, code);
        if (code) return write_error(options_.logs, code.value());
        static std::map<std::string, int> uses;  // scenarios in different folders may have one name
        std::string name = fmt::format("{}.{}", system_.name, scenario_.file.stem().string());
        if (const int use = ++uses[name]; use > 1) name += fmt::format(".{}", use);
        const auto path = std::filesystem::path{options_.logs} / (name + ".log");
        EXECUTOR_TRY(store_file(path, text));
        outcome_.log = path;
        return {};
    }

    const Scenario& scenario_;
    const model::System& system_;
    const RunOptions& options_;
    Outcome& outcome_;
    std::vector<std::string> interfaces_;
    std::vector<std::string> settings_;
    std::unique_ptr<Program> program_;
    std::unique_ptr<IRig> rig_;
    std::optional<Sequencer> sequencer_;
};

}  // namespace

Outcome run_scenario(const Scenario& scenario, const RunOptions& options) {
    Outcome outcome{scenario.name, scenario.file, scenario.is_derived, "in virtual time"};
    if (options.socketcan) outcome.way = options.ecu ? "over SocketCAN, against an ECU" : "over SocketCAN";
    if (options.time_scale != 1) outcome.way += fmt::format(", {:g} times slower", options.time_scale);
    for (const Step& step : scenario.steps) {
        const bool is_expectation = std::holds_alternative<Expectation>(step.action);
        const bool is_fault =
            !is_expectation && !std::holds_alternative<Wait>(step.action) && !std::holds_alternative<Play>(step.action);
        outcome.steps.push_back({.name = step.name,
                                 .line = step.line,
                                 .is_expectation = is_expectation,
                                 .is_fault = is_fault,
                                 .verdict = Verdict::skipped,
                                 .seen = "the scenario did not get through it"});
    }
    Session session{scenario, options, outcome};
    if (const Result<void> ran = session.run(); !ran) outcome.error = ran.error();
    session.finish();
    return outcome;
}

}  // namespace executor::hil
