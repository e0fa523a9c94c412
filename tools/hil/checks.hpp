#pragma once

#include <memory>
#include <string>

#include "tools/hil/due_frames.hpp"
#include "tools/hil/latest_values.hpp"
#include "tools/hil/outcome.hpp"
#include "tools/hil/plot.hpp"
#include "tools/hil/protector.hpp"
#include "tools/hil/rig.hpp"
#include "tools/hil/scenario.hpp"

namespace executor::hil {

/// Judges one expectation from what it is shown, in the order of time. The first verdict stands. Threads: one.
class Check {
public:
    struct Context {
        const Expectation& expectation;
        StepOutcome& outcome;
        Plot& plot;  ///< which it fills, unless it is a signal's
        const model::System& system;
        const Silences& silences;
        const LatestValues& latest;
    };

    explicit Check(const Context& context)
        : expectation{context.expectation},
          outcome_{context.outcome},
          plot_{context.plot},
          silences_{context.silences},
          due_{DueFrames::of(expectation, context.system, silences_, outcome_.began)} {}
    virtual ~Check() = default;

    void show(const BusFrame& frame);
    /// It has been shown all frames until then.
    void pass_time(Duration now);
    /// The value of a counter, a field or the mode, for one of its conditions.
    virtual void read(const Condition& /*condition*/, const std::string& /*value*/, Duration /*now*/) {}
    /// Its time is over, and it has no verdict yet.
    virtual void close(Duration now) = 0;
    [[nodiscard]] bool is_decided() const noexcept { return is_decided_; }
    [[nodiscard]] Duration decided_at() const noexcept { return outcome_.decided; }

    const Expectation& expectation;

protected:
    virtual void see(const BusFrame& frame) = 0;
    virtual void pass(Duration /*now*/) {}
    /// Such as " within 10 ms".
    [[nodiscard]] std::string lasting() const;
    void decide(Verdict verdict, Duration time, std::string seen);
    /// For a message that never came.
    void miss(Duration now);

    StepOutcome& outcome_;
    Plot& plot_;
    const Silences& silences_;

private:
    std::vector<DueFrames> due_;
    std::string gap_;  // in another node's frames, which turns a pass into a skip
    bool is_decided_ = false;
};

/// Also says in the outcome what is expected.
[[nodiscard]] std::unique_ptr<Check> make_check(const Check::Context& context, const Protector::AskProgram& ask);
[[nodiscard]] std::unique_ptr<Check> make_whenever_check(const Check::Context& context);

}  // namespace executor::hil
