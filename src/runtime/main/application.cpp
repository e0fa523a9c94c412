#include <executor/runtime/application.hpp>

#include <future>
#include <thread>

#include "src/runtime/main/program.hpp"
#include "src/runtime/system/system.hpp"

namespace executor {

struct Application::State {
    std::atomic<bool> is_running{false};
    std::atomic<bool> is_to_stop{false};
    int status = 0;
    std::thread thread;
};

Application::Application(const runtime::detail::SystemConfig& config, const std::vector<std::string>& flags)
    : state_{std::make_unique<State>()} {
    runtime::prepare_cuda(config);  // while the program may still have only this thread
    std::promise<void> settled;
    std::future<void> has_settled = settled.get_future();
    state_->thread = std::thread{[&state = *state_, &config, flags, settled = std::move(settled)]() mutable {
        const std::string name{config.name};
        std::vector<const char*> arguments{name.c_str()};
        for (const std::string& flag : flags) arguments.push_back(flag.c_str());
        const runtime::Host host{.is_to_stop = [&] { return state.is_to_stop.load(); },
                                 .on_start =
                                     [&] {
                                         state.is_running = true;
                                         settled.set_value();
                                     }};
        state.status = runtime::run_program(config, static_cast<int>(arguments.size()), arguments.data(), &host);
        if (!state.is_running.exchange(false)) settled.set_value();
    }};
    has_settled.wait();
}

Application::~Application() { stop(); }

bool Application::is_running() const noexcept { return state_->is_running; }

void Application::request_stop() noexcept {
    state_->is_to_stop = true;
    runtime::main_thread_bell.wake();
}

int Application::wait() {
    if (state_->thread.joinable()) state_->thread.join();
    return state_->status;
}

}  // namespace executor
