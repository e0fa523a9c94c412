#include "src/iceoryx/guard.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <future>
#include <memory>

#include <iceoryx_hoofs/error_handling/error_handling.hpp>
#include <iceoryx_hoofs/log/logmanager.hpp>

#include "src/core/clock.hpp"
#include "src/rt/thread.hpp"

namespace executor::ipc {
namespace {

std::atomic<const char*> fatal{nullptr};
std::atomic<bool> lost{false};

void on_error(iox::Error error, const std::function<void()>& /*callback*/, iox::ErrorLevel level) {
    // Lesser errors also come back as return values.
    if (level == iox::ErrorLevel::MODERATE) return;
    lost.store(true);
    fatal.store(iox::ErrorHandler::toString(error));
    while (true) ::pause();
}

void take_over_errors() {
    // Never undone: iceoryx's own threads may report until the process ends.
    static const auto* const handler = [] {
        iox::log::LogManager::GetLogManager().SetDefaultLogLevel(iox::log::LogLevel::kOff,
                                                                 iox::log::LogLevelOutput::kHideLogLevel);
        return new iox::cxx::GenericRAII{iox::ErrorHandler::setTemporaryErrorHandler(on_error)};
    }();
    static_cast<void>(handler);
}

}  // namespace

Result<void> run_guarded(Duration limit, Error late, std::function<Result<void>()> work) {
    take_over_errors();
    const auto task = std::make_shared<std::packaged_task<Result<void>()>>(std::move(work));
    auto result = task->get_future();
    auto thread = rt::Thread::spawn(
        "iceoryx",
        [task] {
            sigset_t stops;  // iceoryx's own threads inherit this
            ::sigemptyset(&stops);
            for (const int number : {SIGINT, SIGTERM, SIGHUP}) ::sigaddset(&stops, number);
            ::pthread_sigmask(SIG_BLOCK, &stops, nullptr);
            (*task)();
        },
        rt::Thread::Kind::ordinary);
    EXECUTOR_TRY(thread);

    const Time deadline = monotonic_now() + limit;
    while (result.wait_for(std::chrono::milliseconds{10}) != std::future_status::ready) {
        if (fatal.load() == nullptr && monotonic_now() < deadline) continue;
        lost.store(true);
        [[maybe_unused]] const rt::Thread* never_joined = thread->release();
        if (fatal.load() == nullptr) return late;
        return Error{"iceoryx failed with " + fatal_error(),
                     "use a RouDi of the same iceoryx version, run by a user of your group; if none runs, remove "
                     "/dev/shm/iceoryx_mgmt, /tmp/roudi* and /tmp/iox-*.lock that another user left"};
    }
    return result.get();
}

std::string fatal_error() {
    const char* name = fatal.load();
    return name == nullptr ? "" : name;
}

bool has_lost_thread() noexcept { return lost.load(); }

}  // namespace executor::ipc
