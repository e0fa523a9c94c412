#pragma once

#include <memory>
#include <string>

#include "tools/hil/outcome.hpp"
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
    };

    explicit Check(const Context& context)
        : expectation{context.expectation}, outcome_{context.outcome}, plot_{context.plot} {}
    virtual ~Check() = default;

    virtual void see(const BusFrame& frame) = 0;
    /// Its counter's value.
    virtual void read(const std::string& /*value*/, Duration /*now*/) {}
    /// Its time is over, and it has no verdict yet.
    virtual void close(Duration now) = 0;
    [[nodiscard]] bool is_decided() const noexcept { return is_decided_; }

    const Expectation& expectation;

protected:
    void decide(Verdict verdict, Duration time, std::string seen);
    /// For a message that never came.
    void miss(Duration now);

    StepOutcome& outcome_;
    Plot& plot_;

private:
    bool is_decided_ = false;
};

/// Also says in the outcome what is expected.
[[nodiscard]] std::unique_ptr<Check> make_check(const Check::Context& context, const model::System& system,
                                                const Protector::AskProgram& ask);

/// The plot on which an expectation is marked, with no points yet.
[[nodiscard]] Plot plot_for(const Expectation& expectation, int line);
[[nodiscard]] Plot plot_for(const SignalRef& signal);

}  // namespace executor::hil
