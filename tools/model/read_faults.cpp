#include "can/service/parameter_bytes.hpp"
#include "can/service/uds.hpp"
#include "src/support/text.hpp"
#include "tools/model/fields.hpp"
#include "tools/model/read_endpoints.hpp"
#include "tools/model/read_unsigned.hpp"

namespace executor::model {
namespace {

using can::detail::DataConfig;
using can::detail::FaultConfig;
using Source = FaultConfig::Source;

void read_data_field(const Node& node, Data& data, System& system) {
    const std::string text = node.text();
    std::string_view path = text;
    const auto topic = find_shared_topic(system, take_until(path, '.'));
    if (topic && system.edges[*topic].type >= system.types.size()) return;
    const auto part = topic ? follow_path(system, Part{&system.types[system.edges[*topic].type]}, path) : topic.error();
    if (!part) return node.error(part.error().message, part.error().hint);
    if (part->type != nullptr)
        return node.error("this is no number, or array of numbers",
                          "go on with .FIELD or [INDEX]; a list has a .count");
    const auto reads_it = [&](const Data& other) {
        return other.config.kind == DataConfig::Kind::field && other.config.topic == *topic;
    };
    if (std::ranges::none_of(system.services.data, reads_it)) system.edges[*topic].service_queues.push_back(1);
    data.config.kind = DataConfig::Kind::field;
    data.config.size = part->size();
    data.config.topic = *topic;
    data.config.offset = part->offset;
    data.config.element_size = size_of_scalar(data.scalar = part->scalar);
    data.in_lists = part->in_lists;
}

void read_data_parameter(const Mapping& keys, Data& data, const System& system) {
    std::vector<std::string> names;
    std::vector<can::detail::ParameterRef> places;
    for (std::size_t task = 0; task < system.tasks.size(); ++task) {
        for (std::size_t i = 0; i < system.tasks[task].parameters.size(); ++i) {
            names.push_back(system.tasks[task].name + "." + system.tasks[task].parameters[i].name);
            places.push_back({task, i});
        }
    }
    const auto index = keys["parameter"].index_in(names);
    if (!index) return;
    const Parameter& parameter = system.tasks[places[*index].task].parameters[places[*index].parameter];
    const can::ParameterLayout layout = can::layout_of(parameter.initial.value);
    if (layout.count == 0)
        keys["parameter"].error("a text or a file cannot be read this way", "write it here, as 'text'");
    data.config.kind = DataConfig::Kind::parameter;
    data.config.parameter = places[*index];
    data.config.size = layout.size();
    data.config.element_size = layout.element_size;
    data.scalar = layout.scalar;
    if (data.config.write.needs != can::detail::Access::Needs::never && !parameter.rules.is_live)
        keys["write"].error(fmt::format("{} is not live", names[*index]), "give it 'live: true', or remove 'write'");
}

void read_data_constant(const Mapping& keys, Data& data) {
    const Node node = keys["text"] ? keys["text"] : keys["bytes"];
    data.is_text = static_cast<bool>(keys["text"]);
    data.bytes = node.text();
    if (!data.is_text) {
        const auto bytes = parse_hex_bytes(data.bytes);
        if (!bytes) node.error(bytes.error().message, bytes.error().hint);
        if (bytes) data.bytes.assign(bytes->begin(), bytes->end());
    }
    data.config.size = data.bytes.size();
}

void read_data(const Entry& entry, System& system) {
    using enum can::detail::Access::Needs;
    const Mapping keys{entry.value, fmt::format("the identifier {}", entry.name), all_keys().data};
    const auto id = static_cast<std::uint16_t>(read_unsigned(entry.key, 0, 0xFFFF).value_or(0));
    Data data{{keys["name"].text(keys["field"].text(keys["parameter"].text())), entry.key.location()},
              {.id = id,
               .read = read_access(keys["read"], nothing, system),
               .write = read_access(keys["write"], never, system)}};
    const auto is_alike = [&](const Data& other) {
        return other.config.id == id || (keys["name"] && other.name == data.name);
    };
    if (id == can::uds::active_session_id || std::ranges::any_of(system.services.data, is_alike))
        entry.key.error("this identifier, or its name, is taken", "give each its own; 0xF186 is the active session");
    const auto is_given = [&](const char* key) { return static_cast<bool>(keys[key]); };
    if (std::ranges::count_if(std::array{"text", "bytes", "field", "parameter"}, is_given) != 1) {
        if (keys.has_unknown_key()) return;
        return entry.key.error("an identifier is one of 'text', 'bytes', 'field' and 'parameter'",
                               "write {field: health.percent}");
    }
    if (keys["write"] && !keys["parameter"]) keys["write"].error("only a parameter can be written", "remove 'write'");
    if (keys["field"]) read_data_field(keys["field"], data, system);
    if (keys["parameter"]) read_data_parameter(keys, data, system);
    if (keys["text"] || keys["bytes"]) read_data_constant(keys, data);
    const std::size_t most =
        (system.services.uds ? system.services.uds->link.size : can::detail::IsoTpConfig{}.size) - 3;
    if (data.config.size > most)
        entry.key.error(fmt::format("this has {} bytes, and a response has room for {}", data.config.size, most),
                        "raise 'size', or name a part");
    system.services.data.push_back(std::move(data));
}

/// What `when` can name.
std::vector<Fault> causes_in(const System& system) {
    std::vector<Fault> causes;
    const auto add = [&](const std::string& name, Source source, std::size_t subject, std::size_t part = 0) {
        causes.push_back({{name}, {.name = {}, .source = source, .subject = subject, .part = part}});
    };
    for (std::size_t i = 0; i < system.channels.size(); ++i) {
        const Channel& channel = system.channels[i];
        add(channel.name + ".bus_off", Source::bus_off, i);
        for (std::size_t part = 0; part < channel.inputs.size(); ++part) {
            const Edge& edge = system.edges[channel.inputs[part].edge];
            if (channel.inputs[part].timeout > Duration::zero()) add(edge.name + ".timeout", Source::timeout, i, part);
            if (!channel.inputs[part].protections.empty()) add(edge.name + ".corrupt", Source::corrupt, i, part);
        }
    }
    for (std::size_t i = 0; i < system.imports.size(); ++i) {
        if (system.imports[i].timeout > Duration::zero())
            add(system.edges[system.imports[i].edge].name + ".timeout", Source::import_timeout, i);
    }
    for (std::size_t i = 0; i < system.tasks.size(); ++i) {
        const Task& task = system.tasks[i];
        if (task.deadline > Duration::zero())
            add(task.name + ".deadline", Source::task_deadline, task.leader.value_or(i));
    }
    for (std::size_t i = 0; i < system.chains.size(); ++i) {
        if (system.chains[i].deadline > Duration::zero())
            add(system.chains[i].name + ".deadline", Source::chain_deadline, i);
    }
    for (std::size_t i = 0; i < system.gpus.size(); ++i) {
        const auto runs_there = [&](const Task& task) { return task.on_gpu() && task.runs_on.index == i; };
        if (std::ranges::any_of(system.tasks, runs_there)) add(system.gpus[i].name + ".lost", Source::lost_device, i);
    }
    return causes;
}

void read_cause(const Node& node, const std::vector<Fault>& causes, FaultConfig& config) {
    const std::string name = node.text();
    if (name.empty()) return;
    const auto index = index_named(causes, name);
    if (std::ranges::count(causes, name, &Fault::name) > 1)
        node.error("a task and a chain have this name", "rename one of them");
    if (index) return void(config = causes[*index].config);
    node.error(fmt::format("the runtime does not watch '{}'", name),
               suggest(name, names_of(causes)) + "; a timeout, a protection or a deadline must be in this file");
}

void read_debounce(const Node& node, FaultConfig& config) {
    const std::string text = node.text();
    if (text.empty()) return;
    if (std::isalpha(static_cast<unsigned char>(text.back())) != 0) return void(config.debounce_time = node.duration());
    config.debounce_count = static_cast<std::uint16_t>(read_unsigned(node, 1, 30'000).value_or(1));
    const bool lasts = config.source == Source::timeout || config.source == Source::import_timeout ||
                       config.source == Source::bus_off || config.source == Source::lost_device;
    if (lasts) node.error("this fault is a state, which has no results to count", "give a time, such as 200ms");
}

void read_snapshot(const Node& node, Fault& fault, const System& system) {
    constexpr std::size_t largest = 1024;
    std::size_t size = 0;
    const std::vector<Data>& all = system.services.data;
    for (const Node& item : node.items()) {
        const std::string text = item.text("0");
        const auto data = std::ranges::find_if(
            all, [&](const Data& each) { return each.name == text || can::dbc::parse_bits(text) == each.config.id; });
        if (data == all.end())
            return item.error(fmt::format("'data' has no '{}'", text),
                              "a tester needs an identifier for each value; add one there");
        if (data->config.read.needs != can::detail::Access::Needs::nothing)
            item.error("anyone can read a snapshot, but not this value", "remove it here, or remove its 'read'");
        if ((size += 2 + data->config.size) > largest || fault.snapshot.size() == 0xFF)
            return item.error(fmt::format("a snapshot has at most 255 values and {} bytes", largest), "leave some out");
        fault.snapshot.push_back(static_cast<std::size_t>(data - all.begin()));
    }
}

void read_j1939_fault(const Mapping& keys, FaultConfig& config) {
    config.spn = read_unsigned(keys["spn"], 1, 0x7'FFFF);
    config.fmi = read_byte(keys["fmi"], 31).value_or(config.fmi);
    if (keys["fmi"]) static_cast<void>(keys.require("spn", "84"));
    for (const Node& item : keys["lamp"].items()) {
        if (const auto lamp = item.index_in({"protect", "amber", "red", "malfunction"}))
            config.lamps |= can::byte_of(1U << 2 * *lamp);
    }
}

void read_fault(const Entry& entry, const std::vector<Fault>& causes, System& system) {
    const Mapping keys{entry.value, fmt::format("fault '{}'", entry.name), all_keys().fault};
    Fault fault{{entry.identifier(), entry.key.location()}};
    FaultConfig& config = fault.config;
    read_cause(keys["when"], causes, config);
    if (config.source == Source::import_timeout)
        system.edges[system.imports[config.subject].edge].service_queues.push_back(1);
    read_j1939_fault(keys, config);
    // As ISO 14229 packs those of J1939.
    config.code = config.spn && !keys["code"] && (*config.spn << 5U | config.fmi) != can::uds::all_faults
                      ? *config.spn << 5U | config.fmi
                      : read_unsigned(keys.require("code", "0xC12100"), 1, can::uds::all_faults - 1).value_or(0);
    for (const Fault& other : system.services.faults) {
        if (other.config.code == config.code && config.code != 0)
            entry.key.error(fmt::format("fault '{}' has the same code", other.name), "give each its own");
    }
    read_debounce(keys["debounce"], config);
    config.confirm = static_cast<std::uint8_t>(keys["confirm"].integer(config.confirm));
    config.ageing = static_cast<std::uint8_t>(keys["ageing"].integer(config.ageing));
    read_snapshot(keys["snapshot"], fault, system);
    system.services.faults.push_back(std::move(fault));
}

/// So that a tester can always read them all.
void check_fault_count(const Node& node, const System& system) {
    constexpr std::size_t most_in_dm1 = 445;
    const std::vector<Fault>& faults = system.services.faults;
    const std::size_t room = system.services.uds ? system.services.uds->link.size : can::detail::IsoTpConfig{}.size;
    if (3 + 4 * faults.size() > room) node.error("these faults do not fit in one response", "raise 'size'");
    if (std::ranges::count_if(faults, [](const Fault& fault) { return fault.config.spn.has_value(); }) >
        std::ptrdiff_t{most_in_dm1})
        node.error(fmt::format("a DM1 has room for {} faults", most_in_dm1), "remove the 'spn' of some");
}

}  // namespace

Result<std::uint32_t> find_fault_code(const Services& services, const std::string& name) {
    if (const auto index = index_named(services.faults, name)) return services.faults[*index].config.code;
    if (const auto code = parse_typed_number<std::uint32_t>(name); code && *code <= can::uds::all_faults) return *code;
    return Error{fmt::format("there is no fault '{}'", excerpt(name)),
                 suggest(name, names_of(services.faults)) + "; or give its code, as in 0xC12100"};
}

void read_fault_memory(const Mapping& diagnostics, System& system) {
    for (const Entry& entry : diagnostics["data"].entries()) read_data(entry, system);
    const std::vector<Fault> causes = causes_in(system);
    for (const Entry& entry : diagnostics["faults"].entries()) read_fault(entry, causes, system);
    check_fault_count(diagnostics["faults"], system);
    system.services.cycle_modes = read_mode_set(diagnostics["operation_cycle"], system);
}

}  // namespace executor::model
