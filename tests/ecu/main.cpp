#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include <executor/runtime/application.hpp>

#include "tests/support/allocations.hpp"

namespace {

int run_twice(const std::vector<std::string>& flags) {
    for (int round = 0; round < 2; ++round) {
        executor::Application system{flags};
        if (!system.is_running()) return 10 + system.wait();
        std::this_thread::sleep_for(std::chrono::milliseconds{100});
        const int status = system.stop();
        std::printf("round %d ended with %d\n", round, status);
    }
    return 0;
}

int run_watched(const std::vector<std::string>& flags) {
    executor::Application system{flags};
    if (!system.is_running() || !executor::test::AllocationWatch::is_possible()) return system.wait();
    const executor::test::AllocationWatch watch{{"bus", "other", "control"}};
    std::puts("watching");
    std::fflush(stdout);
    std::this_thread::sleep_for(std::chrono::seconds{2});
    std::printf("%zu threads have allocated\n", watch.counts().size());
    return system.stop();
}

}  // namespace

/// "twice" or "watched" may stand before the flags.
int main(int argc, char** argv) {
    const std::string how = argc < 2 ? "" : argv[1];
    if (how == "twice") return run_twice({argv + 2, argv + argc});
    if (how == "watched") return run_watched({argv + 2, argv + argc});
    return executor::run_system(argc, argv);
}
