#pragma once

#include "tools/hil/outcome.hpp"
#include "tools/hil/program.hpp"
#include "tools/hil/rig.hpp"
#include "tools/tester/exchange.hpp"

namespace executor::hil {

/// The rig as a UDS tester. Threads: one.
class Requester {
public:
    /// Sends the frame, if any, and lets that much time pass. Returns the time.
    using Pass = std::function<Result<Duration>(const std::optional<BusFrame>& frame, Duration length)>;

    /// `program` is null for another ECU.
    Requester(Program* program, Pass pass) : program_{program}, pass_{std::move(pass)} {}

    /// Gives `outcome` its verdict.
    Result<void> take(const Request& request, StepOutcome& outcome);
    /// Each frame, in the order of time.
    void show(const BusFrame& seen);

private:
    using Message = std::vector<std::uint8_t>;

    Result<Message> exchange(const Request& request, const Message& bytes, Duration within);
    /// Each returns whether it has passed, and says in `seen_` what came.
    Result<bool> ask(const Request& request);
    Result<bool> unlock(const Request& request);
    Result<bool> await_fault(const Request& request);

    Program* program_;
    Pass pass_;
    Duration now_{};
    std::size_t channel_ = 0;
    std::optional<tester::Exchange> exchange_;
    std::string seen_;
};

}  // namespace executor::hil
