#include "tools/hil/program.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "can/codec/log/candump.hpp"
#include "src/support/argv.hpp"
#include "src/support/stop_signals.hpp"
#include "src/support/text.hpp"

namespace executor::hil {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds patience{120};
constexpr int rig_descriptor = 3;

}  // namespace

Result<fs::path> Program::find(const model::System& system) {
    std::error_code ignored;
    const fs::path tools = fs::read_symlink("/proc/self/exe", ignored).parent_path();
    const fs::path beside = fs::absolute(system.files[0], ignored).parent_path();
    std::vector<fs::path> folders{beside / "build", "build", ".", tools / "../examples", tools};
    const char* const path = std::getenv("PATH");  // NOLINT(*-mt-unsafe): nothing sets one
    for (std::string_view rest = path != nullptr ? path : ""; !rest.empty();) {
        const std::string_view folder = take_until(rest, ':');
        if (!folder.empty()) folders.emplace_back(folder);
    }
    for (const fs::path& folder : folders) {
        fs::path program = folder / system.name;
        if (fs::is_regular_file(program, ignored) && ::access(program.c_str(), X_OK) == 0) return program;
    }
    return Error{fmt::format("the program '{}' was not found", system.name),
                 "build it, and name it with --program FILE or the scenario's 'program'"};
}

Result<std::unique_ptr<Program>> Program::start(std::vector<std::string> command) {
    std::array<int, 2> ends{-1, -1};
    UniqueFd output{::memfd_create("output", MFD_CLOEXEC)};
    if (!output || ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        return Error{"cannot make a socket: " + errno_text(errno), "raise `ulimit -n`"};
    UniqueFd ours{ends[0]};
    const UniqueFd theirs{ends[1]};

    command.insert(command.end(), {"--rig", std::to_string(rig_descriptor)});
    const std::vector<char*> arguments = argv_of(command);
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, output.get(), STDERR_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, theirs.get(), rig_descriptor);
    pid_t pid = -1;
    const int code = ::posix_spawn(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    if (code != 0)
        return Error{fmt::format("cannot start '{}': {}", command[0], errno_text(code)), "build it, or check the path"};
    return std::unique_ptr<Program>{new Program{pid, std::move(ours), std::move(output)}};
}

Program::~Program() {
    if (pid_ > 0 && ::kill(pid_, SIGKILL) == 0) ::waitpid(pid_, nullptr, 0);
}

Result<bool> Program::await(const model::System& system) {
    const auto line = listen();
    EXECUTOR_TRY(line);
    const std::string greeting = fmt::format("ready 1 {} ", system.name);
    if (line->starts_with(greeting)) return line->substr(greeting.size()) == fmt::format("{:016x}", system.hash);
    if (std::string_view rest = *line; take_until(rest, ' ') == "ready" && take_until(rest, ' ') == "1") {
        return Error{
            fmt::format("this is not the program of '{}', but of '{}'", system.name, excerpt(take_until(rest, ' '))),
            "name the right one with --program, or that one's system file with --system"};
    }
    return Error{fmt::format("this is not the program of '{}': it says '{}'", system.name, excerpt(*line)),
                 "name the right one with --program"};
}

void Program::tell(std::string_view lines) { socket_.write(lines, monotonic_now() + patience); }

Result<std::string_view> Program::listen() {
    for (const Time give_up = monotonic_now() + patience; monotonic_now() < give_up && !stopping;) {
        if (const auto line = socket_.read(monotonic_now() + std::chrono::milliseconds{100})) return *line;
        if (socket_.is_closed()) return ended_early();
    }
    if (stopping) return Error{"it was interrupted"};
    return Error{"the program has not answered for two minutes", "look for a task that never returns"};
}

Result<std::string> Program::ask(std::string_view order) {
    tell(order);
    const auto line = listen();
    EXECUTOR_TRY(line);
    std::string rest{line->substr(line->find(' ') + 1)};
    if (line->starts_with("is ")) return rest;
    return Error{"", rest};
}

Result<std::string> Program::counter(std::string_view path) { return ask(fmt::format("counter {}\n", path)); }

Result<std::string> Program::parameter(std::string_view name) { return ask(fmt::format("parameter {}\n", name)); }

Result<std::uint64_t> Program::checksum(std::string_view channel, const can::Frame& frame) {
    std::string order = "checksum ";
    can::append_candump_line(order, {channel, frame});
    const auto text = ask(order);
    EXECUTOR_TRY(text);
    return parse_number<std::uint64_t>(*text).value_or(0);
}

Result<std::vector<std::uint8_t>> Program::key_for(std::span<const std::uint8_t> seed) {
    const auto text = ask("key " + format_hex_bytes(seed) + "\n");
    EXECUTOR_TRY(text);
    return parse_hex_bytes(*text);
}

Result<void> Program::check() { return !socket_.read(Time{}) && socket_.is_closed() ? ended_early() : Result<void>{}; }

Error Program::ended_early() {
    const auto status = finish();
    if (!status) return status.error();
    return explain(fmt::format("the program ended by itself, with status {}", *status));
}

Error Program::explain(const std::string& what) const {
    const std::string printed = output();
    for (std::string_view rest = printed; !rest.empty();) {
        const std::string_view line = take_until(rest, '\n');
        if (line.starts_with("error: ")) return {fmt::format("{}: {}", what, excerpt(line.substr(7), 500))};
    }
    return {what, printed.empty() ? "check that --program names a system's program" : "its output says why"};
}

Result<int> Program::finish() {
    if (pid_ < 0) return Error{"the program has ended"};
    socket_.hang_up();
    int status = 0;
    for (const Time give_up = monotonic_now() + patience; ::waitpid(pid_, &status, WNOHANG) == 0;) {
        if (monotonic_now() > give_up) return Error{"the program does not stop", "look for a task that never returns"};
        std::this_thread::sleep_for(std::chrono::microseconds{500});
    }
    pid_ = -1;
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    const char* const name = ::sigabbrev_np(WTERMSIG(status));
    return Error{explain(fmt::format("the program was ended by SIG{}", name != nullptr ? name : "?")).message,
                 "replay the kept log under a debugger"};
}

std::string Program::output() const {
    constexpr off_t most = 16384;
    const off_t size = ::lseek(output_.get(), 0, SEEK_END);
    std::string text(static_cast<std::size_t>(std::clamp<off_t>(size, 0, most)), '\0');
    const ssize_t count = ::pread(output_.get(), text.data(), text.size(), std::max<off_t>(size - most, 0));
    text.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    return text;
}

}  // namespace executor::hil
