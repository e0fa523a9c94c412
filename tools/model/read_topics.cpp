#include <algorithm>

#include <fmt/format.h>

#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

constexpr std::size_t longest_service_name = 100;  // iceoryx's limit

std::array<std::string, 3> read_service(const Node& node, const System& system, const std::string& topic) {
    std::array<std::string, 3> service{"executor", system.name, topic};
    const std::vector<Node> parts = node.items();
    if (parts.size() == 1) service[1] = parts[0].text();
    if (parts.size() == 3) std::ranges::transform(parts, service.begin(), [](const Node& part) { return part.text(); });
    const auto is_bad = [](const std::string& name) { return name.empty() || name.size() > longest_service_name; };
    if (node && ((parts.size() != 1 && parts.size() != 3) || std::ranges::any_of(service, is_bad))) {
        node.error("this names no iceoryx service",
                   "give another system's name, or [service, instance, event] with up to 100 characters each");
    }
    return service;
}

void read_import(const Entry& entry, const Mapping& keys, System& system) {
    const Import import{.edge = system.edges.size(),
                        .thread = system.threads.size(),
                        .service = read_service(keys["from"], system, entry.name),
                        .polls = keys["receive"].choice() == "poll",
                        .timeout = keys["timeout"].duration(),
                        .period = keys["period"].period()};
    const Thread thread = read_thread(entry, keys, 40, system);
    const auto check_core = [&](const auto& others) {
        for (const Thread& other : others) {
            const auto polls = [&](const Import& each) { return each.polls && &system.threads[each.thread] == &other; };
            if (other.cpu < 0 || other.cpu != thread.cpu) continue;
            if (!import.polls && std::ranges::none_of(system.imports, polls)) continue;
            keys["cpu"].error(fmt::format("a topic is polled on a core of its own, but '{}' (line {}) is on cpu {} too",
                                          other.name, other.location.line, other.cpu),
                              "move one of them, or use 'receive: wait'");
        }
    };
    if (import.polls) static_cast<void>(keys.require("cpu", "2"));
    check_core(system.channels);
    check_core(system.threads);
    check_core(system.gpus);
    system.threads.push_back(thread);
    system.imports.push_back(import);
}

void read_persist(const Node& node, Edge& edge, const System& system) {
    constexpr std::size_t largest_stored = std::size_t{16} << 20U;
    const Mapping keys{node, "'persist'", all_keys().persist};
    edge.stored_every = keys["every"].duration(std::chrono::seconds{10});
    if (edge.stored_every < std::chrono::milliseconds{10})
        keys["every"].error("no disk lasts with that", "give at least 10ms, and on flash far more");
    if (edge.imported || edge.on_device)
        node.error("only a topic that a task writes in shared memory can be stored", "remove 'receive' and 'memory'");
    if (edge.type < system.types.size() && system.types[edge.type].size > largest_stored)
        node.error("a stored topic has at most 16 MiB", "store only what cannot be worked out again");
}

}  // namespace

void read_topics(const Node& node, System& system) {
    for (const Entry& entry : node.entries()) {
        const Mapping keys{entry.value, fmt::format("topic '{}'", entry.name), all_keys().topic};
        Edge edge{{entry.identifier(), entry.key.location()}};
        edge.type = keys["type"].index_in(names_of(system.types)).value_or(0);
        edge.depth = static_cast<std::size_t>(keys["depth"].integer(static_cast<std::int64_t>(edge.depth)));
        edge.on_device = keys["memory"].choice() == "device";
        edge.imported = static_cast<bool>(keys["receive"]);
        edge.spin = keys["spin"].duration();
        if (edge.imported) read_import(entry, keys, system);
        if (edge.imported && std::exchange(edge.on_device, false)) {
            keys["memory"].error("another process cannot write to this one's device memory", "remove 'memory'");
        }
        if (keys["persist"]) read_persist(keys["persist"], edge, system);
        for (const char* key : {"from", "period", "spin", "timeout", "priority", "cpu"}) {
            if (edge.imported || !keys[key]) continue;
            keys[key].error(fmt::format("only a topic that another process writes has a '{}'", key),
                            "add 'receive: wait', or remove it");
        }
        system.edges.push_back(std::move(edge));
    }
}

}  // namespace executor::model
