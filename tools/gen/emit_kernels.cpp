#include <algorithm>

#include "src/support/text.hpp"
#include "src/support/text_file.hpp"
#include "tools/gen/emit.hpp"

namespace executor::gen {
namespace {

namespace fs = std::filesystem;

/// Does for OpenCL what a compiler would with the includes, since a deployed program has no source files.
class Inliner {
public:
    Inliner(const UserCode& user, std::vector<fs::path>& files) : user_{user}, files_{files} {}

    Result<void> add_file(const fs::path& path) {  // NOLINT(misc-no-recursion): each file is read once
        if (!seen_.insert(fs::weakly_canonical(path)).second) return {};
        const auto text = read_text_file(path, std::size_t{16} << 20U);
        EXECUTOR_TRY(text);
        files_.push_back(path);
        return add_text(*text, path);
    }

    Result<void> add_text(std::string_view text, const fs::path& path) {  // NOLINT(misc-no-recursion)
        const auto mark = [&](int line) {
            source_ += fmt::format("#line {} {}\n", line, string_literal(path.filename().string()));
        };
        mark(1);
        for (int number = 1; !text.empty(); ++number) {
            const std::string_view line = take_until(text, '\n');
            const std::string_view directive = trim(line).starts_with('#') ? trim(trim(line).substr(1)) : "";
            if (!directive.starts_with("include") && directive != "pragma once") source_ += line;
            source_ += '\n';
            // Whatever is not the user's own is for the host: the backend and gen/types.h stand in for it.
            if (const auto included = find_included(directive, path.parent_path())) {
                EXECUTOR_TRY(add_file(*included));
                mark(number + 1);
            }
        }
        return {};
    }

    [[nodiscard]] const std::string& source() const noexcept { return source_; }

private:
    [[nodiscard]] std::optional<fs::path> find_included(std::string_view directive, const fs::path& beside) const {
        const std::size_t open = directive.find('"');
        if (!directive.starts_with("include") || open == std::string_view::npos) return std::nullopt;
        const std::string_view name = directive.substr(open + 1, directive.find('"', open + 1) - open - 1);
        if (name.starts_with("gen/") || name.starts_with("executor/")) return std::nullopt;
        if (fs::is_regular_file(beside / name)) return beside / name;
        for (const fs::path& folder : user_.include_folders) {
            if (fs::is_regular_file(folder / name)) return folder / name;
        }
        return std::nullopt;
    }

    const UserCode& user_;
    std::vector<fs::path>& files_;
    std::set<fs::path> seen_;
    std::string source_;
};

std::string source_for_networks(const model::System& system) {
    const auto is_network_stage = [](const model::Task& task) { return task.network && task.on_gpu(); };
    return std::ranges::any_of(system.tasks, is_network_stage) ? network::steps_source() : "";
}

}  // namespace

std::string emit_cuda_kernels(const model::System& system, const UserCode& user) {
    Code code{system};
    const bool resident = std::ranges::count(system.tasks, gpu::detail::Dispatch::resident, &model::Task::dispatch) > 0;
    code.line("#define EXECUTOR_DETAIL_REGISTER_{}_KERNELS", resident ? "RESIDENT" : "CUDA");
    code.line("#include <executor/gpu/kernel.h>\n\n#include \"gen/types.h\"\n");
    for (const fs::path& file : user.kernel_files) code.line("#include \"{}\"", file.string());
    return code.text();
}

Result<std::string> opencl_source(const model::System& system, const UserCode& user, std::vector<fs::path>& files) {
    if (user.kernel_files.empty()) return source_for_networks(system);
    // A type of the user's own may be C++, so it goes in only if a stage needs it.
    model::System portable = system;
    std::vector<bool> needed(system.types.size());
    for (const model::Task& task : system.tasks) {
        if (task.state) needed[*task.state] = true;
        for (const auto* edges : {&task.inputs, &task.outputs}) {
            for (const std::size_t edge : *edges)
                needed[system.edges[edge].type] = needed[system.edges[edge].type] || task.on_gpu();
        }
    }
    std::vector<bool> foreign(system.types.size());
    for (std::size_t i = system.types.size(); i-- > 0;) {
        for (const model::Field& field : system.types[i].fields) {
            if (field.type && needed[i]) needed[*field.type] = true;
        }
    }
    portable.types.clear();
    for (std::size_t i = 0; i < system.types.size(); ++i) {
        const model::Type& type = system.types[i];
        foreign[i] = !type.header.empty() || std::ranges::any_of(type.fields, [&](const model::Field& field) {
            return field.type && foreign[*field.type];
        });
        if (needed[i] || !foreign[i]) portable.types.push_back(type);
    }

    Inliner inliner{user, files};
    EXECUTOR_TRY(inliner.add_text(emit_types(portable), system.files[0].parent_path() / "types.h"));
    for (const fs::path& file : user.kernel_files) EXECUTOR_TRY(inliner.add_file(file));
    return source_for_networks(system) + inliner.source();
}

}  // namespace executor::gen
