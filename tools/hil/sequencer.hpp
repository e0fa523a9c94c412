#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "src/recording/flight_log.hpp"
#include "tools/hil/checks.hpp"
#include "tools/hil/probes.hpp"
#include "tools/hil/publisher.hpp"
#include "tools/hil/requester.hpp"
#include "tools/hil/restbus.hpp"

namespace executor::hil {

/// Takes a scenario through its steps on a rig, whichever kind that is. Threads: one.
class Sequencer {
public:
    /// `program` is null for another ECU. `outcome` has a row for each step. `log` gets every frame.
    Sequencer(const Scenario& scenario, IRig& rig, Program* program, bool is_virtual, Outcome& outcome,
              std::function<void(const BusFrame&)> log);

    /// An error is not a failed expectation, but what kept the scenario from its end.
    Result<void> run();

    [[nodiscard]] const std::vector<can::Event>& events() const noexcept { return events_; }

private:
    struct Watch {
        std::unique_ptr<Check> check;
        StepOutcome* outcome;
    };

    void plan_plots();
    Plot& add_plot(Plot plot);
    [[nodiscard]] std::string obstacle(const Step& step) const;
    [[nodiscard]] Duration time_to_answer() const;
    Result<void> finish(bool is_cut_short);
    [[nodiscard]] bool needs_program(const MessageRef& message) const;
    Result<void> take(const Step& step, StepOutcome& outcome);
    Result<void> watch(const Step& step, StepOutcome& outcome);
    void inject(can::Event event, Duration length, can::Event ending);
    void tell(std::vector<can::Event> events);
    Result<void> read_probes();
    [[nodiscard]] Duration next_stop(Duration until, const Check* awaited, bool is_idle) const;
    Result<void> run_until(Duration until, const Check* awaited);
    Result<void> catch_up();
    Result<void> ask(const Request& request, StepOutcome& outcome);
    Result<Duration> pass_for_tester(const std::optional<BusFrame>& frame, Duration length);
    void show_frame(const BusFrame& seen, const Check* awaited);
    void show_frames(const Check* awaited);
    void show_spare_frames(Check& check, Duration until);
    void note_stimulus(Duration end);
    Result<void> read_counter(Check& check);
    Result<void> close_last_watch();

    const Scenario& scenario_;
    const model::System& system_;
    IRig& rig_;
    Program* program_;
    bool is_virtual_;
    Outcome& outcome_;
    Result<void> checksums_;  // the first error in asking for one
    Protector::AskProgram ask_;
    Restbus restbus_;
    Publisher publisher_{scenario_};
    Probes probes_{scenario_, program_};
    Requester requester_{program_, std::bind_front(&Sequencer::pass_for_tester, this)};
    Duration now_{};
    Duration counters_due_{};
    std::vector<Watch> watches_;
    std::vector<std::pair<SignalRef, std::size_t>> plotted_;
    std::vector<BusFrame> ahead_;
    std::function<void(const BusFrame&)> log_;
    Silences silences_;
    // The rig stops a little after an awaited frame. Until time passes again, the next expectations get what came
    // between.
    std::optional<Duration> answered_at_;
    std::vector<BusFrame> spare_;
    std::optional<Duration> stimuli_end_;  // of those that no time has passed for
    bool has_untaken_switch_ = false;      // one of those has ordered another mode
    std::vector<can::Event> events_;
    std::vector<can::Event> endings_;  // of faults, not yet ordered
};

}  // namespace executor::hil
