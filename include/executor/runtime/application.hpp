#pragma once

#include <memory>
#include <string>
#include <vector>

#include <executor/runtime/detail/config.hpp>

/// For a program that has a main of its own, by executor_add_system(... NO_MAIN). Realtime: unsafe.
namespace executor {

/// All that the standard main does. Returns the exit status. Threads: the main one.
inline int run_system(int argc, const char* const* argv) noexcept {
    return runtime::detail::run_main(runtime::detail::generated_system, argc, argv);
}

/// Runs the program's system on threads of its own. One may run at a time. SIGINT and SIGTERM stay the program's.
/// Threads: one, unless noted.
class Application {
public:
    /// Returns once the system runs, or has said why it cannot. `flags` are those of the standard main.
    explicit Application(const std::vector<std::string>& flags = {})
        : Application{runtime::detail::generated_system, flags} {}
    Application(const Application&) = delete;
    Application& operator=(const Application&) = delete;
    /// Stops it, and waits.
    ~Application();

    /// False if it could not start, and once it has ended. Threads: any.
    [[nodiscard]] bool is_running() const noexcept;
    /// Threads: any, also in a signal handler.
    void request_stop() noexcept;
    /// Until it has ended, with its substitutes sent. Returns the exit status that the standard main would give.
    int wait();
    int stop() {
        request_stop();
        return wait();
    }

private:
    struct State;
    Application(const runtime::detail::SystemConfig& config, const std::vector<std::string>& flags);

    std::unique_ptr<State> state_;
};

}  // namespace executor
