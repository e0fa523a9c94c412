#include <fmt/format.h>

#include "src/core/text.hpp"
#include "tools/model/sections.hpp"

namespace executor::model {

namespace fs = std::filesystem;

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
    const Mapping keys{root, "the target", {"format", "name", "architecture", "cores"}};
    check_format(keys);
    system.target.name = keys["name"].text(name);
    const std::vector<std::string> architectures{"x86_64", "aarch64"};
    system.target.architecture =
        architectures[keys.require("architecture", "x86_64").choice(architectures).value_or(0)];
    if (keys["cores"]) system.target.cores = static_cast<int>(keys["cores"].integer(1, 1024, 1024));
}

}  // namespace executor::model
