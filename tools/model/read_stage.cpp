#include <algorithm>

#include <fmt/format.h>

#include <executor/gpu/detail/mailbox.hpp>

#include "src/support/backend_names.hpp"
#include "src/support/text.hpp"
#include "tools/model/enum_names.hpp"
#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

int read_priority(const Node& node) {
    if (!node || parse_number<int>(node.text())) return static_cast<int>(node.integer(highest_priority));
    return value_in(stage_priorities, node.choice()).value_or(0);
}

void read_fallback(const Node& node, Task& task) {
    if (node.choice().empty()) return;
    const auto& budgets = task.backend_budgets;
    const auto host = std::ranges::find(budgets, gpu::GpuBackend::HOST, &BackendBudget::backend);
    if (host == budgets.end() || host->budget == Duration::zero()) {
        return node.error("a fallback needs a budget of its own, to be started in time",
                          "write 'budget: {cuda: 200us, host: 15ms}'");
    }
    if (task.deadline <= host->budget) {
        return node.error(fmt::format("the fallback takes {}, which leaves the GPU no time before the deadline",
                                      format_duration(host->budget)),
                          "give the task a longer 'deadline'");
    }
    task.fallback_budget = host->budget;
}

}  // namespace

void read_stage(const Entry& entry, const Mapping& keys, const System& system, Task& task) {
    const bool follows = keys["trigger"] && !task.inputs.empty() && system.edges[task.inputs[0]].on_device;
    for (const char* key : {"dispatch", "fallback", "priority", "reserve_sms", "in_flight", "state"}) {
        if (keys[key] && !task.on_gpu() && !(keys["network"] && key == std::string_view{"state"})) {
            keys[key].error(fmt::format("only a task on a GPU has a '{}'", key), "remove it, or change 'runs_on'");
        }
    }
    if (!task.on_gpu()) return;
    if (task.trigger_count > 0 && !task.only_trigger())
        keys["trigger"].error("a stage has one trigger, or a period", "put a task on a CPU thread before it");
    if (!keys["network"]) task.state = keys["state"].index_in(names_of(system.types));
    for (const char* key :
         {"dispatch", "fallback", "priority", "reserve_sms", "in_flight", "deadline", "when_behind", "in_modes"}) {
        if (!keys[key] || !follows) continue;
        keys[key].error(fmt::format("stage '{}' runs in one pass with the stage that feeds it", task.name),
                        fmt::format("move '{}' to the first stage of that pass, where it holds for all", key));
    }
    if (keys["writes"].is_mapping() ? keys["writes"].entries().empty() : keys["writes"].items().empty()) {
        entry.key.error(fmt::format("the GPU stage '{}' writes nothing", task.name), "add 'writes: [TOPIC]'");
    } else if (task.inputs.size() + task.outputs.size() > gpu::detail::max_ports) {
        entry.key.error(fmt::format("a GPU stage has at most {} inputs and outputs", gpu::detail::max_ports),
                        "merge some topics");
    }
    task.dispatch = value_in(gpu::dispatch_names, keys["dispatch"].choice()).value_or(task.dispatch);
    task.priority = read_priority(keys["priority"]);
    task.reserve_sms = static_cast<unsigned>(keys["reserve_sms"].integer(0));
    task.in_flight = static_cast<std::uint32_t>(keys["in_flight"].integer(1));
    if (!follows) read_fallback(keys["fallback"], task);
}

}  // namespace executor::model
