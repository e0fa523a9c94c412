#pragma once

#include <executor/core/time.hpp>

namespace executor {

class IWaker {
public:
    virtual ~IWaker() = default;
    /// Says that there is work. What the caller wrote before is visible to that work. Threads: any. Realtime: safe.
    virtual void wake() noexcept = 0;

    /// Prefetches what wake() will soon need. Threads: any. Realtime: safe.
    virtual void warm_up() const noexcept {}
};

/// Work that never sleeps by itself, so that a thread, the pool and the virtual-time scheduler can all host it.
class IRunnable {
public:
    virtual ~IRunnable() = default;
    /// Does what is due. Returns when to be called again if nothing wakes it; an earlier call is harmless.
    /// Threads: the host's, one call at a time.
    virtual Time step() noexcept = 0;

    /// Prefetches what a step will soon need, while the host has to wait anyway. Threads: the host's.
    virtual void warm_up() const noexcept {}
    /// On a thread of its own: before the first step there, and after the last.
    virtual void enter() noexcept {}
    virtual void leave() noexcept {}
};

/// A waker that can be handed out before its host exists. Until bind(), waking does nothing.
class WakerRelay final : public IWaker {
public:
    /// Threads: set-up only.
    void bind(IWaker& target) noexcept { target_ = &target; }
    void wake() noexcept override {
        if (target_ != nullptr) target_->wake();
    }

private:
    IWaker* target_ = nullptr;
};

}  // namespace executor
