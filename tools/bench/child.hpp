#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "src/support/argv.hpp"

namespace executor::bench {

/// The top of the build tree that this program is in. Threads: any.
[[nodiscard]] inline std::filesystem::path build_folder() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

/// Another program of this build, with its output thrown away. It is ended with this object. Threads: one.
class Child {
public:
    /// `command[0]` counts from the top of the build tree. Throws std::runtime_error.
    explicit Child(std::vector<std::string> command) {
        command[0] = build_folder() / command[0];
        const std::vector<char*> arguments = argv_of(command);
        posix_spawn_file_actions_t actions;
        ::posix_spawn_file_actions_init(&actions);
        ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
        ::posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
        const int code = ::posix_spawn(&pid_, arguments[0], &actions, nullptr, arguments.data(), environ);
        ::posix_spawn_file_actions_destroy(&actions);
        if (code != 0) throw std::runtime_error{"cannot start " + command[0] + "; build the whole project"};
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() {
        if (pid_ > 0 && ::kill(pid_, SIGKILL) == 0) static_cast<void>(succeeds());
    }

    /// Waits for its end.
    [[nodiscard]] bool succeeds() {
        int status = -1;
        ::waitpid(std::exchange(pid_, -1), &status, 0);
        return status == 0;
    }

private:
    pid_t pid_ = -1;
};

}  // namespace executor::bench
