#include "src/rt/loop.hpp"

#include <algorithm>
#include <utility>

#include "src/core/hot_path.hpp"

namespace executor::rt {
namespace {

// The initial-exec model keeps a first use from allocating, even inside a shared library.
[[gnu::tls_model("initial-exec")]] thread_local AfterStep* deferred = nullptr;

}  // namespace

void AfterStep::collect_in(AfterStep* after) noexcept { deferred = after; }

EXECUTOR_HOT void wake_after_step(IWaker& waker) noexcept {
    if (deferred == nullptr || deferred->count == deferred->wakers.size()) return waker.wake();
    const auto waiting = std::span{deferred->wakers}.first(deferred->count);
    if (std::ranges::find(waiting, &waker) == waiting.end()) deferred->wakers[deferred->count++] = &waker;
}

void ignore_descriptor_once() noexcept {
    if (deferred != nullptr) deferred->ignores_descriptor = true;
}

Result<std::unique_ptr<Loop>> Loop::create(std::string name, Thread::Kind kind) {
    std::unique_ptr<Loop> loop{new Loop};
    auto thread = Thread::spawn(
        std::move(name), [self = loop.get()] { self->run(); }, kind);
    EXECUTOR_TRY(thread);
    loop->thread_ = std::move(*thread);
    return loop;
}

void Loop::start(IRunnable& runnable) noexcept {
    runnable_.store(&runnable, std::memory_order_release);
    parking_.wake();
}

void Loop::stop() noexcept {
    stopping_.store(true, std::memory_order_release);
    parking_.wake();
    sleeper_.wake();
    thread_.reset();
}

void Loop::run() noexcept {
    const auto stopping = [this] { return stopping_.load(std::memory_order_acquire); };
    while (runnable_.load(std::memory_order_acquire) == nullptr && !stopping()) parking_.sleep_until(never);
    IRunnable* const runnable = runnable_.load(std::memory_order_acquire);
    if (runnable == nullptr) return;
    runnable->enter();
    AfterStep after;
    AfterStep::collect_in(&after);
    while (!stopping()) {
        const Time due = runnable->step();
        const bool watches = after.finish();
        if (due == never || due > monotonic_now()) sleeper_.sleep_until(due, watches);
    }
    AfterStep::collect_in(nullptr);
    runnable->leave();
}

}  // namespace executor::rt
