#include <cstdio>
#include <string>
#include <thread>

#include <executor/runtime/application.hpp>

/// With "twice" first, it starts and stops the system two times, with the flags that follow.
int main(int argc, char** argv) {
    if (argc < 2 || argv[1] != std::string{"twice"}) return executor::run_system(argc, argv);
    for (int round = 0; round < 2; ++round) {
        executor::Application system{{argv + 2, argv + argc}};
        if (!system.is_running()) return 10 + system.wait();
        std::this_thread::sleep_for(std::chrono::milliseconds{100});
        const int status = system.stop();
        std::printf("round %d ended with %d\n", round, status);
    }
    return 0;
}
