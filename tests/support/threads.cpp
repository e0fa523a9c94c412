#include "tests/support/threads.hpp"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>

#include "src/rt/loop.hpp"
#include "tests/support/process.hpp"

namespace executor::test {
namespace {

std::atomic<bool> hold{false};
std::atomic<bool> held{false};

void freeze(int /*signal*/) {
    const int saved = errno;
    held = true;
    while (hold) ::poll(nullptr, 0, 1);
    held = false;
    errno = saved;
}

}  // namespace

std::vector<std::pair<pid_t, std::string>> list_threads() {
    std::vector<std::pair<pid_t, std::string>> threads;
    for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
        std::ifstream comm{task.path() / "comm"};  // gone, if the thread has ended meanwhile
        if (std::string name; std::getline(comm, name)) threads.emplace_back(std::stoi(task.path().filename()), name);
    }
    return threads;
}

pid_t thread_named(const std::string& name) {
    pid_t newest = 0;
    for (const auto& [id, its_name] : list_threads()) {
        if (id != ::getpid() && its_name == name) newest = id;
    }
    if (newest == 0) throw std::runtime_error{"no thread is named " + name};
    return newest;
}

FrozenThread::FrozenThread(const std::string& name) {
    hold = true;
    std::signal(SIGPROF, freeze);  // one of the few that the runtime's threads do not block
    ::tgkill(::getpid(), thread_named(name), SIGPROF);
    if (!eventually([] { return held.load(); })) throw std::runtime_error{name + " did not freeze"};
}

FrozenThread::~FrozenThread() {
    hold = false;
    static_cast<void>(eventually([] { return !held; }));
}

bool may_use_fifo() { return static_cast<bool>(must(rt::Loop::create("probe"))->thread().set_priority(50)); }

}  // namespace executor::test
