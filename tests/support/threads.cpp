#include "tests/support/threads.hpp"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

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

pid_t thread_named(const std::string& name) {
    for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
        const pid_t id = std::stoi(task.path().filename());
        if (id != ::getpid() && read_text(task.path() / "comm") == name + "\n") return id;
    }
    throw std::runtime_error{"no thread is named " + name};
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
