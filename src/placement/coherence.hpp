#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include <executor/facade/coherent_buffer.hpp>

#include "src/core/memory.hpp"
#include "src/placement/space.hpp"

namespace executor::placement {

/// Who uses a buffer. Uses on one stream of one executor are in order anyway, so they need not wait for each other.
struct User {
    Space* space = nullptr;  ///< null: the host
    int stream = 0;

    bool operator==(const User&) const = default;
};

/// Where a buffer's content will be once the uses so far have run. It only feeds estimates, so it is read without a
/// lock and may be a little out of date.
struct Outlook {
    static constexpr std::uint64_t host_bit = 1;

    std::atomic<std::uint64_t> valid{host_bit};  ///< Space::bit() of each valid copy
    std::atomic<Duration> way_home{};            ///< a download of the last write
    std::atomic<std::uint32_t> stay{0};          ///< free jobs since the data moved, or something else used it
    std::atomic<bool> host_wants_it{false};      ///< the last use was the program's, and needed the content
    std::atomic<const Space*> writer{nullptr};   ///< of a job in flight
    std::atomic<const Space*> user{nullptr};     ///< of the latest job in flight
};

}  // namespace executor::placement

namespace executor::detail {

/// The copies of one buffer. A use is admitted when it is submitted, arrives when it begins, and then leaves.
/// Threads: any. Realtime: unsafe.
class Coherence {
public:
    enum class Cause : std::uint8_t { program, pinned_job, free_job };

    struct Fare {
        Duration full{};
        Duration amortised{};
    };

    Coherence(std::size_t bytes, const CoherentBufferConfig& config);
    Coherence(const Coherence&) = delete;
    Coherence& operator=(const Coherence&) = delete;
    ~Coherence() { drop_copies(); }

    /// Before a use in that space.
    Result<void> make_room(const std::shared_ptr<placement::Space>& space);
    /// Waits for conflicting uses, first come first served. It fails only by timing out.
    Result<void> admit(placement::User user, BufferAccess access, Cause cause);
    /// Makes the user's copy fit for the access, and returns it.
    [[nodiscard]] Result<void*> arrive(placement::User user, BufferAccess access);
    void leave(placement::User user, BufferAccess access) noexcept;
    /// For a writer on the host, which has arrived for reading.
    void drop_copies() noexcept;

    /// What the moves for a use there are expected to take.
    [[nodiscard]] Fare fare(const placement::Space* space, BufferAccess access) const noexcept;
    /// The space in which a use would not have to wait for a job in flight, or null if there is no such job.
    [[nodiscard]] const placement::Space* held_in(BufferAccess access) const noexcept {
        return (access == BufferAccess::read ? outlook_.writer : outlook_.user).load(std::memory_order_relaxed);
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] CopyState state(const std::string& executor) const;
    [[nodiscard]] CoherentBufferStats stats() const;

private:
    using Lock = std::unique_lock<std::mutex>;

    struct Copy {
        std::shared_ptr<placement::Space> space;
        placement::Space::Room room;
        bool valid = false;  // never, if it is mapped
    };
    struct Holder {
        placement::User user;
        unsigned readers = 0;
        unsigned writers = 0;
    };

    [[nodiscard]] Copy* copy_in(const placement::Space* space) noexcept;
    [[nodiscard]] std::uint64_t bit_of(const placement::Space* space) const noexcept;
    [[nodiscard]] const Holder* obstacle(placement::User user, BufferAccess access) const noexcept;
    Result<void> await_turn(placement::User user, BufferAccess access, Lock& lock);
    void foresee(placement::User user, BufferAccess access, Cause cause) noexcept;
    Result<void> fetch(Copy* target, Lock& lock);
    Result<void> fetch_in_turn(Copy* target, Lock& lock);

    const std::size_t size_;
    const CoherentBufferConfig config_;
    const Pages pages_;
    placement::Outlook outlook_;

    std::mutex transfer_mutex_;  // held while copying or making room, and taken first
    mutable std::mutex mutex_;
    std::condition_variable changed_;
    std::list<Copy> copies_;
    bool host_valid_ = true;
    bool written_ = false;  // since the last copy
    std::vector<Holder> holders_;
    std::deque<const void*> waiters_;
    Time transfer_began_;  // never, if there is none
    Duration transfer_time_{};
    CoherentBufferStats stats_;
};

}  // namespace executor::detail
