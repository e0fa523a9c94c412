#include <fmt/format.h>

#include <bit>

#include "src/ros/layout.hpp"
#include "src/support/dds_settings.hpp"
#include "src/support/text_file.hpp"
#include "tools/model/sections.hpp"
#include "tools/model/type_builder.hpp"

namespace executor::model {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t largest_sample = std::size_t{16} << 20U;

bool is_topic_name(std::string_view name) {
    if (name.size() > 200 || !name.starts_with('/') || name.ends_with('/')) return false;
    for (name.remove_prefix(1); !name.empty();) {
        const std::string_view part = take_until(name, '/');
        if (!is_identifier(part.substr(part.starts_with('_') ? 1 : 0))) return false;
    }
    return true;
}

/// That of the signal's member in its message's generated struct.
std::string scalar_of(const can::dbc::Signal& signal) {
    if (!can::detail::is_unscaled(signal.layout)) return "f64";
    const bool is_signed = signal.layout.coding == can::detail::Coding::signed_integer;
    if (signal.layout.bits == 1 && !is_signed) return "bool";
    return fmt::format("{}{}", is_signed ? 'i' : 'u', std::max(std::bit_ceil(signal.layout.bits), 8U));
}

class DdsReader {
public:
    DdsReader(const Node& node, System& system) : system_{system}, keys_{node, "'dds'", all_keys().dds} {}

    void read(const Node& node) {
        Dds& dds =
            system_.dds.emplace(Dds{keys_["interface"].text(), static_cast<std::uint32_t>(keys_["domain"].integer(0))});
        if (const auto sound = check_network_interface(dds.interface); !sound && keys_["interface"])
            keys_["interface"].error(sound.error().message, sound.error().hint);
        dds.package = keys_["package"].text(dds.package);
        if (!message_name_of(dds.package + "/Any"))
            keys_["package"].error("this cannot be a package of ROS 2",
                                   "use small letters and digits, with single underscores between");
        if (const Node config = keys_["config"]; !config.text().empty()) read_config(config, dds);
        dds.thread = {{"dds", node.location()}, 0, read_core(keys_["cpu"])};
        for (const Entry& entry : keys_["subscribe"].entries()) read_subscription(entry);
        for (const Entry& entry : keys_["publish"].entries()) read_publication(entry);
        if (keys_["subscribe"].entries().empty() && keys_["publish"].entries().empty() && !keys_.has_unknown_key())
            node.error("'dds' carries nothing", "add 'publish: {risk: {name: /fcw/risk}}', or 'subscribe'");
    }

private:
    [[nodiscard]] int read_core(const Node& node) const {
        const int cpu = read_cpu(node, system_);
        for (const Import& import : system_.imports) {
            const Thread& poller = system_.threads[import.thread];
            if (!node || !import.polls || poller.cpu != cpu) continue;
            node.error(fmt::format("'{}' is polled on cpu {}, so DDS would never run", poller.name, cpu),
                       "move one of them, or use 'receive: wait'");
        }
        return cpu;
    }

    void read_config(const Node& node, Dds& dds) {
        const std::filesystem::path path = path_beside(node, node.text());
        auto text = cyclone_config_of(read_text_file(path, largest_cyclone_config), path);
        if (!text) return node.error(text.error().message, text.error().hint);
        dds.cyclone = std::move(*text);
        system_.files.push_back(path);
    }

    /// What names it in the system, less what cannot stand in a name.
    [[nodiscard]] static std::string flat_name(const Edge& edge) {
        std::string name = edge.name;
        std::ranges::replace(name, '.', '_');
        return name;
    }

    /// With the layout of the struct that is generated for it.
    std::size_t add_message_type(const Edge& edge, const Entry& entry) {
        const can::dbc::Message& message = *edge.messages[0];
        const auto finish = [&](TypeBuilder& builder, const std::string& name) {
            Type& type = builder.finish();
            const auto clashes = [&](const Type& other) {
                return &other != &type && other.layout_hash != type.layout_hash &&
                       ros::camel_case(other.ros_name.empty() ? other.name : other.ros_name) == ros::camel_case(name);
            };
            type.ros_name = ros::camel_case(
                std::ranges::any_of(system_.types, clashes) ? system_.channels[edge.channel].name + "_" + name : name);
            if (index_named(system_.types, type.name) != system_.types.size() - 1)
                entry.key.error(fmt::format("this needs the name '{}'", type.name), "rename the type that has it");
            return system_.types.size() - 1;
        };
        TypeBuilder signals{{flat_name(edge) + "_signals", entry.key.location()}, system_};
        for (const can::dbc::Signal& signal : message.signals) signals.add(signal.name, scalar_of(signal));
        if (message.signals.empty()) signals.add(std::string{placeholder_field}, "u8");
        const std::size_t element = finish(signals, message.name);
        if (edge.kind != Edge::Kind::scan) return element;
        TypeBuilder scan{{flat_name(edge) + "_scan", entry.key.location()}, system_};
        scan.add("messages", system_.types[element].name, {edge.messages.size()});
        return finish(scan, edge.local_name());
    }

    /// Nothing after an error.
    std::optional<std::size_t> find_edge(const Entry& entry, bool is_published) {
        const auto index = index_named(system_.edges, entry.name);
        if (!index) {
            entry.key.error(fmt::format("there is no topic, message or scan '{}'", entry.name),
                            suggest(entry.name, names_of(system_.edges)));
            return std::nullopt;
        }
        const Edge& edge = system_.edges[*index];
        const bool fits_message = edge.is_from_dbc() && (edge.kind == Edge::Kind::transmitted) != is_published;
        if (edge.is_shared() ? is_published || !edge.imported : fits_message) {
            if (edge.is_shared() ? edge.type < system_.types.size() : !edge.messages.empty()) return index;
        } else if (is_published) {
            entry.key.error(fmt::format("'{}' cannot be published", entry.name),
                            "name a topic in shared memory, a received message or a scan");
        } else {
            entry.key.error(fmt::format("'{}' cannot come from DDS", entry.name),
                            "name a topic in shared memory with no 'receive', or a transmitted message");
        }
        return std::nullopt;
    }

    DdsEndpoint read_endpoint(const Entry& entry, const Mapping& keys, const Edge& edge) {
        DdsEndpoint endpoint{{keys["name"].text(), entry.key.location()}};
        if (keys["name"] && !is_topic_name(endpoint.name))
            keys["name"].error("this cannot be a topic of ROS 2",
                               "write it as in /vehicle/speed: up to 200 characters, each part a slash and a word");
        if (const auto [other, is_new] = lines_.emplace(endpoint.name, endpoint.location.line); !is_new && keys["name"])
            keys["name"].error(fmt::format("line {} has this name too", other->second),
                               "give each a name of its own; a system does not hear itself");
        endpoint.domain = system_.dds->domain;
        endpoint.type = edge.is_shared() ? edge.type : add_message_type(edge, entry);
        endpoint.qos = {keys["reliability"].choice() != "best_effort", keys["durability"].choice() == "transient_local",
                        static_cast<std::uint32_t>(keys["depth"].integer(endpoint.qos.depth))};
        if (system_.types[endpoint.type].size > largest_sample)
            entry.key.error(fmt::format("a sample over DDS has at most {}", format_size(largest_sample)),
                            "shrink its type");
        return endpoint;
    }

    void read_publication(const Entry& entry) {
        const Mapping keys{entry.value, fmt::format("the publication of '{}'", entry.name), all_keys().publication};
        const auto index = find_edge(entry, true);
        if (!index) return;
        Edge& edge = system_.edges[*index];
        DdsEndpoint& endpoint = edge.publication.emplace(read_endpoint(entry, keys, edge));
        endpoint.queue = std::max<std::size_t>(edge.depth, system_.types[endpoint.type].size > 65536 ? 4 : 32);
        edge.service_queues.push_back(endpoint.queue);
    }

    void read_subscription(const Entry& entry) {
        const Mapping keys{entry.value, fmt::format("the subscription of '{}'", entry.name), all_keys().subscription};
        const auto named = find_edge(entry, false);
        if (!named) return;
        DdsEndpoint endpoint = read_endpoint(entry, keys, system_.edges[*named]);
        Import import{.edge = *named,
                      .thread = system_.threads.size(),
                      .timeout = keys["timeout"].duration(),
                      .period = keys["period"].period()};
        if (import.timeout > 0ns && import.timeout <= import.period)
            keys["timeout"].error("'timeout' is not longer than 'period', so it would come after each sample",
                                  "give about three periods");
        // So that a sample which is a little early does not wait.
        endpoint.min_gap = import.period > 0ns ? import.period / 2 : 1ms;
        endpoint.network_delay = keys["network_delay"].duration(keys_["network_delay"].duration());
        const std::string name = flat_name(system_.edges[*named]);
        system_.threads.push_back(read_thread({name, entry.key, entry.value}, keys, 40, system_));
        if (!system_.edges[*named].is_shared()) import.edge = add_forwarder(entry, import, endpoint.type);
        Edge& edge = system_.edges[import.edge];
        if (edge.stored_every > 0ns)
            entry.key.error("only a topic that a task writes can be stored", "remove its 'persist'");
        edge.imported = true;
        edge.subscription = std::move(endpoint);
        system_.imports.push_back(import);
    }

    /// Adds a topic, and a task that sends its samples as the import's message. Returns the topic.
    std::size_t add_forwarder(const Entry& entry, const Import& import, std::size_t type) {
        Edge& message = system_.edges[import.edge];
        const Output& output =
            *std::ranges::find(system_.channels[message.channel].outputs, import.edge, &Output::edge);
        if (import.timeout == 0ns && output.max_age == 0ns && (output.period > 0ns || output.on_request))
            entry.key.error("the last value of a peer that has died would be sent for ever", "give this a 'timeout'");
        Edge topic{{flat_name(message), entry.key.location()}};
        topic.type = type;
        if (index_named(system_.edges, topic.name))
            entry.key.error(fmt::format("this needs the name '{}'", topic.name), "rename the topic that has it");
        Task task{{"send_" + topic.name, topic.location}};
        task.class_name = fmt::format("{}<{}>", forwarder_class, system_.tasks.size());
        task.runs_on = {RunsOn::Kind::thread, import.thread};
        task.trigger_count = 1;
        task.inputs = {system_.edges.size()};
        task.outputs = {import.edge};
        task.readings = {{"sample"}};
        task.output_names = {"message"};
        task.budget = system_.target.frame + system_.target.task * (1 + std::ssize(message.messages[0]->signals) / 32);
        task.always_writes = true;
        message.writer = system_.tasks.size();
        system_.tasks.push_back(std::move(task));
        system_.edges.push_back(std::move(topic));
        return system_.edges.size() - 1;
    }

    System& system_;
    Mapping keys_;
    std::map<std::string, int> lines_;  // of each name
};

}  // namespace

void read_dds(const Node& node, System& system) {
    if (node) DdsReader{node, system}.read(node);
}

}  // namespace executor::model
