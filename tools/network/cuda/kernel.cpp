#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/network/program.hpp"
#include "src/support/argv.hpp"
#include "src/support/file.hpp"
#include "src/support/output_file.hpp"
#include "src/support/scratch.hpp"
#include "tools/network/cuda/emit.hpp"

namespace executor::network {
namespace {

/// What a team's source includes, so that it compiles wherever this program is.
constexpr std::initializer_list<std::pair<const char*, const char*>> team_headers{
#include "team_headers.inc"
};

/// The leader holds the state that it is given in registers.
constexpr int largest_team_state = 8192;

constexpr std::string_view no_team = R"(#include "gpu/cuda/team_call.hpp"
extern "C" { __device__ executor::gpu::detail::TeamShape executor_shape; }
)";

std::string source_for(const Jobs& jobs, int kib, int blocks, bool has_clusters) {
    const auto found = schedule(jobs, {blocks, kib * 256, has_clusters});
    return found ? team_source(jobs, *found) : std::string{no_team};
}

Result<void> run_nvcc(std::vector<std::string> command) {
    const std::vector<char*> arguments = argv_of(command);
    pid_t pid = -1;
    if (const int code = ::posix_spawnp(&pid, arguments[0], nullptr, nullptr, arguments.data(), environ); code != 0) {
        return Error{fmt::format("cannot start '{}': {}", command[0], errno_text(code)),
                     "a network's CUDA kernel needs nvcc; put the CUDA toolkit's bin folder on the PATH"};
    }
    int status = -1;
    ::waitpid(pid, &status, 0);
    if (status != 0) return Error{"nvcc cannot compile the network's kernel", "its own message is above"};
    return {};
}

Result<std::string> compile_team(const std::string& source, std::vector<std::string> command) {
    const Scratch folder;
    for (const auto& [name, text] : team_headers) {
        std::error_code ignored;
        std::filesystem::create_directories((folder / name).parent_path(), ignored);
        EXECUTOR_TRY(write_file(folder / name, text));
    }
    EXECUTOR_TRY(write_file(folder / "team.cu", source));
    command.insert(command.end(), {"-std=c++20", "-fatbin", "-w", "-I", folder / "", "-I", folder / "include", "-o",
                                   folder / "team.fatbin", folder / "team.cu"});
    EXECUTOR_TRY(run_nvcc(std::move(command)));
    return read_file(folder / "team.fatbin", largest_file);
}

}  // namespace

std::string cuda_source(const Compiled& compiled, unsigned most_sms) {
    if (!compiled.flow) return "";
    const Jobs jobs{*compiled.flow};
    if (jobs.regions[jobs.state].size > largest_team_state) return "";
    const auto up_to = [&](unsigned blocks) {
        return static_cast<int>(most_sms > 0 ? std::min(blocks, most_sms) : blocks);
    };
    // The shared memory that each allows a block, less what the leader's gate takes.
    const std::string largest = source_for(jobs, 218, up_to(32), true);
    if (largest == no_team) return "";
    return fmt::format("#if __CUDA_ARCH__ == 900\n{}#elif __CUDA_ARCH__ == 870\n{}#else\n{}#endif\n", largest,
                       source_for(jobs, 154, up_to(8), false), source_for(jobs, 55, up_to(8), false));
}

Result<std::string> with_cuda_kernel(const Compiled& compiled, const CudaBuild& build) {
    const std::string source = cuda_source(compiled, build.most_sms);
    if (source.empty()) return compiled.program;
    std::uint64_t hash = hash_of(fmt::format("{}\n{}", fmt::join(build.nvcc, "\n"), source));
    for (const auto& [name, text] : team_headers) hash = hash_of(text, hash);
    const std::filesystem::path cached = build.cache / fmt::format("team_{:016x}.fatbin", hash);
    Result<std::string> image = build.cache.empty() ? Error{} : read_file(cached, largest_file);
    if (!image) {
        image = compile_team(source, build.nvcc);
        EXECUTOR_TRY(image);
        if (!build.cache.empty()) EXECUTOR_TRY(write_file(cached, *image));
    }
    Program program = Program::in(std::as_bytes(std::span{compiled.program}));
    program.cuda_image = std::as_bytes(std::span{*image});
    return program.bytes();
}

}  // namespace executor::network
