#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <executor/core/time.hpp>
#include <executor/ipc/detail/config.hpp>

#include "src/core/evicting_ring.hpp"
#include "src/core/memory.hpp"
#include "src/core/runnable.hpp"
#include "src/core/spsc_ring.hpp"
#include "src/monitor/chain.hpp"
#include "src/monitor/feed.hpp"
#include "src/topic/sample_copy.hpp"

namespace executor::ipc {

struct Stamp {
    Time first_frame{};
    Time last_frame{};
    Time committed{};
    bool valid = false;
    bool is_silence = false;   ///< of a transmitted message, which is then invalid too
    std::uint16_t frames = 0;  ///< of a queued one
};

/// One sample. The writer owns it until commit; from then on it is read-only until its last reader lets go.
struct Slot {
    std::byte* payload = nullptr;  ///< meaningless if the stamp is invalid
    Stamp stamp;
    std::uint64_t sequence = 0;
    std::vector<monitor::Origin> origins;  ///< for each chain of the system
    std::atomic<std::size_t> readers{0};
    bool is_loan = false;  ///< its payload is a chunk that is still to be published

    /// Threads: the reader that took it. Realtime: safe.
    void release() noexcept { readers.fetch_sub(1, std::memory_order_release); }
    /// One more release() is then needed.
    void share() noexcept { readers.fetch_add(1, std::memory_order_relaxed); }
};

/// One reader's queue. When it is full, the oldest sample or the new one is dropped and counted.
class Subscription {
public:
    Subscription(std::size_t depth, IWaker* waker, bool drops_newest)
        : queue_{depth}, waker_{waker}, drops_newest_{drops_newest} {}

    /// A chain that passes through this queue.
    struct Passenger {
        monitor::Chain* chain;
        monitor::Chain::Loss loss;
        std::optional<std::size_t> origin;  ///< among a slot's; none: every sample starts the chain
    };
    /// What the queue drops counts against it. Threads: set-up.
    void carry(const Passenger& passenger) { passengers_.push_back(passenger); }

    /// An invalid sample then never replaces a good one. Threads: set-up.
    void skip_invalid() noexcept { skips_invalid_ = true; }

    /// The oldest sample, or null. Hold one at a time, and release() it.
    /// Threads: one at a time. Realtime: safe.
    [[nodiscard]] Slot* take() noexcept { return queue_.pop(); }

    /// Threads: any. Realtime: safe.
    [[nodiscard]] bool empty() const noexcept { return queue_.empty(); }
    [[nodiscard]] std::uint64_t offered() const noexcept { return offered_.value(); }
    [[nodiscard]] std::uint64_t dropped() const noexcept { return dropped_.value(); }
    /// In those samples, beyond one for each.
    [[nodiscard]] std::uint64_t further_frames_dropped() const noexcept { return further_frames_.value(); }

private:
    friend class Topic;
    void drop(Slot& slot) noexcept;

    EvictingRing<Slot> queue_;
    IWaker* waker_;
    bool drops_newest_;
    bool skips_invalid_ = false;
    monitor::Counter offered_;
    monitor::Counter dropped_;
    monitor::Counter further_frames_;
    std::vector<Passenger> passengers_;
};

/// Slots whose payloads are iceoryx chunks, on their way between a topic's writer and the exporter.
struct ChunkExchange {
    SpscRing<Slot*> loaned{detail::loans_ahead};
    SpscRing<Slot*> written{detail::loans_ahead};
    IWaker* exporter = nullptr;
};

class SampleTap;

/// Notes a few bytes of each of a topic's samples, for an ordinary thread.
struct Probe {
    struct Reading {
        Time time;
        std::uint64_t bits;
        bool valid;
    };

    /// `payload` is null for an invalid sample. Threads: any. Realtime: safe.
    [[nodiscard]] Reading reading_of(Time time, const std::byte* payload) const noexcept;

    std::size_t offset = 0;
    std::size_t size = 0;  ///< up to 8
    /// They are there only if each count, at the first offset, is above the second number.
    std::vector<std::pair<std::size_t, std::size_t>> in_lists{};
    monitor::Feed<Reading> readings{4096};
    std::optional<SampleCopy> copy{};  ///< of the latest sample, in place of readings
    Probe* next = nullptr;
};

/// Samples from one writer to any number of readers in this process, by pointer. The writer never waits and always
/// finds a slot: an iceoryx chunk if one is loaned ahead, or else one of the private reserve.
class Topic {
public:
    /// Threads: set-up. Realtime: unsafe.
    Topic(const detail::TopicConfig& config, std::size_t chains);

    /// Counts samples that were lost before they could be written against the chains that they would have entered.
    /// Threads: the writer's. Realtime: safe.
    void lose(std::uint64_t samples, Time now) noexcept;

    /// `waker`, if any, is called on the writer's thread after each commit. The config's `slots` must allow for this
    /// reader. Threads: set-up.
    Subscription& subscribe(std::size_t depth, IWaker* waker, bool drops_newest = false);

    /// `probe` must outlive the writer's work. Threads: one, at any time.
    void attach(Probe& probe) noexcept {
        probe.next = probes_.load(std::memory_order_relaxed);
        probes_.store(&probe, std::memory_order_release);
        is_watched_.store(true, std::memory_order_release);
    }
    /// The writer then copies each sample before its readers get it. Threads: set-up.
    void copy_to(SampleTap& tap) noexcept;

    /// From now on, write into chunks from the returned exchange. Threads: set-up.
    ChunkExchange& export_through(IWaker& exporter);

    /// A slot to fill, which is the writer's until it is committed or given back. Its payload holds leftovers.
    /// Threads: the writer. Realtime: safe, O(slots).
    [[nodiscard]] Slot& claim() noexcept;
    /// Hands a slot to the readers: a claimed one, or one of an inlet. Threads: the writer. Realtime: safe, O(readers).
    void commit(Slot& slot, const Stamp& stamp) noexcept;
    void give_back(Slot& slot) noexcept;

    /// For a writer with one sample at a time: the same claimed slot until it is committed.
    [[nodiscard]] Slot& draft() noexcept { return *(draft_ != nullptr ? draft_ : draft_ = &claim()); }
    /// The next sample's first frame has come.
    void begin(Time first_frame) noexcept { begun_ = first_frame; }
    /// These two are `never` with no sample under way, and after an invalid one. Threads: the writer.
    [[nodiscard]] Time begun() const noexcept { return begun_; }
    [[nodiscard]] Time last_arrival() const noexcept { return last_arrival_; }
    void commit(const Stamp& stamp) noexcept { commit(*std::exchange(draft_, nullptr), stamp); }

    /// Prefetches what claim() and commit() touch, the readers' wakers included. Threads: the writer. Realtime: safe.
    void warm_up() const noexcept;

    /// What readers see in place of an invalid or missing sample. Threads: any.
    [[nodiscard]] const std::byte* zeros() const noexcept { return memory_->data(); }
    [[nodiscard]] std::span<std::byte> private_memory() const noexcept { return memory_->bytes(); }

    [[nodiscard]] const detail::TopicConfig& config() const noexcept { return config_; }
    [[nodiscard]] std::size_t chains() const noexcept { return chains_; }
    [[nodiscard]] std::uint64_t written() const noexcept { return written_.value(); }

private:
    void feed_watchers(const Slot& slot) noexcept;

    detail::TopicConfig config_;
    std::size_t chains_;
    std::deque<Subscription> subscriptions_;
    std::optional<Pages> memory_;
    std::vector<Slot> reserve_;
    std::optional<ChunkExchange> exchange_;
    Slot* draft_ = nullptr;
    std::atomic<bool> is_watched_{false};  // so that a commit looks once for both of these
    std::atomic<Probe*> probes_{nullptr};
    SampleTap* tap_ = nullptr;
    Time begun_ = never;
    Time last_arrival_ = never;
    std::vector<Slot*> returned_loans_;
    monitor::Counter written_;
};

}  // namespace executor::ipc
