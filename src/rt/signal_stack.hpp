#pragma once

#include <array>
#include <csignal>

namespace executor::rt {

/// Lets a handler run after the thread has overflowed its stack. A sanitizer's own is left in place.
/// Threads: the one that it is for. Realtime: unsafe.
class SignalStack {
public:
    SignalStack() noexcept {  // NOLINT(*-member-init): the kernel writes it
        const stack_t own{.ss_sp = bytes_.data(), .ss_flags = 0, .ss_size = bytes_.size()};
        if (::sigaltstack(nullptr, &before_) == 0 && (before_.ss_flags & SS_DISABLE) != 0) ::sigaltstack(&own, nullptr);
    }
    SignalStack(const SignalStack&) = delete;
    SignalStack& operator=(const SignalStack&) = delete;
    ~SignalStack() { ::sigaltstack(&before_, nullptr); }

private:
    stack_t before_{};
    std::array<char, std::size_t{32} << 10U> bytes_;
};

}  // namespace executor::rt
