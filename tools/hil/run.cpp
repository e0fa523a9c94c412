#include "tools/hil/run.hpp"

#include <fmt/format.h>

#include "can/codec/log/log_file.hpp"
#include "src/support/file.hpp"
#include "src/support/text.hpp"
#include "tools/hil/frame_spool.hpp"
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
        sequencer_.emplace(scenario_, *rig_, program_.get(), !options_.socketcan, outcome_,
                           [this](const BusFrame& seen) {
                               spool_.add({interfaces_[seen.channel], seen.frame});
                           });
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
        if (Publisher::is_needed(scenario_)) command.emplace_back("--rig-publishes");
        if (options_.best_effort) command.emplace_back("--best-effort");

        auto program = Program::start(std::move(command));
        EXECUTOR_TRY(program);
        program_ = std::move(*program);
        const auto is_current = program_->await(system_);
        EXECUTOR_TRY(is_current);
        if (*is_current) return {};
        const std::string stale =
            fmt::format("'{}' is out of date: it was not built from '{}' and its DBC files as they are", path->string(),
                        system_.files[0].string());
        if (!options_.allows_other_build) return Error{stale, "build it again, or pass --allow-other-build"};
        outcome_.notes.push_back(stale);
        return {};
    }

    Result<void> stop_program() {
        const auto status = program_->finish();
        EXECUTOR_TRY(status);
        // A lost device gives status 1, also where the scenario has asked for that.
        const bool lost_a_device =
            std::ranges::count(sequencer_->events(), can::Event::Kind::fail, &can::Event::kind) > 0;
        if (*status == 0 || (*status == 1 && lost_a_device)) return {};
        return program_->explain(fmt::format("the program ended with status {}", *status));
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
        log.start = spool_.cut_at().value_or(log.start);

        const auto path = name_log();
        EXECUTOR_TRY(path);
        auto file = OutputFile::create(*path, OldFile::stays_until_commit);
        EXECUTOR_TRY(file);
        if (const int code = write_all(file->descriptor(), can::opening_of(log)); code != 0)
            return write_error(*path, code);
        EXECUTOR_TRY(spool_.copy_to(*file));
        EXECUTOR_TRY(file->commit());
        outcome_.log = *path;
        return {};
    }

    [[nodiscard]] Result<std::filesystem::path> name_log() const {
        std::error_code code;
        std::filesystem::create_directories(options_.logs, code);
        if (code) return write_error(options_.logs, code.value());
        static std::map<std::string, int> uses;  // scenarios in different folders may have one name
        const std::string name = fmt::format("{}.{}", system_.name, scenario_.file.stem().string());
        for (int attempt = 1;; ++attempt) {
            const int use = ++uses[name];
            auto path =
                std::filesystem::path{options_.logs} / (name + (use > 1 ? fmt::format(".{}.log", use) : ".log"));
            const Result<void> usable = can::check_log_output(path, OldFile::stays_until_commit, options_.inputs);
            if (usable) return path;
            if (attempt == 10) return usable.error();
        }
    }

    const Scenario& scenario_;
    const model::System& system_;
    const RunOptions& options_;
    Outcome& outcome_;
    std::vector<std::string> interfaces_;
    std::vector<std::string> settings_;
    std::unique_ptr<Program> program_;
    std::unique_ptr<IRig> rig_;
    FrameSpool spool_;
    std::optional<Sequencer> sequencer_;
};

}  // namespace

Outcome run_scenario(const Scenario& scenario, const RunOptions& options) {
    Outcome outcome{scenario.name, scenario.file, scenario.is_derived, "in virtual time"};
    if (options.socketcan) outcome.way = options.ecu ? "over SocketCAN, against an ECU" : "over SocketCAN";
    if (options.time_scale != 1) outcome.way += fmt::format(", {:g} times slower", options.time_scale);
    for (const Step& step : scenario.steps) {
        const auto* request = std::get_if<Request>(&step.action);
        const bool is_expectation = request != nullptr ? request->kind != Request::Kind::unlock
                                                       : std::holds_alternative<Expectation>(step.action);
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
    for (StepOutcome& step : outcome.steps) {
        if (step.verdict != Verdict::skipped || !options.fails_on_skip || outcome.error) continue;
        step.verdict = Verdict::failed;
        step.decided = step.ended;
        step.expected = "no skip, with --fail-on-skip";
    }
    if (outcome.verdict() == Verdict::ran && options.fails_on_skip)
        outcome.error = {"this scenario expects nothing, which --fail-on-skip forbids", "add an 'expect' or a 'never'"};
    session.finish();
    return outcome;
}

}  // namespace executor::hil
