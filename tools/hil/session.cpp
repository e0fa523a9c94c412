#include "tools/hil/session.hpp"

#include <fmt/format.h>

#include "can/codec/log/log_file.hpp"
#include "src/support/file.hpp"
#include "src/support/text.hpp"
#include "tools/hil/names.hpp"

namespace executor::hil {
namespace {

std::string way_of(const RunOptions& options) {
    if (!options.log.empty()) return "of the recording";
    if (!options.socketcan) return "in virtual time";
    const std::string way = options.ecu ? "over SocketCAN, against an ECU" : "over SocketCAN";
    return options.time_scale == 1 ? way : fmt::format("{}, {:g} times slower", way, options.time_scale);
}

Result<std::filesystem::path> choose_log_path(const std::string& name, const RunOptions& options) {
    std::error_code code;
    std::filesystem::create_directories(options.logs, code);
    if (code) return write_error(options.logs, code.value());
    for (int attempt = 1;; ++attempt) {
        auto path =
            std::filesystem::path{options.logs} / (name + (attempt > 1 ? fmt::format(".{}.log", attempt) : ".log"));
        const Result<void> usable = can::check_log_output(path, OldFile::stays_until_commit, options.inputs);
        if (usable) return path;
        if (attempt == 10) return usable.error();
    }
}

}  // namespace

StepOutcome row_for(const Step& step) {
    return {.name = step.name,
            .line = step.line,
            .requirements = step.requirements,
            .is_expectation = step.is_expectation(),
            .is_fault = !step.is_expectation() && !step.is_any_of<Wait, Play, Send>(),
            .verdict = Verdict::skipped,
            .seen = "the scenario did not get through it"};
}

Session::Session(const Scenario& scenario, const RunOptions& options, Sequencer::Listener listener)
    : scenario_{scenario},
      system_{*scenario.system},
      options_{options},
      listener_{std::move(listener)},
      outcome_{scenario.name, scenario.file, scenario.is_derived, way_of(options)},
      settings_{scenario.settings} {
    for (const model::Channel& channel : system_.channels) {
        const auto other = options.interfaces.find(channel.name);
        interfaces_.push_back(other != options.interfaces.end() ? other->second : channel.interface);
    }
    settings_.insert(settings_.end(), options.settings.begin(), options.settings.end());
}

Result<void> Session::open_buses() {
    auto rig = options_.socketcan ? open_socket_rig(interfaces_, options_.time_scale)
                                  : open_log_rig(options_.log, system_, interfaces_);
    EXECUTOR_TRY(rig);
    rig_ = std::move(*rig);
    return {};
}

Result<void> Session::start() {
    for (const auto& [channel, interface] : options_.interfaces) EXECUTOR_TRY(find_channel(system_, channel));
    const bool has_program = !options_.ecu && options_.log.empty();
    if (has_program && !system_.node.empty()) {
        return Error{fmt::format("the node '{}' has no program", system_.node),
                     "test it on real buses with --ecu, or judge a recording with --log"};
    }
    // The buses first, so that they see the program's first frames.
    if (options_.way() != Way::virtual_time) EXECUTOR_TRY(open_buses());
    if (has_program) EXECUTOR_TRY(start_program());
    if (!rig_) rig_ = make_virtual_rig(system_, *program_);
    began_ = monotonic_now();
    rig_->start();
    sequencer_.emplace(scenario_, *rig_, program_.get(), options_.way(), plots_, [this](const BusFrame& seen) {
        if (options_.log.empty() && !seen.is_joined) spool_.add({interfaces_[seen.channel], seen.frame});
        if (listener_) listener_(seen);
    });
    return {};
}

Result<void> Session::start_program() {
    Result<std::filesystem::path> path =
        options_.program.empty() ? scenario_.program : std::filesystem::path{options_.program};
    if (path->empty()) path = Program::find(system_);
    EXECUTOR_TRY(path);
    std::vector<std::string> command{*path};
    const auto add = [&](const char* flag, const std::string& value) { command.insert(command.end(), {flag, value}); };
    std::string backend = options_.backend.empty() ? scenario_.backend : options_.backend;
    if (backend.empty() && !options_.socketcan) backend = "host";  // the same result on every machine
    if (!backend.empty()) add("--backend", backend);
    for (const std::string& setting : settings_) add("--set", setting);
    for (const auto& [channel, interface] : options_.interfaces)
        add("--interface", fmt::format("{}={}", channel, interface));
    if (options_.socketcan) add("--time-scale", fmt::to_string(options_.time_scale));
    if (!options_.socketcan) command.emplace_back("--lockstep");
    if (scenario_.publishes) command.emplace_back("--rig-publishes");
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

Result<void> Session::take(const Step& step) {
    return sequencer_->take(step, outcome_.steps.emplace_back(row_for(step)));
}

Result<void> Session::stop() {
    const auto status = program_->finish();
    EXECUTOR_TRY(status);
    // A lost device gives status 1, also where the scenario has asked for that.
    const bool lost_a_device = std::ranges::count(sequencer_->events(), can::Event::Kind::fail, &can::Event::kind) > 0;
    if (*status == 0 || (*status == 1 && lost_a_device)) return {};
    return program_->explain(fmt::format("the program ended with status {}", *status));
}

void Session::finish(const Result<void>& so_far) {
    Result<void> ran = so_far ? sequencer_->finish() : so_far;
    if (sequencer_) {
        outcome_.took = monotonic_now() - began_;
        outcome_.length = sequencer_->now();
        std::ranges::move(rig_->notes(), std::back_inserter(outcome_.notes));
        if (sequencer_->has_assumed())
            outcome_.notes.emplace_back("nothing was sent: the recording stands for the stimuli");
    }
    rig_.reset();
    if (ran && program_) ran = stop();
    if (!ran) outcome_.error = ran.error();
    if (program_) outcome_.output = program_->output();
}

void Session::keep_log(const std::string& name) {
    if (!sequencer_ || !options_.log.empty()) return;
    if (const Result<void> kept = write_log(name); !kept)
        outcome_.notes.push_back("the log is lost: " + kept.error().message);
}

void Session::plot_afterwards() {
    std::vector<LongMessages> transfers(interfaces_.size());
    spool_.visit([&](const can::LogEntry& entry) {
        const auto channel =
            static_cast<std::size_t>(std::ranges::find(interfaces_, entry.interface) - interfaces_.begin());
        const BusFrame seen{channel, entry.frame};
        plots_.show(seen);
        if (const auto whole = transfers[channel].hear(seen, false)) plots_.show({channel, *whole});
    });
}

/// As a flight recording, so that --replay has the faults too.
Result<void> Session::write_log(const std::string& name) {
    can::FlightLog log{.system = system_.name,
                       .hash = system_.hash,
                       .reason = fmt::format("scenario '{}' {}", scenario_.name, name_of(outcome_.verdict())),
                       .end = Time{outcome_.length + std::chrono::microseconds{1}},
                       .events = sequencer_->events()};
    for (const std::string& setting : settings_) can::add_setting(log.settings, setting);
    for (std::size_t i = 0; i < interfaces_.size(); ++i) log.interfaces[system_.channels[i].name] = interfaces_[i];
    std::erase_if(log.events, [&](const can::Event& event) { return event.time > log.end; });
    log.start = spool_.cut_at().value_or(log.start);

    const auto path = choose_log_path(name, options_);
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

}  // namespace executor::hil
