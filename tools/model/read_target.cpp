#include <fmt/format.h>

#include "src/support/text.hpp"
#include "tools/model/sections.hpp"

namespace executor::model {

namespace fs = std::filesystem;

namespace {

void read_limits(const Mapping& keys, Target& target) {
    const Mapping overheads{keys["overheads"], "the overheads", all_keys().overheads};
    target.is_measured = overheads["measured"].boolean(false);
    for (const auto& [key, time] : {std::pair{"wake_up", &target.wake_up},
                                    {"frame", &target.frame},
                                    {"task", &target.task},
                                    {"gpu_launch", &target.gpu_launch}}) {
        *time = overheads[key].duration_or_zero(*time);
    }
    target.confirmation = overheads["confirmation"].duration_or_zero(target.wake_up);
    if (const Node node = keys["throttling"]; node.is_mapping()) {
        const Mapping throttling{node, "the throttling", all_keys().throttling};
        target.realtime_runtime = throttling["runtime"].duration(target.realtime_runtime);
        target.realtime_period = throttling["period"].duration(target.realtime_period);
        if (target.realtime_runtime >= target.realtime_period)
            node.error("'runtime' is not shorter than 'period'", "write 'throttling: false' for none");
    } else if (!node.boolean(true)) {
        target.realtime_period = Duration::zero();
    }
    target.can_queue = static_cast<unsigned>(keys["can_queue"].integer(target.can_queue));
    target.adapter_queue = static_cast<unsigned>(keys["adapter_queue"].integer(target.adapter_queue));
    for (const auto& [key, size] : {std::pair{"memory", &target.memory},
                                    {"shared_memory", &target.shared_memory},
                                    {"locked_memory", &target.locked_memory},
                                    {"gpu_memory", &target.gpu_memory}}) {
        *size = keys[key].quantity(parse_size, 0);
    }
    target.shares_gpu_memory = keys["gpu_shares_memory"].boolean(false);
}

void read_watts(const Node& node, Target& target) {
    const Mapping keys{node, "the watts", all_keys().watts};
    for (const Key& key : all_keys().watts) {
        const Node value = keys[key.name];
        if (!value) continue;
        const double watts = parse_number<double>(value.text()).value_or(0);
        if (!(watts > 0 && watts <= 1e6))
            value.error(fmt::format("'{}' is no power", excerpt(value.text())),
                        "write a number of watts above 0, as in 7.5");
        target.watts.emplace_back(key.name, watts);
    }
}

}  // namespace

void read_target(const Node& node, const fs::path& built_in, System& system, Diagnostics& diagnostics) {
    const std::string name = node.text("x86-generic");
    std::error_code ignored;
    fs::path path = built_in / name / "target.yaml";
    if (name.find('/') != std::string::npos || !fs::exists(path, ignored)) path = path_beside(node, name);
    if (fs::is_directory(path, ignored)) path /= "target.yaml";
    if (!fs::exists(path, ignored)) {
        std::vector<std::string> known;
        for (const auto& folder : fs::directory_iterator{built_in, ignored}) known.push_back(folder.path().filename());
        std::ranges::sort(known);
        return node.error(fmt::format("there is no target '{}'", name),
                          suggest(name, known) + " (a path to a folder with a target.yaml also works)");
    }
    const Node root = Node::load(path, node.location(), diagnostics);
    if (!root) return;
    system.files.push_back(path);
    const Mapping keys{root, "the target", all_keys().target};
    check_format(keys);
    system.target.name = keys["name"].text(name);
    system.target.architecture = keys["architecture"].choice();
    read_limits(keys, system.target);
    static_cast<void>(keys["cuda_architecture"].integer(0));  // for build scripts
    if (keys["can_controllers"])
        system.target.can_controllers = static_cast<std::size_t>(keys["can_controllers"].integer(0));
    read_watts(keys["watts"], system.target);
    if (keys["cores"]) system.target.cores = static_cast<int>(keys["cores"].integer(1024));
}

}  // namespace executor::model
