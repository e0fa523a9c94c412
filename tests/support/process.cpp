#include "tests/support/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>
#include <utility>

#include "src/core/clock.hpp"

namespace executor::test {

Process::Process(std::vector<std::string> command, const std::function<void()>& prepare) {
    const std::string output = folder_.write("output", "");
    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (std::string& argument : command) arguments.push_back(argument.data());
    arguments.push_back(nullptr);
    pid_ = ::fork();
    if (pid_ < 0) throw std::runtime_error{"cannot fork"};
    if (pid_ > 0) return;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    const int file = ::open(output.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    ::dup2(file, STDOUT_FILENO);
    ::dup2(file, STDERR_FILENO);
    if (prepare) prepare();
    ::execvp(arguments[0], arguments.data());
    ::_exit(127);
}

Process::~Process() {
    if (pid_ < 0) return;
    signal(SIGKILL);
    ::waitpid(pid_, nullptr, 0);
}

bool Process::prints(const std::string& text) const {
    return eventually([&] { return read_text(folder_ / "output").find(text) != std::string::npos; });
}

void Process::signal(int number) const {
    if (pid_ > 0) ::kill(pid_, number);
}

Finished Process::wait() {
    int status = 0;
    ::waitpid(std::exchange(pid_, -1), &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), read_text(folder_ / "output")};
}

Finished run(std::vector<std::string> command, const std::function<void()>& prepare) {
    return Process{std::move(command), prepare}.wait();
}

bool eventually(const std::function<bool()>& condition) {
    const Time deadline = monotonic_now() + std::chrono::seconds{30};
    for (Duration pause{10'000}; !condition(); pause = std::min<Duration>(pause * 2, std::chrono::milliseconds{5})) {
        if (monotonic_now() > deadline) return false;
        std::this_thread::sleep_for(pause);
    }
    return true;
}

}  // namespace executor::test
