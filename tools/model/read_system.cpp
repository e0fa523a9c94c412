#include <fmt/format.h>

#include "src/support/backend_names.hpp"
#include "src/support/file.hpp"
#include "src/support/output_file.hpp"
#include "src/support/text.hpp"
#include "tools/model/board_setup.hpp"
#include "tools/model/enum_names.hpp"
#include "tools/model/read_endpoints.hpp"

namespace executor::model {
namespace {

constexpr runtime::detail::PoolConfig default_pool{.threads = 2, .queue = 256};

void read_name(const Node& node, System& system) {
    system.name = node.text();
    system.location = node.location();
    std::string plain = system.name;
    std::ranges::replace(plain, '-', '_');
    if (!plain.empty() && !is_identifier(plain)) {
        node.error(fmt::format("'{}' cannot be a system's name", system.name),
                   "use up to 64 letters, digits, dashes and underscores, starting with a letter");
    }
}

void read_supervision(const Mapping& file, System& system) {
    system.group = file["group"].text();
    std::string plain = system.group;
    std::ranges::replace(plain, '-', '_');
    if (!plain.empty() && (!is_identifier(plain) || plain.size() > 32))
        file["group"].error(fmt::format("'{}' cannot be a group", system.group),
                            "use up to 32 letters, digits, dashes and underscores");

    const Mapping keys{file["watchdog"], "the watchdog", all_keys().watchdog};
    runtime::detail::WatchdogConfig& watchdog = system.watchdog;
    watchdog.action = value_in(watchdog_actions, keys["action"].choice()).value_or(watchdog.action);
    watchdog.stuck_after = keys["stuck_after"].duration(watchdog.stuck_after);
    watchdog.overruns = static_cast<std::uint32_t>(keys["overruns"].integer(watchdog.overruns));
    if (watchdog.stuck_after < std::chrono::milliseconds{20})
        keys["stuck_after"].error("a flood alone can hold a thread up for that long", "give at least 20ms");
}

void fit_channels(System& system, Diagnostics& diagnostics) {
    for (const Edge& edge : system.edges) {
        if (std::ranges::any_of(edge.messages, &can::dbc::Message::fd) && edge.channel < system.channels.size())
            system.channels[edge.channel].uses_fd = true;
    }
    for (const Route& route : system.routes) {
        if (route.sends_fd && route.to < system.channels.size()) system.channels[route.to].uses_fd = true;
    }
    for (const Endpoint& endpoint : system.endpoints) {
        if (endpoint.fd) system.channels[endpoint.channel].uses_fd = true;
    }
    for (const Channel& channel : system.channels) check_fd(channel, diagnostics);
    const auto controllers = system.target.can_controllers;
    if (!controllers || system.channels.size() <= *controllers) return;
    diagnostics.warning(system.channels[*controllers].location,
                        {fmt::format("the target '{}' has only {} CAN controllers", system.target.name, *controllers),
                         "this channel needs an adapter; count that in a target of your own"});
}

void read_threads(const Node& node, System& system) {
    for (const Entry& entry : node.entries()) {
        const Mapping keys{entry.value, fmt::format("thread '{}'", entry.name), all_keys().thread};
        system.threads.push_back(read_thread(entry, keys, 40, system));
    }
}

void read_pool(const Node& node, System& system) {
    const auto pooled = static_cast<std::size_t>(
        std::ranges::count_if(system.tasks, [](const Task& task) { return task.runs_on.kind == RunsOn::Kind::pool; }));
    if (!node && pooled == 0) return;
    const Mapping keys{node, "the pool", all_keys().pool};
    system.pool = {.threads = static_cast<unsigned>(keys["threads"].integer(default_pool.threads)),
                   .queue = static_cast<std::size_t>(keys["queue"].integer(default_pool.queue))};
    if (system.pool.queue < pooled) {
        keys["queue"].error(
            fmt::format("the pool's queue of {} is shorter than its {} tasks", system.pool.queue, pooled),
            fmt::format("set 'queue' to at least {}", pooled));
    }
}

void read_gpus(const Node& node, System& system) {
    for (const Entry& entry : node.entries()) {
        const Mapping keys{entry.value, fmt::format("gpu '{}'", entry.name), all_keys().gpu};
        Gpu gpu{read_thread(entry, keys, 30, system)};
        for (const Node& item : keys["backend"].items()) {
            if (const auto backend = gpu::backend_named(item.choice())) gpu.backends.push_back(*backend);
        }
        if (keys["backend"].items().empty())
            gpu.backends.assign(gpu::stage_backends.begin(), gpu::stage_backends.end());
        gpu.required = gpu::backend_named(keys["require"].choice());
        if (gpu.required && std::ranges::count(gpu.backends, *gpu.required) == 0)
            keys["require"].error(fmt::format("'{}' is not among its backends", name_of(*gpu.required)),
                                  "add it to 'backend'");
        const Mapping match{keys["match"], "the match", all_keys().device_filter};
        gpu.filter = {value_in(gpu::device_type_names, match["type"].choice()).value_or(gpu::DeviceType::Any),
                      match["vendor"].text(), match["name"].text()};
        gpu.program_cache = keys["program_cache"].text();
        gpu.device = static_cast<int>(keys["device"].integer(0));
        gpu.memory_pool = keys["memory_pool"].quantity(parse_size, std::uint64_t{16} << 20U);
        system.gpus.push_back(std::move(gpu));
    }
}

void read_gpu_groups(const Node& node, System& system) {
    for (const Entry& entry : node.entries()) {
        const Mapping keys{entry.value, fmt::format("the group '{}'", entry.name), all_keys().gpu_group};
        if (index_named(system.gpus, entry.name))
            entry.key.error(fmt::format("the name '{}' is taken", entry.name), "GPUs and groups need different names");
        GpuGroup group{{entry.identifier(), entry.key.location()}};
        if (keys["members"] && keys["members"].items().empty())
            keys["members"].error(fmt::format("the group '{}' is empty", entry.name), "list names from 'gpus'");
        for (const Node& item : keys["members"].items()) {
            const auto member = item.index_in(names_of(system.gpus));
            if (member && std::ranges::count(group.members, *member) > 0)
                item.error(fmt::format("'{}' is in the group twice", item.text()), "list each GPU once");
            if (member) group.members.push_back(*member);
        }
        system.gpu_groups.push_back(std::move(group));
    }
}

/// Blanks are left out of texts, so that another machine's line ends give the same.
std::uint64_t hash_files(const System& system) {
    std::uint64_t hash = hash_of("");
    for (const Task& task : system.tasks) {
        if (task.network) hash = hash_of(task.network->program, hash);
        for (const Parameter& parameter : task.parameters) {
            if (const auto* bytes = std::get_if<runtime::detail::FileBytes>(&parameter.initial.value))
                hash = hash_of({reinterpret_cast<const char*>(bytes->data()), bytes->size()}, hash);
        }
    }
    for (const std::filesystem::path& path : system.files) {
        auto text = read_file(path, std::size_t{1} << 30U);
        if (!text || path.filename() == "target.yaml") continue;
        std::erase_if(*text, [](unsigned char c) { return c <= ' '; });
        hash = hash_of(without_bom(*text), hash);
    }
    return hash;
}

/// A system file, laid over those that it extends.
std::optional<Node> load_system_file(const std::filesystem::path& path, System& system, Diagnostics& diagnostics) {
    constexpr std::size_t most_layers = 16;
    std::vector<Node> layers{Node::load(path, {}, diagnostics)};
    system.files.push_back(path);
    while (layers.back()) {
        const std::size_t errors = diagnostics.errors();
        const std::vector<Entry> entries = layers.back().entries();
        const auto extends = index_named(entries, "extends");
        if (!extends) break;
        const Node& node = entries[*extends].value;
        const std::filesystem::path base = path_beside(node, node.text());
        const auto is_base = [&](const std::filesystem::path& file) { return is_same_file(file, base); };
        if (std::ranges::any_of(system.files, is_base) || layers.size() == most_layers) {
            node.error(fmt::format("files extend each other in a circle, or more than {} deep", most_layers),
                       "let the base file extend nothing");
        }
        if (diagnostics.errors() != errors) return std::nullopt;
        layers.push_back(Node::load(base, node.location(), diagnostics));
        system.files.push_back(base);
    }
    if (!layers.back()) return std::nullopt;
    Node merged = layers.back();
    for (std::size_t i = layers.size() - 1; i-- > 0;) merged = layers[i].over(merged);
    return merged;
}

}  // namespace

int read_cpu(const Node& node, const System& system) {
    const auto cpu = static_cast<int>(node.integer(-1));
    if (const auto cores = system.target.cores; cores && cpu >= *cores) {
        node.error(fmt::format("the target '{}' has no cpu {}", system.target.name, cpu),
                   fmt::format("choose from 0 to {}", *cores - 1));
    }
    return cpu;
}

Thread read_thread(const Entry& entry, const Mapping& keys, int default_priority, const System& system) {
    const auto taken = names_of(system.channels, system.threads, system.gpus);
    if (entry.name == "pool" || std::ranges::count(taken, entry.name) > 0) {
        entry.key.error(
            fmt::format("the name '{}' is taken", entry.name),
            "channels, threads, GPUs and the pool need different names, since 'runs_on' can be any of them");
    }
    return {{entry.identifier(), entry.key.location()},
            static_cast<int>(keys["priority"].integer(default_priority)),
            read_cpu(keys["cpu"], system)};
}

void check_format(const Mapping& file) {
    const Node format = file["format"];
    if (const auto version = format.integer(1); version != 1) {
        format.error(fmt::format("this release reads format 1, not {}", version), "use a later release of executor");
    }
}

std::filesystem::path path_beside(const Node& node, const std::string& path) {
    return node.location().file->path.parent_path() / path;
}

std::optional<System> read_system(const std::filesystem::path& path, const std::filesystem::path& targets,
                                  Diagnostics& diagnostics) {
    const std::size_t earlier_errors = diagnostics.errors();
    System system;
    const auto root = load_system_file(path, system, diagnostics);
    if (!root) return std::nullopt;
    const Mapping file{*root, "the system", all_keys().system};
    check_format(file);
    read_name(file["name"], system);
    system.board = file["board"].text();
    read_modes(file["modes"], system);
    read_target(file["target"], targets, system, diagnostics);
    system.timing = value_in(strictnesses, file["timing"].choice()).value_or(system.timing);
    read_channels(file["channels"], system, diagnostics);
    read_routes(file["routes"], system, diagnostics);
    read_supervision(file, system);
    system.only_joins_roudi = file["roudi"].choice() == "join";
    read_threads(file["threads"], system);
    read_gpus(file["gpus"], system);
    read_gpu_groups(file["gpu_groups"], system);
    read_types(file["types"], system, diagnostics);
    read_topics(file["topics"], system);
    read_dds(file["dds"], system);
    const Mapping diagnostic_keys{file["diagnostics"], "'diagnostics'", all_keys().diagnostics};
    read_uds(diagnostic_keys, system);
    read_tasks(file["tasks"], system, diagnostics);
    read_pool(file["pool"], system);
    read_chains(file["chains"], system);
    read_fault_memory(diagnostic_keys, system);
    read_xcp(file["xcp"], system);
    check_endpoints(system, diagnostics);
    for (Channel& channel : system.channels) choose_tx_depth(channel, system);
    fit_channels(system, diagnostics);
    check_times(system, diagnostics);
    if (diagnostics.errors() != earlier_errors) return std::nullopt;
    system.hash = hash_files(system);
    return system;
}

}  // namespace executor::model
