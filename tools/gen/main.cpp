#include <fmt/format.h>

#include <exception>

#include "src/core/usage.hpp"
#include "tools/gen/generate.hpp"

namespace executor::gen {
namespace {

namespace fs = std::filesystem;

std::optional<model::System> read(const std::string& file) {
    // The build tree has the layout of an installation.
    const fs::path targets = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "share/executor/targets";
    model::Diagnostics diagnostics;
    auto system = model::read_system(file, targets, diagnostics);
    std::fputs(diagnostics.text().c_str(), stderr);
    return system;
}

int check(const std::vector<std::string>& files) {
    int status = exit_fine;
    for (const std::string& file : files) {
        const auto system = read(file);
        if (system) fmt::print("{}: the system '{}' is valid\n", file, system->name);
        if (!system) status = exit_failed;
    }
    return status;
}

int run(int argc, const char* const* argv) {
    CLI::App app{"Checks a system's YAML file, and turns it into C++."};
    app.require_subcommand(1);

    std::vector<std::string> files;
    CLI::App* checking = app.add_subcommand("check", "Report every mistake in each file");
    checking->add_option("FILE", files, "System files")->required();

    std::string file;
    std::string folder;
    std::vector<std::string> headers;
    std::vector<std::string> include_folders;
    CLI::App* generating = app.add_subcommand("generate", "Write the system's code under DIR/gen");
    generating->add_option("FILE", file, "The system file")->required();
    generating->add_option("-o,--output", folder, "Where the code goes")->type_name("DIR")->required();
    generating->add_option("--header", headers, "A header with classes of tasks, or *kernels.h with portable kernels")
        ->type_name("FILE")
        ->allow_extra_args(false);
    generating->add_option("-I", include_folders, "Where the kernels' own includes are")
        ->type_name("DIR")
        ->allow_extra_args(false);
    if (const auto status = parse_or_explain(app, argc, argv)) return *status;
    if (checking->parsed()) return check(files);

    const auto system = read(file);
    if (!system) return exit_failed;
    UserCode user{{}, {}, {include_folders.begin(), include_folders.end()}};
    for (const std::string& header : headers) {
        (header.ends_with("kernels.h") ? user.kernel_files : user.headers).push_back(fs::absolute(header));
    }
    const auto generated = generate(*system, user, folder);
    return generated ? exit_fine : complain(generated.error());
}

}  // namespace
}  // namespace executor::gen

int main(int argc, char** argv) {
    try {
        return executor::gen::run(argc, argv);
    } catch (const std::exception& error) {
        return executor::complain({error.what()});
    }
}
