#include <fmt/core.h>

#include <exception>

#include "src/support/backend_names.hpp"
#include "src/support/file.hpp"
#include "src/support/text.hpp"
#include "src/support/usage.hpp"
#include "tools/gen/generate.hpp"
#include "tools/gen/present.hpp"
#include "tools/gen/starter.hpp"

namespace executor::gen {
namespace {

namespace fs = std::filesystem;

struct Arguments {
    std::vector<std::string> files;
    std::string output;
    std::string program;
    std::string backend;
    std::vector<std::string> measured;
    std::vector<std::string> headers;
    std::vector<std::string> include_folders;
    bool json = false;
    bool of_target = false;
};

/// The systems of one board. There is no verdict if a file has a mistake.
struct Board {
    explicit Board(const std::vector<std::string>& files) {
        for (const std::string& file : files) {
            if (auto system = model::read_system(file, model::data_folder() / "targets", diagnostics))
                systems.push_back(std::move(*system));
        }
        if (systems.size() == files.size()) verdict = analysis::judge(systems, diagnostics);
    }

    /// Prints the diagnostics.
    [[nodiscard]] int status() const {
        std::fflush(stdout);
        std::fputs(diagnostics.text().c_str(), stderr);
        return diagnostics.errors() == 0 ? exit_fine : exit_failed;
    }

    /// Never over a file that was read.
    void write(const fs::path& path, const std::string& text) {
        const auto is_it = [&](const fs::path& input) {
            std::error_code ignored;
            return fs::equivalent(input, path, ignored);
        };
        const bool is_input =
            std::ranges::any_of(systems, [&](const auto& system) { return std::ranges::any_of(system.files, is_it); });
        const Result<void> written =
            is_input ? Error{fmt::format("'{}' is an input", path.string()), "name another file to write"}
                     : write_file(path, text);
        if (!written) diagnostics.error({}, written.error());
    }

    model::Diagnostics diagnostics;
    std::vector<model::System> systems;
    std::optional<analysis::Verdict> verdict;
};

int check(const Arguments& arguments) {
    Board board{arguments.files};
    const analysis::Verdict* verdict = board.verdict ? &*board.verdict : nullptr;
    std::vector<Measurement> measured;
    if (verdict != nullptr) {
        for (const std::string& stats : arguments.measured) {
            const auto rows = read_measured(stats, board.systems, *verdict, board.diagnostics);
            rows ? void(measured.insert(measured.end(), rows->begin(), rows->end()))
                 : board.diagnostics.error({}, rows.error());
        }
        if (!arguments.output.empty()) board.write(arguments.output, roudi_config(verdict->memory));
    }
    if (arguments.json) {
        fmt::print("{}",
                   to_json(verdict, board.systems, gpu::backend_named(arguments.backend), measured, board.diagnostics));
    } else if (verdict != nullptr) {
        fmt::print("{} on {}\n{}\n", verdict->whole.name, excerpt(verdict->whole.target.name),
                   to_text(*verdict, measured));
        for (std::size_t i = 0; i < board.systems.size() && board.diagnostics.errors() == 0; ++i) {
            fmt::print("{}: the system '{}' is valid\n", arguments.files[i], board.systems[i].name);
        }
    }
    return board.status();
}

int report(const Arguments& arguments) {
    Board board{arguments.files};
    if (board.verdict) board.write(arguments.output, to_html(*board.verdict));
    return board.status();
}

int generate_code(const Arguments& arguments) {
    Board board{arguments.files};
    if (board.diagnostics.errors() > 0) return board.status();
    UserCode user{{}, {}, {arguments.include_folders.begin(), arguments.include_folders.end()}, arguments.program};
    for (const std::string& header : arguments.headers) {
        (header.ends_with("kernels.h") ? user.kernel_files : user.headers).push_back(fs::absolute(header));
    }
    if (const auto generated = generate(board.systems[0], user, arguments.output); !generated) {
        board.diagnostics.error({}, generated.error());
    } else {
        board.write(fs::path{arguments.output} / "roudi.toml", roudi_config(board.verdict->memory));
    }
    return board.status();
}

int start_project(const Arguments& arguments) {
    if (const auto created = create_starter(model::data_folder() / "starter", arguments.output); !created)
        return complain(created.error());
    fmt::print("created {}; its README.md says how to build and test it\n", arguments.output);
    return exit_fine;
}

std::vector<std::string> stage_backend_names() {
    std::vector<std::string> names;
    for (const gpu::GpuBackend backend : gpu::stage_backends) names.emplace_back(name_of(backend));
    return names;
}

int run(int argc, const char* const* argv) {
    CLI::App app{"Checks a system's YAML file, bounds its timing and memory, and turns it into C++."};
    app.require_subcommand(1);
    Arguments arguments;
    const auto add_list = [](CLI::App* command, const char* flag, std::vector<std::string>& values, const char* name,
                             const char* help) {
        command->add_option(flag, values, help)->type_name(name)->allow_extra_args(false);
    };

    CLI::App* checking = app.add_subcommand("check", "Report every mistake, and bound timing and memory");
    checking->add_option("FILE", arguments.files, "The systems of one board")->required();
    checking->add_flag("--json", arguments.json, "Print every figure as JSON");
    checking->add_option("--backend", arguments.backend, "List the threads that a run with this --backend has")
        ->check(CLI::IsMember(stage_backend_names()))
        ->needs("--json");
    add_list(checking, "--measured", arguments.measured, "STATS",
             "Set a run's --stats against the budgets; repeatable");
    checking->add_option("--roudi", arguments.output, "Write the configuration of a RouDi for all of them")
        ->type_name("FILE");

    CLI::App* generating = app.add_subcommand(
        "generate", "Write the system's code under DIR/gen, its service under DIR/deploy, and DIR/roudi.toml");
    generating->add_option("FILE", arguments.files, "The system file")
        ->required()
        ->expected(1)
        ->allow_extra_args(false);
    generating->add_option("-o,--output", arguments.output, "Where the code goes")->type_name("DIR")->required();
    add_list(generating, "--header", arguments.headers, "FILE",
             "A header with classes of tasks, or *kernels.h with portable kernels");
    add_list(generating, "-I", arguments.include_folders, "DIR", "Where the kernels' own includes are");
    generating->add_option("--program", arguments.program, "Its name in the service, if not the system's")
        ->type_name("NAME");

    CLI::App* reporting = app.add_subcommand("report", "Write the dataflow, loads, chains and memory as a page");
    reporting->add_option("FILE", arguments.files, "The systems of one board")->required();
    reporting->add_option("-o,--output", arguments.output, "The page")->type_name("X.html")->required();

    CLI::App* starting = app.add_subcommand("new", "Make a starter project");
    starting->add_option("DIR", arguments.output, "A new folder")->required();

    app.add_subcommand("schema", "Print the JSON Schema of a system file")
        ->add_flag("--target", arguments.of_target, "That of a target file");

    if (const auto status = parse_or_explain(app, argc, argv)) return *status;
    if (checking->parsed()) return check(arguments);
    if (generating->parsed()) return generate_code(arguments);
    if (reporting->parsed()) return report(arguments);
    if (starting->parsed()) return start_project(arguments);
    fmt::print("{}", schema(arguments.of_target));
    return exit_fine;
}

}  // namespace
}  // namespace executor::gen

int main(int argc, char** argv) { return executor::run_tool(executor::gen::run, argc, argv); }
