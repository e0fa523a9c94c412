#include <fmt/format.h>

#include "src/support/text.hpp"
#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

constexpr const char* path_hint =
    "a path is a received message, scan or topic, the tasks that it passes in order, and a transmitted message; "
    "either end may be left out";

/// Follows a path, and gives each task on it a link.
class PathReader {
public:
    /// For the system's last chain.
    explicit PathReader(System& system) : system_{system}, chain_{system.chains.size() - 1} {}

    void read(const Node& path) {
        const std::vector<Node> hops = path.items();
        for (const Node& hop : hops) {
            const std::string name = hop.text();
            const auto task = index_named(system_.tasks, name);
            const auto edge = find_edge(name);
            if (!task && !edge) {
                return hop.error(fmt::format("there is no task, message or scan '{}'", name),
                                 suggest(name, names_of(system_.tasks, system_.edges)));
            }
            if (!(task ? pass_task(system_.tasks[*task]) : pass_edge(*edge, &hop == &hops.back()))) {
                return hop.error(fmt::format("'{}' cannot come {} in this chain", name,
                                             previous_.empty() ? "first" : "after '" + previous_ + "'"),
                                 path_hint);
            }
            previous_ = name;
        }
        if (last_task_ == nullptr) return path.error("this chain passes no task", path_hint);
        last_task_->links.back().ends = !system_.chains.back().output;
    }

private:
    /// A raw port is two edges of one name, of which the second is sent.
    [[nodiscard]] std::optional<std::size_t> find_edge(const std::string& name) const {
        const auto first = index_named(system_.edges, name);
        const bool has_twin = first && *first + 1 < system_.edges.size() && system_.edges[*first + 1].name == name;
        return has_twin && !previous_.empty() ? *first + 1 : first;
    }

    bool pass_task(Task& task) {
        const auto input = std::ranges::find_first_of(task.inputs, carriers_);
        const bool seen = !task.links.empty() && task.links.back().chain == chain_;
        if (seen || (!previous_.empty() && input == task.inputs.end())) return false;
        if (last_task_ != nullptr) last_task_->links.back().next = *input;
        task.links.push_back({.chain = chain_});
        if (!previous_.empty()) task.links.back().input = static_cast<std::size_t>(input - task.inputs.begin());
        const bool is_triggered = previous_.empty() || *task.links.back().input < task.trigger_count;
        system_.chains.back().hops.push_back({static_cast<std::size_t>(&task - system_.tasks.data()), is_triggered});
        carriers_ = task.outputs;
        last_task_ = &task;
        return true;
    }

    bool pass_edge(std::size_t index, bool is_last) {
        const Edge& edge = system_.edges[index];
        const bool received = edge.imported || (edge.kind != Edge::Kind::topic && edge.kind != Edge::Kind::transmitted);
        if (previous_.empty() ? !received : std::ranges::count(carriers_, index) == 0) return false;
        carriers_ = {index};
        if (last_task_ != nullptr) last_task_->links.back().next = index;
        if (previous_.empty()) system_.chains.back().input = index;
        if (edge.kind != Edge::Kind::transmitted) return true;
        std::ranges::find(system_.channels[edge.channel].outputs, index, &Output::edge)->chains.push_back(chain_);
        system_.chains.back().output = index;
        return is_last;
    }

    System& system_;
    std::size_t chain_;
    std::string previous_;
    std::vector<std::size_t> carriers_;  // the edges by which the path can go on
    Task* last_task_ = nullptr;
};

}  // namespace

void read_chains(const Node& node, System& system) {
    for (const Entry& entry : node.entries()) {
        const Mapping keys{entry.value, fmt::format("chain '{}'", entry.name), all_keys().chain};
        system.chains.push_back({{entry.identifier(), entry.key.location()}, keys["deadline"].duration()});
        Chain& chain = system.chains.back();
        chain.id = system.name + "." + chain.name;
        chain.follows = keys["follows"].text();
        if (keys["follows"] && std::ranges::count(chain.follows, '.') != 1)
            keys["follows"].error("this names no chain of another system", "write SYSTEM.CHAIN");
        if (const Node path = keys["path"]) PathReader{system}.read(path);
    }
}

}  // namespace executor::model
