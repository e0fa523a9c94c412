#include "src/iceoryx/outlet.hpp"

#include <cstring>
#include <vector>

#include <iceoryx_posh/internal/popo/ports/publisher_port_user.hpp>
#include <iceoryx_posh/internal/popo/ports/subscriber_port_user.hpp>
#include <iceoryx_posh/runtime/posh_runtime.hpp>

#include "src/iceoryx/pool_state.hpp"
#include "src/iceoryx/service.hpp"

namespace executor::ipc {
namespace {

using iox::mepoo::ChunkHeader;

static_assert(detail::loans_ahead <= iox::MAX_CHUNKS_ALLOCATED_PER_PUBLISHER_SIMULTANEOUSLY);

iox::capro::ServiceDescription service_of(std::string_view system, const Topic& topic) {
    return service_named({"executor", system, topic.config().name});
}

}  // namespace

// The port classes lie below iceoryx's Publisher and Subscriber. Only they lead to the state of the pools.
class Outlet::Ports {
public:
    Ports(std::string_view system, Topic& exported, IWaker& exporter)
        : topic{exported},
          exchange_{topic.export_through(exporter)},
          data_{iox::runtime::PoshRuntime::getInstance().getMiddlewarePublisher(service_of(system, topic))},
          publisher_{data_},
          pins_{iox::runtime::PoshRuntime::getInstance().getMiddlewareSubscriber(service_of(system, topic))},
          slots_(topic.config().slots + detail::loans_ahead) {
        for (Slot& slot : slots_) {
            slot.origins.resize(topic.chains());
            slot.is_loan = true;
            unused_.push_back(&slot);
        }
        pinned_.reserve(slots_.size());
    }
    Ports(const Ports&) = delete;
    Ports& operator=(const Ports&) = delete;
    ~Ports() {
        pins_.destroy();
        publisher_.destroy();
    }

    void service() {
        while (intact_ && exchange_.written.front() != nullptr) publish(**exchange_.written.try_pop());
        if (!intact_) return;
        std::erase_if(pinned_, [&](Slot* slot) {
            if (slot->readers.load(std::memory_order_acquire) != 0) return false;
            pins_.releaseChunk(ChunkHeader::fromUserPayload(slot->payload));
            unused_.push_back(slot);
            return true;
        });
        while (loans_ < detail::loans_ahead && !unused_.empty() && loan()) ++loans_;
        free_chunks.store(pool().free, std::memory_order_relaxed);
    }

    [[nodiscard]] PoolState pool() const {
        return pool_for(*data_, detail::pool_size_for(topic.config().size, topic.config().alignment));
    }

    Topic& topic;
    monitor::Counter published;
    std::atomic<std::size_t> free_chunks{0};
    std::byte* some_payload = nullptr;

private:
    bool loan() {
        // iceoryx prints a page for every loan that fails.
        if (pool().free == 0) return false;
        const auto chunk = publisher_.tryAllocateChunk(static_cast<std::uint32_t>(topic.config().size),
                                                       static_cast<std::uint32_t>(topic.config().alignment),
                                                       sizeof(SampleHeader), alignof(SampleHeader));
        if (chunk.has_error()) return false;
        Slot* slot = unused_.back();
        unused_.pop_back();
        slot->payload = some_payload = static_cast<std::byte*>(chunk.value()->userPayload());
        return exchange_.loaned.try_push(slot);
    }

    void publish(Slot& slot) {
        ChunkHeader* chunk = ChunkHeader::fromUserPayload(slot.payload);
        *static_cast<SampleHeader*>(chunk->userHeader()) = {
            .layout_hash = topic.config().layout_hash,
            .sequence = slot.sequence,
            .first_frame_ns = slot.stamp.first_frame.time_since_epoch().count(),
            .last_frame_ns = slot.stamp.last_frame.time_since_epoch().count(),
            .valid = slot.stamp.valid ? 1U : 0U,
            .reserved = 0};
        if (!slot.stamp.valid) std::memset(slot.payload, 0, topic.config().size);
        publisher_.sendChunk(chunk);
        published.add();
        --loans_;
        // If a stranger's flood on this service pushed the chunk out of the queue, the publisher alone holds it,
        // until its next loan. So none may follow.
        intact_ = pin(chunk);
        pinned_.push_back(&slot);
    }

    bool pin(const ChunkHeader* chunk) {
        for (auto taken = pins_.tryGetChunk(); !taken.has_error(); taken = pins_.tryGetChunk()) {
            if (taken.value() == chunk) return true;
            pins_.releaseChunk(taken.value());
        }
        return false;
    }

    ChunkExchange& exchange_;
    iox::popo::PublisherPortData* data_;
    iox::popo::PublisherPortUser publisher_;
    iox::popo::SubscriberPortUser pins_;
    std::vector<Slot> slots_;
    std::vector<Slot*> unused_;
    std::vector<Slot*> pinned_;
    std::size_t loans_ = 0;
    bool intact_ = true;
};

Outlet::Outlet(std::string_view system, Topic& topic, IWaker& exporter)
    : ports_{std::make_unique<Ports>(system, topic, exporter)} {}

Outlet::~Outlet() = default;

void Outlet::service() { ports_->service(); }

const Topic& Outlet::topic() const noexcept { return ports_->topic; }

PoolState Outlet::pool() const { return ports_->pool(); }

std::span<std::byte> Outlet::segment() const { return mapping_around(ports_->some_payload).pages; }

Outlet::Counts Outlet::counts() const noexcept {
    return {ports_->published.value(), ports_->free_chunks.load(std::memory_order_relaxed)};
}

}  // namespace executor::ipc
