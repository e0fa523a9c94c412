#include "src/iceoryx/inlet.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <iceoryx_posh/internal/popo/ports/subscriber_port_user.hpp>
#include <iceoryx_posh/runtime/posh_runtime.hpp>

#include "src/core/hot_path.hpp"
#include "src/iceoryx/guard.hpp"
#include "src/iceoryx/service.hpp"

namespace executor::ipc {

using namespace std::chrono_literals;
using iox::mepoo::ChunkHeader;

struct Inlet::Port {
    Port(const detail::ImportConfig& config, const Topic& topic, bool polls)
        : subscriber{iox::runtime::PoshRuntime::getInstance().getMiddlewareSubscriber(
              service_named(config.service), {.queueCapacity = topic.config().depth})} {
        if (polls) return;
        // Never detached, which would take the lock of a publisher that may be dead. It goes with the process.
        condition = iox::runtime::PoshRuntime::getInstance().getMiddlewareConditionVariable();
        subscriber.setConditionVariable(*condition, 0);
    }

    [[nodiscard]] Refusal check(const ChunkHeader& chunk, const std::byte* payload, const SampleHeader* header,
                                const detail::TopicConfig& topic, const detail::ImportConfig& import) const noexcept {
        const auto holds_it = [&](std::span<const std::byte> segment) {
            return payload >= segment.data() && payload + topic.size <= segment.data() + segment.size();
        };
        if (chunk.userPayloadSize() != topic.size) return Refusal::size;
        if (header != nullptr && header->layout_hash != topic.layout_hash) return Refusal::type;
        if (reinterpret_cast<std::uintptr_t>(payload) % import.alignment != 0) return Refusal::alignment;
        if (std::ranges::none_of(segments, holds_it)) return Refusal::address;
        const bool has_lists = import.has_sound_lists != nullptr && (header == nullptr || header->valid != 0);
        return has_lists && !import.has_sound_lists(payload) ? Refusal::count : Refusal::none;
    }

    /// The samples of this chunk's publisher that the queue has dropped since its last.
    std::uint64_t count_gap(const ChunkHeader& chunk) noexcept {
        const auto origin = static_cast<std::uint64_t>(chunk.originId());
        const bool overflowed = subscriber.hasLostChunksSinceLastCall();
        const std::uint64_t expected = std::exchange(next_sequence, chunk.sequenceNumber() + 1);
        if (std::exchange(last_origin, origin) != origin) return overflowed ? 1 : 0;  // no more can be known
        return chunk.sequenceNumber() - std::min(expected, chunk.sequenceNumber());
    }

    iox::popo::SubscriberPortUser subscriber;
    iox::popo::ConditionVariableData* condition = nullptr;
    std::vector<std::span<std::byte>> segments;
    std::vector<const ChunkHeader*> chunks;  // for each slot
    std::uint64_t last_origin = 0;
    std::uint64_t next_sequence = 0;
};

Inlet::Inlet(const detail::ImportConfig& config, bool polls, Topic& topic, const Clock& clock)
    : Importer{config, topic, clock}, polls_{polls}, slots_(topic.config().slots) {
    for (Slot& slot : slots_) {
        slot.origins.resize(topic.chains());
        unused_.push_back(&slot);
    }
    in_use_.reserve(slots_.size());
}

Inlet::~Inlet() {
    if (port_) port_->subscriber.destroy();
}

Result<void> Inlet::connect(std::span<const std::span<std::byte>> segments) {
    const auto made = std::make_shared<std::unique_ptr<Port>>();
    EXECUTOR_TRY(run_guarded(10s, {"RouDi does not create this system's ports", "restart RouDi"},
                             [made, this]() -> Result<void> {
                                 *made = std::make_unique<Port>(config_, topic_, polls_);
                                 return {};
                             }));
    port_ = std::move(*made);
    port_->segments.assign(segments.begin(), segments.end());
    port_->chunks.resize(slots_.size());
    return {};
}

void Inlet::start(Time now) noexcept {
    port_->subscriber.releaseQueuedChunks();
    static_cast<void>(port_->subscriber.hasLostChunksSinceLastCall());
    Importer::start(now);
}

EXECUTOR_HOT Time Inlet::step() noexcept {
    if (!begin_step()) return never;
    // One at a time, so that the readers on this thread have their turn, and iceoryx's queue is the one that waits.
    if (take_one()) return Time{};
    release_unused();
    if (const auto timeout = take_timeout()) {
        commit_unused(*timeout);
        return Time{};
    }
    return polls_ ? Time{} : silent_at();
}

EXECUTOR_HOT bool Inlet::take_one() noexcept {
    if (!port_->subscriber.hasNewChunks()) return false;
    if (unused_.empty()) release_unused();  // readers cannot hold every slot
    const auto taken = port_->subscriber.tryGetChunk();
    if (taken.has_error()) return false;
    const ChunkHeader& chunk = *taken.value();
    if (const std::uint64_t gap = port_->count_gap(chunk); gap > 0) [[unlikely]] {
        counters_.lost.add(gap);
        topic_.lose(gap, clock_.now());
    }

    const auto* payload = static_cast<const std::byte*>(chunk.userPayload());
    const SampleHeader* header = header_of(chunk);
    const Refusal refusal = port_->check(chunk, payload, header, topic_.config(), config_);
    if (refusal != Refusal::none) {
        if (counters_.refused.value() == 0) first_refusal_.store(refusal, std::memory_order_relaxed);
        counters_.refused.add();
        topic_.lose(1, clock_.now());
        port_->subscriber.releaseChunk(&chunk);
        return true;
    }

    const Time now = clock_.now();
    const auto or_now = [&](std::int64_t ns) {
        return ns > 0 ? std::min(clock_.from_monotonic(Time{Duration{ns}}), now) : now;
    };
    const SampleHeader said = header != nullptr ? *header : SampleHeader{0, 0, 0, 0, 1, 0};
    const Time latest{Duration{std::max(said.first_frame_ns, said.last_frame_ns)}};
    if (latest > clock_.to_monotonic(now) + 1ms) [[unlikely]]
        counters_.future_stamps.add();
    Slot& slot = *unused_.back();
    slot.payload = const_cast<std::byte*>(payload);
    port_->chunks[static_cast<std::size_t>(&slot - slots_.data())] = &chunk;
    commit_unused({or_now(said.first_frame_ns), or_now(said.last_frame_ns), now, said.valid != 0});
    count_sample(now);
    return true;
}

EXECUTOR_HOT void Inlet::commit_unused(const Stamp& stamp) noexcept {
    in_use_.push_back(unused_.back());
    unused_.pop_back();
    commit(*in_use_.back(), stamp);
}

void Inlet::release_unused() noexcept {
    std::erase_if(in_use_, [&](Slot* slot) {
        if (slot->readers.load(std::memory_order_acquire) != 0) return false;
        const auto* chunk = std::exchange(port_->chunks[static_cast<std::size_t>(slot - slots_.data())], nullptr);
        if (chunk != nullptr) port_->subscriber.releaseChunk(chunk);
        unused_.push_back(slot);
        return true;
    });
}

void Inlet::wait_until(Time deadline) noexcept {
    auto& semaphore = port_->condition->m_semaphore;
    waits_until_.store(deadline, std::memory_order_relaxed);
    // An early or failed return only costs a step.
    if (deadline == never) {
        static_cast<void>(semaphore.wait().has_error());
    } else if (const Duration left = deadline - monotonic_now(); left > 0ns) {
        static_cast<void>(semaphore.timedWait(iox::units::Duration::fromNanoseconds(left.count())).has_error());
    }
    waits_until_.store(never, std::memory_order_relaxed);
}

void Inlet::post() noexcept { static_cast<void>(port_->condition->m_semaphore.post().has_error()); }

void Inlet::end_overdue_wait() noexcept {
    if (waits_until_.load(std::memory_order_relaxed) < monotonic_now() - 1ms) post();
}

std::string Inlet::first_refusal() const {
    switch (first_refusal_.load(std::memory_order_relaxed)) {
        case Refusal::none: return {};
        case Refusal::size: return fmt::format("its size is not {} bytes", topic_.config().size);
        case Refusal::type: return "its layout_hash is that of another type";
        case Refusal::alignment: return fmt::format("it is not aligned to {} bytes", config_.alignment);
        case Refusal::count: return "a list's count is above its capacity";
        case Refusal::address: return "it lies outside iceoryx's memory";
    }
    return {};
}

}  // namespace executor::ipc
