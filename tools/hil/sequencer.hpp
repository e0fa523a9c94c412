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

/// Takes steps on a rig, whichever kind that is. An error is not a failed expectation, but what keeps it from going on.
/// Threads: one.
class Sequencer {
public:
    using Listener = std::function<void(const BusFrame&)>;

    /// `program` is null for another ECU and for a recording. `listener` gets every frame.
    Sequencer(const Scenario& scenario, IRig& rig, Program* program, Way way, Plots& plots, Listener listener);

    /// A watch needs `step` and `outcome` until the end, and a curve its `step` until another replaces it.
    Result<void> take(const Step& step, StepOutcome& outcome);
    /// Lets time pass until then, as `wait` does.
    Result<void> pass(Duration until);
    /// Keeps real buses going for a moment while there is no step. An expectation that follows soon begins before it.
    Result<void> idle();
    /// Runs on for the stimuli at the very end, and closes the watches.
    Result<void> finish();

    /// The latest value of a field, or with none of the mode.
    [[nodiscard]] Result<std::optional<Probes::Value>> probe(const std::optional<FieldRef>& field);
    [[nodiscard]] Probes& probes() noexcept { return probes_; }
    [[nodiscard]] LatestValues& latest() noexcept { return latest_; }
    [[nodiscard]] Duration now() const noexcept { return now_; }
    /// Whether a recording has stood for a stimulus.
    [[nodiscard]] bool has_assumed() const noexcept { return has_assumed_; }
    [[nodiscard]] const std::vector<can::Event>& events() const noexcept { return events_; }

private:
    struct Watch {
        std::unique_ptr<Check> check;
        StepOutcome* outcome;
    };

    [[nodiscard]] std::string obstacle(const Step& step) const;
    [[nodiscard]] Duration time_to_answer() const;
    [[nodiscard]] bool needs_program(const MessageRef& message) const;
    void stimulate(const Step& step, StepOutcome& outcome);
    Result<void> watch(const Step& step, StepOutcome& outcome);
    void inject(can::Event event, Duration length, can::Event ending);
    void tell(std::vector<can::Event> events);
    void show_latest(Check& check, const Condition& condition);
    void show_value(const Probes::Value& value);
    void forget_the_past();
    Result<void> stride(Duration until, const Check* awaited);
    [[nodiscard]] Duration next_stop(Duration until, const Check* awaited, bool is_idle) const;
    Result<void> run_until(Duration until, const Check* awaited);
    Result<void> catch_up();
    Result<void> ask(const Request& request, StepOutcome& outcome);
    Result<Duration> pass_for_tester(const std::optional<BusFrame>& frame, Duration length);
    void show_frame(const BusFrame& seen, const Check* awaited);
    void show_frames(std::span<const Probes::Value> values, const Check* awaited);
    void show_spare_frames(Check& check, Duration until);
    void note_stimulus(Duration end);
    Result<void> read_counter(Check& check);
    Result<void> close_last_watch();

    const model::System& system_;
    IRig& rig_;
    Program* program_;
    Way way_;
    Plots& plots_;
    std::string blocked_;     // why no further step can be taken
    Result<void> checksums_;  // the first error in asking for one
    Protector::AskProgram ask_;
    Restbus restbus_;
    Publisher publisher_;
    Probes probes_{system_, program_};
    LatestValues latest_{system_};
    Requester requester_{program_, std::bind_front(&Sequencer::pass_for_tester, this)};
    Duration now_{};
    Duration counters_due_{};
    std::vector<Watch> watches_;
    std::vector<BusFrame> ahead_;
    Listener listener_;
    Silences silences_;
    // The rig stops a little after an awaited frame. Until time passes again, the next expectations get what came
    // between.
    std::optional<Duration> answered_at_;
    std::vector<BusFrame> spare_;
    std::optional<Duration> stimuli_end_;  // of those that no time has passed for
    bool has_untaken_switch_ = false;      // one of those has ordered another mode
    std::optional<Duration> idle_since_;   // the last step
    bool has_assumed_ = false;
    std::vector<can::Event> events_;
    std::vector<can::Event> endings_;  // of faults, not yet ordered
};

}  // namespace executor::hil
