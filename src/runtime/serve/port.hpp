#pragma once

#include <cstring>

#include "can/service/ecu.hpp"
#include "src/runtime/serve/endpoint.hpp"

/// Threads: the services' own, but for the constructors. Realtime: unsafe.
namespace executor::runtime {

/// Holds one sample of a topic at a time.
class TopicReader final : public can::ISamples {
public:
    TopicReader(ipc::Topic& topic, std::size_t depth, IWaker* waker = nullptr)
        : topic_{topic}, queue_{topic.subscribe(depth, waker)} {}

    bool next() override {
        ipc::Slot* const slot = queue_.take();
        if (slot == nullptr) return false;
        if (held_ != nullptr) held_->release();
        held_ = slot;
        return true;
    }
    [[nodiscard]] Sample sample() const override {
        const bool is_valid = held_ != nullptr && held_->stamp.valid;
        const auto* bytes = reinterpret_cast<const std::uint8_t*>(is_valid ? held_->payload : topic_.zeros());
        return {{bytes, topic_.config().size}, is_valid, held_ != nullptr ? held_->stamp.committed : Time{}};
    }
    /// Threads: any.
    [[nodiscard]] std::uint64_t dropped() const override { return queue_.dropped(); }

private:
    const ipc::Topic& topic_;
    ipc::Subscription& queue_;
    ipc::Slot* held_ = nullptr;
};

/// The two topics through which tasks get and give a service's messages.
class Port {
public:
    struct Message {
        std::uint8_t tag = 0;
        can::Bytes bytes{};
        bool is_valid = true;
    };

    Port(Parts& parts, const can::detail::PortConfig& config)
        : config_{config},
          in_{*parts.dataflow->topics()[config.in]},
          waker_{services_worker(parts).waker},
          out_{*parts.dataflow->topics()[config.out], parts.options.config.topics[config.out].depth, &waker_} {}

    /// `message` fits the port. It has come at `arrival`.
    void give(const Message& message, Time arrival, Time now) {
        ipc::Slot& slot = in_.claim();
        const auto count = static_cast<std::uint32_t>(message.bytes.size());
        std::memset(slot.payload, 0, in_.config().size);
        slot.payload[0] = std::byte{message.tag};
        std::memcpy(slot.payload + list_offset(), &count, sizeof count);
        std::ranges::copy(std::as_bytes(message.bytes), slot.payload + list_offset() + sizeof count);
        std::ranges::fill(slot.origins, monitor::Origin{});
        in_.commit(slot, {arrival, arrival, now, true});
    }

    /// The oldest that a task has written. It lasts until the next call.
    [[nodiscard]] std::optional<Message> take() {
        if (!out_.next()) return std::nullopt;
        const can::ISamples::Sample sample = out_.sample();
        const std::size_t count = can::little_endian(sample.bytes.subspan(list_offset(), 4));
        return Message{sample.bytes[0], sample.bytes.subspan(list_offset() + 4, std::min(count, config_.size)),
                       sample.is_valid};
    }

    /// Messages that tasks wrote faster than they could leave. Threads: any.
    [[nodiscard]] std::uint64_t dropped() const { return out_.dropped(); }

private:
    [[nodiscard]] std::size_t list_offset() const noexcept { return config_.is_tagged ? 4 : 0; }

    const can::detail::PortConfig& config_;
    ipc::Topic& in_;
    rt::LateWaker waker_;
    TopicReader out_;
};

}  // namespace executor::runtime
