#pragma once

#include <map>
#include <set>
#include <string>
#include <variant>

#include "tools/hil/session.hpp"

namespace executor::hil {

/// Sets and reads a session's signals, fields, parameters, counters and mode by name. Threads: one.
class NamedValues {
public:
    struct Reading {
        std::optional<std::string> json{};
        std::string absence{};           ///< why there is none
        std::optional<Error> mistake{};  ///< in the name
        const can::dbc::Signal* signal = nullptr;
        bool is_steady = false;  ///< only passing time changes it
    };

    NamedValues(const Scenario& scenario, const RunOptions& options, Session& session)
        : scenario_{scenario}, system_{*scenario.system}, options_{options}, session_{session} {}

    /// Gives the step that sets it, or null for a field. The caller takes that at once.
    [[nodiscard]] Result<const Step*> set(const std::string& name, const std::string& text);
    /// The samples whose fields were set since the last time.
    [[nodiscard]] std::vector<Step> take_samples();
    /// An error ends the session.
    [[nodiscard]] Result<Reading> get(const std::string& name);
    /// Whether reading it takes the system's own program.
    [[nodiscard]] bool needs_program(std::string_view name) const;

private:
    struct Mode {};
    struct Counter {};
    using Meaning = std::variant<std::vector<SignalRef>, FieldRef, const model::Parameter*, Mode, Counter>;

    Result<const Meaning*> resolve(const std::string& name);
    Result<const Step*> set_signals(const std::string& name, const std::vector<SignalRef>& signals,
                                    const std::string& text);
    Result<void> set_field(const FieldRef& field, const std::string& text);
    [[nodiscard]] Reading get_signal(const SignalRef& signal);
    [[nodiscard]] Result<Reading> get_field(const std::string& name, const FieldRef& field);
    [[nodiscard]] Result<std::string> get_parameter(const std::string& name, const model::Parameter& parameter);

    const Scenario& scenario_;
    const model::System& system_;
    const RunOptions& options_;
    Session& session_;
    std::map<std::string, Meaning> meanings_;
    std::map<std::string, Step> settings_;  // of signals, which the restbus refers to
    std::set<std::string> plotted_;
    Step order_;
    std::map<std::size_t, std::string> samples_;  // by import
    std::vector<std::size_t> changed_;
};

}  // namespace executor::hil
