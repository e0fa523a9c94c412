#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/hil/frame_spool.hpp"
#include "tools/hil/sequencer.hpp"

namespace executor::hil {

struct RunOptions {
    bool socketcan = false;
    bool ecu = false;  ///< no program is started
    std::string log;   ///< a recording, in place of the program and the buses
    bool best_effort = false;
    bool allows_other_build = false;
    bool fails_on_skip = false;
    bool makes_plots = false;
    double time_scale = 1;
    std::string program;
    std::string backend;
    std::vector<std::string> settings;
    std::map<std::string, std::string> interfaces;  ///< by channel
    std::string logs = "hil-logs";
    bool keeps_every_log = false;
    std::vector<std::filesystem::path> inputs;  ///< logs that scenarios play, and no kept one may replace

    [[nodiscard]] Way way() const noexcept {
        return !log.empty() ? Way::recording : (socketcan ? Way::real_buses : Way::virtual_time);
    }
};

/// One run of a system on a rig: it owns the program, the buses, the clock and the restbus. A scenario file and a
/// Python test both take their steps in one. Threads: one.
class Session {
public:
    /// Both must outlive it. `listener` gets every frame.
    Session(const Scenario& scenario, const RunOptions& options, Sequencer::Listener listener = {});

    Result<void> start();
    /// Once it has started. Adds a row to the outcome. `step` must outlive this.
    Result<void> take(const Step& step);
    /// Lets the last steps end, and stops the program. With an error, that is only noted in the outcome.
    void finish(const Result<void>& so_far);

    /// These two, once it has finished. `name` has no extension.
    void keep_log(const std::string& name);
    /// Fills the plots of the signals from the log, since they were chosen only as the steps came.
    void plot_afterwards();

    [[nodiscard]] Sequencer& sequencer() noexcept { return *sequencer_; }
    [[nodiscard]] Program* program() const noexcept { return program_.get(); }
    [[nodiscard]] Plots& plots() noexcept { return plots_; }
    [[nodiscard]] Outcome& outcome() noexcept { return outcome_; }

private:
    Result<void> open_buses();
    Result<void> start_program();
    Result<void> stop();
    Result<void> write_log(const std::string& name);

    const Scenario& scenario_;
    const model::System& system_;
    const RunOptions& options_;
    Sequencer::Listener listener_;
    Outcome outcome_;
    Plots plots_{options_.makes_plots};
    std::vector<std::string> interfaces_;
    std::vector<std::string> settings_;
    std::unique_ptr<Program> program_;
    std::unique_ptr<IRig> rig_;
    FrameSpool spool_;
    std::optional<Sequencer> sequencer_;
    Time began_{};
};

/// The row of a step that has not been taken.
[[nodiscard]] StepOutcome row_for(const Step& step);

}  // namespace executor::hil
