#include "tools/ctl/attachment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "src/core/clock.hpp"
#include "src/iceoryx/status_publisher.hpp"
#include "src/support/stop_signals.hpp"
#include "src/support/text.hpp"

namespace executor::ctl {
namespace {

Result<std::string> choose_system(ipc::Viewer& viewer, const std::string& wanted) {
    auto systems = viewer.systems();
    EXECUTOR_TRY(systems);
    std::erase_if(*systems, [](const std::string& name) { return !ipc::system_is_running(name); });
    if (systems->empty()) {
        return Error{"no system is running",
                     "start one in real time; a system with no topics, or in virtual time, needs --export"};
    }
    if (wanted.empty() && systems->size() > 1)
        return Error{"several systems are running", fmt::format("name one of: {}", fmt::join(*systems, ", "))};
    if (!wanted.empty() && std::ranges::count(*systems, wanted) == 0)
        return Error{fmt::format("no system '{}' is running", excerpt(wanted)), suggest(wanted, *systems)};
    return wanted.empty() ? systems->front() : wanted;
}

}  // namespace

Result<Attachment> Attachment::open(const std::string& system) {
    stop_at_signals();
    auto viewer = ipc::Viewer::join();
    EXECUTOR_TRY(viewer);
    const auto name = choose_system(**viewer, system);
    EXECUTOR_TRY(name);
    Attachment attachment{std::move(*viewer), *name};
    EXECUTOR_TRY(attachment.viewer->subscribe({"executor", *name, std::string{ipc::status_event}}, 1));
    const auto refreshed = attachment.refresh();
    EXECUTOR_TRY(refreshed);
    if (!*refreshed) return Error{fmt::format("'{}' gave no status before the end", *name)};
    return attachment;
}

bool Attachment::is_running() const { return !stopping && ipc::system_is_running(name); }

Result<bool> Attachment::refresh() {
    std::string text;
    const auto keep = [&](std::span<const std::byte> payload, const SampleHeader* /*header*/) {
        const std::string_view all{reinterpret_cast<const char*>(payload.data()), payload.size()};
        text = all.substr(0, all.find('\0'));
    };
    for (const Time give_up = monotonic_now() + std::chrono::seconds{15}; !viewer->take(keep);) {
        if (!is_running()) return false;
        if (monotonic_now() > give_up) {
            return Error{fmt::format("'{}' gives no status", name),
                         "it is stopped, has more than three viewers, or its RouDi lacks a pool for that: "
                         "`executor-gen check --roudi` writes the configuration"};
        }
        std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
    status = Json::parse(text, nullptr, false);
    if (status.is_object() && status["format"] == 1) return true;
    return Error{fmt::format("the status of '{}' cannot be read", name), "use the executor-ctl of its release"};
}

}  // namespace executor::ctl
