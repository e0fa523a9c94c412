#pragma once

#include "tools/model/model.hpp"

/// Stages that feed each other through topics in device memory run as one pass, which the first of them leads.
namespace executor::model {

/// Sets each task's `leader`, and reports what cannot run as one pass. Needs the tasks, free of cycles.
void group_stages(System& system, Diagnostics& diagnostics);

/// A task as it runs. A leader has the ports, budgets and chains of its whole group, and those that follow it have
/// none.
struct Pass {
    std::vector<std::size_t> inputs;  ///< edges
    std::vector<std::size_t> outputs;
    std::vector<std::size_t> device_topics;
    std::vector<std::size_t> followers;  ///< tasks, each after those that feed it
    Duration budget{};
    std::vector<BackendBudget> backend_budgets;
    std::vector<runtime::detail::ChainLink> links;

    /// An edge's place among the inputs, the outputs and the device topics.
    [[nodiscard]] std::size_t port_of(std::size_t edge) const;
};

[[nodiscard]] Pass pass_of(const System& system, std::size_t task);

}  // namespace executor::model
