#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <executor/codec/detail/signal.hpp>
#include <executor/codec/frame.hpp>
#include <executor/core/time.hpp>
#include <executor/rt/detail/config.hpp>

/// Throughout, a duration of zero turns its feature off.
namespace executor::can::detail {

struct MessageId {
    std::uint32_t id = 0;
    bool extended = false;
};

/// A scan, or a received message: a scan of one.
struct InputConfig {
    std::string_view name;
    std::size_t topic = 0;
    std::span<const MessageId> messages;
    std::uint8_t length = 0;  ///< shorter frames are refused
    void (*decode)(const Frame& frame, void* sample, std::size_t index) noexcept = nullptr;
    std::optional<SignalLayout> counter{};
    Duration within{};
    bool drop_incomplete = false;
    Duration timeout{};
};

template <class Message>
void decode_into(const Frame& frame, void* sample, std::size_t index) noexcept {
    static_cast<Message*>(sample)[index] = Message::decode(frame);
}

/// A transmitted message. Its topic carries encoded frames.
struct OutputConfig {
    std::string_view name;
    std::size_t topic = 0;
    MessageId id;
    bool fd = false;
    bool on_write = false;
    Duration period{};
    Duration min_gap{};
    Duration max_age{};
    std::optional<Frame> substitute{};
    std::span<const std::size_t> chains{};  ///< those that end here
};

struct ChannelConfig {
    rt::detail::ThreadConfig thread;
    std::string_view interface;
    std::span<const InputConfig> inputs{};
    std::span<const OutputConfig> outputs{};
};

}  // namespace executor::can::detail
