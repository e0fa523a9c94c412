#include <set>

#include "tools/gen/parameters.hpp"
#include "tools/gen/ports.hpp"

namespace executor::gen {
namespace {

/// Whether one struct can stand for both.
bool are_alike(const model::Edge& left, const model::Edge& right) {
    if (!left.is_from_dbc() || !right.is_from_dbc() || !left.pages.empty() || !right.pages.empty()) return false;
    const auto shape = [](const can::dbc::Message& message) {
        return std::tuple{message.length, message.extended, message.fd, message.bit_rate_switch};
    };
    const auto same = [](const can::dbc::Signal& ours, const can::dbc::Signal& theirs) {
        return ours.name == theirs.name && ours.layout == theirs.layout && ours.selected_by == theirs.selected_by &&
               ours.start_raw == theirs.start_raw &&
               std::ranges::equal(ours.choices, theirs.choices, [](const auto& one, const auto& other) {
                   return one.raw == other.raw && one.label == other.label;
               });
    };
    return shape(*left.messages[0]) == shape(*right.messages[0]) &&
           std::ranges::equal(left.messages[0]->signals, right.messages[0]->signals, same);
}

bool may_share(const model::Task& first, const model::Task& second) {
    return !first.network && first.class_name == second.class_name && first.names_ports() && second.names_ports() &&
           first.on_gpu() == second.on_gpu();
}

}  // namespace

Names::Names(const model::System& system) : payloads_(system.edges.size()) {
    using Kind = model::Edge::Kind;
    std::vector<Scope> scopes(system.channels.size(),
                              Scope{{"wire", "frame_id", "frame_length", "frame_layout", "decode", "encode"}});
    for (const model::Edge& edge : system.edges) {
        if (!edge.is_from_dbc()) continue;
        std::string& name = messages_[{edge.channel, edge.messages[0]}];
        if (name.empty()) name = scopes[edge.channel].claim(edge.messages[0]->name);
    }
    share_messages(system);
    for (std::size_t i = 0; i < system.edges.size(); ++i) {
        const model::Edge& edge = system.edges[i];
        if (edge.kind == Kind::topic) {
            payloads_[i] = "::" + name_of(system.types[edge.type]);
        } else if (edge.kind == Kind::status) {
            payloads_[i] = "executor::can::BusStatus";
        } else if (edge.is_raw()) {
            payloads_[i] = "executor::can::Frame";
        } else if (!edge.pages.empty()) {
            paged_scans_[i] = scopes[edge.channel].claim(edge.local_name() + "_scan");
            payloads_[i] =
                fmt::format("::gen::{}::{}", identifier(system.channels[edge.channel].name), paged_scans_[i]);
        } else if (edge.kind == Kind::scan) {
            payloads_[i] = fmt::format("std::array<{}, {}>", element(system, i), edge.messages.size());
        } else {
            payloads_[i] = element(system, i);
        }
    }
    find_prototypes(system);
}

std::string Names::element(const model::System& system, std::size_t edge) const {
    const model::Edge& found = system.edges[edge];
    if (const std::string* shared = alias(found.channel, *found.messages[0])) return *shared;
    return fmt::format("::gen::{}::{}", identifier(system.channels[found.channel].name),
                       message(found.channel, *found.messages[0]));
}

void Names::share_messages(const model::System& system) {
    const auto share = [&](std::size_t first, std::size_t second) {
        const model::Edge& edge = system.edges[second];
        if (!are_alike(system.edges[first], edge)) return;
        const std::string kept = element(system, first);
        const std::string given_up = element(system, second);
        if (kept == given_up) return;
        for (std::size_t i = 0; i < system.edges.size(); ++i) {
            const model::Edge& each = system.edges[i];
            if (each.is_from_dbc() && element(system, i) == given_up) aliases_[{each.channel, each.messages[0]}] = kept;
        }
    };
    for (const model::Task& task : system.tasks) {
        if (!task.names_ports() || task.network) continue;
        const model::Task& first =
            *std::ranges::find_if(system.tasks, [&](const model::Task& each) { return may_share(each, task); });
        const std::vector<Port> known = ports_of(system, first);
        for (const Port& port : ports_of(system, task)) {
            const auto same = std::ranges::find(known, port.name, &Port::name);
            if (same != known.end()) share(same->edge, port.edge);
        }
    }
}

void Names::find_prototypes(const model::System& system) {
    const auto signature_of = [&](const model::Task& task) {
        std::vector<std::string> members;
        for (const Port& port : ports_of(system, task))
            members.push_back(port_type(system, *this, task, port) + port.name);
        for (const model::Parameter& parameter : task.parameters)
            members.push_back(parameter_type(parameter) + parameter.name +
                              (task.on_gpu() && parameter.rules.is_live ? "!" : ""));
        if (task.state) members.push_back(system.types[*task.state].name);
        return std::set<std::string>{members.begin(), members.end()};
    };
    for (const model::Task& task : system.tasks) {
        const auto is_like_it = [&](const model::Task& each) {
            return &each == &task || (may_share(each, task) && signature_of(each) == signature_of(task));
        };
        prototypes_.push_back(
            static_cast<std::size_t>(std::ranges::find_if(system.tasks, is_like_it) - system.tasks.begin()));
    }
}

}  // namespace executor::gen
