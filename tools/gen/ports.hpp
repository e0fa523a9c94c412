#pragma once

#include "tools/gen/emit.hpp"

/// A task's ports in C++.
namespace executor::gen {

struct Port {
    std::string name;
    std::size_t edge = 0;
    bool is_input = false;
    std::size_t position = 0;  ///< among the task's inputs, or its outputs
};

/// Inputs first.
[[nodiscard]] std::vector<Port> ports_of(const model::System& system, const model::Task& task);
/// In the order of the members of its Io, which may be another task's.
[[nodiscard]] std::vector<Port> members_of(const model::System& system, const Names& names, std::size_t task);
[[nodiscard]] std::string port_type(const model::System& system, const Names& names, const model::Task& task,
                                    const Port& port);
/// Makes a CPU task's port from the expression for its cell.
[[nodiscard]] std::string port_value(const model::System& system, const Names& names, const model::Task& task,
                                     const Port& port, const std::string& cell);
/// The members of `io.faults`, which every task on a CPU has if there are any.
struct FaultPort {
    std::string name;
    std::size_t fault = 0;
};
[[nodiscard]] std::vector<FaultPort> faults_of(const model::System& system);

/// A stage's ports beyond its topics, in order: its live parameters, its state, and its next state.
struct OwnPort {
    std::string name;
    std::string type;  ///< const, unless it is written
};
[[nodiscard]] std::vector<OwnPort> own_ports_of(const model::System& system, const Names& names, std::size_t stage);

}  // namespace executor::gen
