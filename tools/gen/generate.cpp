#include "tools/gen/generate.hpp"

#include <executor/gpu/detail/mailbox.hpp>

#include "src/support/file.hpp"
#include "src/support/output_file.hpp"
#include "tools/gen/emit_service.hpp"
#include "tools/gen/parameters.hpp"

namespace executor::gen {
namespace {

namespace fs = std::filesystem;

Result<void> update_file(const fs::path& path, std::string_view text) {
    const auto present = read_file(path, text.size());
    return present && *present == text ? Result<void>{} : write_file(path, text);
}

std::string in_make_syntax(const fs::path& path) {
    std::string text;
    for (const char c : fs::absolute(path).lexically_normal().string()) {
        if (c == ' ' || c == '#') text += '\\';
        if (c == '$') text += '$';
        text += c;
    }
    return text;
}

Result<void> add_cuda_kernels(model::System& system, const UserCode& user, const fs::path& cache) {
    for (model::Task& task : system.tasks) {
        if (!task.network || !task.on_gpu() || user.nvcc.empty()) continue;
        if (std::ranges::count(system.gpus[task.runs_on.index].backends, gpu::GpuBackend::CUDA) == 0) continue;
        const unsigned most_sms = task.leader ? system.tasks[*task.leader].reserve_sms : task.reserve_sms;
        auto program = network::with_cuda_kernel(*task.network, {user.nvcc, most_sms, cache});
        EXECUTOR_TRY(program);
        network::Compiled compiled = *task.network;
        if (*program == compiled.program && task.dispatch == gpu::detail::Dispatch::resident &&
            compiled.steps > gpu::detail::max_resident_steps) {
            return Error{
                fmt::format("the network of '{}' is too large for one kernel, so it cannot be resident", task.name),
                "use 'dispatch: armed'"};
        }
        compiled.program = std::move(*program);
        task.network = std::make_shared<const network::Compiled>(std::move(compiled));
    }
    return {};
}

}  // namespace

Result<void> generate(model::System system, const UserCode& user, const fs::path& folder) {
    std::vector<fs::path> inputs = system.files;
    const auto kernels = opencl_source(system, user, inputs);
    EXECUTOR_TRY(kernels);
    std::error_code code;
    fs::create_directories(folder / "gen", code);
    if (code) return write_error(folder / "gen", code.value());
    EXECUTOR_TRY(add_cuda_kernels(system, user, folder / "gen"));

    const Names names{system};
    for (const auto& [symbol, bytes] : files_of(system)) {
        EXECUTOR_TRY(update_file(folder / "gen" / (symbol + ".bin"),
                                 {reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
    }
    EXECUTOR_TRY(update_file(folder / "gen/types.h", emit_types(system)));
    EXECUTOR_TRY(update_file(folder / "gen/messages.hpp", emit_messages(system, names)));
    EXECUTOR_TRY(update_file(folder / "gen/system.hpp", emit_ports(system, names)));
    EXECUTOR_TRY(update_file(folder / "gen/tables.cpp", emit_tables(system, names, user, *kernels)));
    EXECUTOR_TRY(update_file(folder / "gen/main.cpp", emit_main(system)));
    EXECUTOR_TRY(update_file(folder / "gen/kernels.cu", emit_cuda_kernels(system, user)));

    // Only a system with 'dds' then needs that library, to be linked or to run.
    EXECUTOR_TRY(update_file(folder / "gen/link.txt",
                             system.dds ? "-Wl,--push-state,--no-as-needed,-lddsc,-lcrypto,--pop-state\n" : "\n"));

    fs::create_directories(folder / "deploy", code);
    for (const auto& [name, text] : emit_service(system, user.program.empty() ? system.name : user.program))
        EXECUTOR_TRY(update_file(folder / "deploy" / name, text));

    std::string rule = in_make_syntax(folder / "generated.stamp") + ":";
    for (const fs::path& input : inputs) rule += " \\\n  " + in_make_syntax(input);
    EXECUTOR_TRY(write_file(folder / "generated.d", rule + "\n"));
    return write_file(folder / "generated.stamp", system.name + "\n");
}

}  // namespace executor::gen
