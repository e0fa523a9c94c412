#pragma once

#include <memory>
#include <utility>

#include "src/placement/coherence.hpp"

namespace executor::placement {

/// A use of a buffer that was admitted, and leaves when this goes. Threads: one at a time. Realtime: unsafe.
class Lease {
public:
    Lease(std::shared_ptr<detail::Coherence> buffer, User user, BufferAccess access) noexcept
        : buffer_{std::move(buffer)}, user_{user}, access_{access} {}
    Lease(Lease&&) noexcept = default;
    Lease& operator=(Lease&&) = delete;
    ~Lease() { leave(); }

    [[nodiscard]] Result<void*> arrive() const { return buffer_->arrive(user_, access_); }
    /// The buffer is still kept alive, since freeing it may wait for the device.
    void leave() noexcept {
        if (buffer_ && !std::exchange(has_left_, true)) buffer_->leave(user_, access_);
    }
    [[nodiscard]] BufferAccess access() const noexcept { return access_; }

private:
    std::shared_ptr<detail::Coherence> buffer_;
    User user_;
    BufferAccess access_;
    bool has_left_ = false;
};

}  // namespace executor::placement
