#include "src/monitor/supervision.hpp"

#include <utility>

#include "src/support/failure.hpp"

namespace executor::monitor {
namespace {

[[gnu::tls_model("initial-exec")]] thread_local const Supervision::Serving* innermost = nullptr;
thread_local bool reporting = false;

}  // namespace

const std::shared_ptr<Supervision>& Supervision::shared() {
    static const auto instance = std::make_shared<Supervision>();
    return instance;
}

void Supervision::set_callback(FailureCallback callback) {
    auto other = callback ? std::make_shared<const FailureCallback>(std::move(callback)) : nullptr;
    const std::lock_guard lock{mutex_};
    callback_.swap(other);
}

void Supervision::report(FailureKind kind, const std::string& executor,
                         const std::exception_ptr& failure) const noexcept {
    std::unique_lock lock{mutex_};
    const auto callback = callback_;
    lock.unlock();
    if (!callback || std::exchange(reporting, true)) return;
    try {
        (*callback)({kind, executor, message_of(failure), failure});
    } catch (...) {  // NOLINT(*-empty-catch): there is no one left to tell
    }
    reporting = false;
}

[[gnu::hot]] Supervision::Serving::Serving(const Supervision& supervision) noexcept
    : supervision_{supervision}, outer_{std::exchange(innermost, this)} {}

[[gnu::hot]] Supervision::Serving::~Serving() { innermost = outer_; }

bool Supervision::is_served_by_this_thread() const noexcept {
    const Serving* serving = innermost;
    while (serving != nullptr && &serving->supervision_ != this) serving = serving->outer_;
    return serving != nullptr;
}

}  // namespace executor::monitor
