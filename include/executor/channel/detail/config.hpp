#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <executor/channel/status.hpp>
#include <executor/codec/detail/protection.hpp>
#include <executor/codec/detail/signal.hpp>
#include <executor/codec/frame.hpp>
#include <executor/core/detail/mode_set.hpp>
#include <executor/core/time.hpp>

/// Throughout, a duration of zero turns its feature off.
namespace executor::can::detail {

using executor::detail::every_mode;
using executor::detail::ModeSet;

struct MessageId {
    std::uint32_t id = 0;
    bool extended = false;
    std::uint32_t mask = 0x1FFF'FFFF;  ///< the bits in which a frame's id must agree

    [[nodiscard]] constexpr bool matches(const Frame& frame) const noexcept {
        return frame.extended == extended && ((frame.id ^ id) & mask) == 0;
    }
    friend auto operator<=>(const MessageId&, const MessageId&) = default;
};

/// A channel whose thread is kept busy by frames for this long leaves its bus unread for that long.
inline constexpr Duration flood_window = std::chrono::milliseconds{20};
inline constexpr Duration flood_rest = std::chrono::milliseconds{5};

/// The most frames that a channel reads at once.
inline constexpr std::size_t read_batch = 16;

/// How long to wait before trying a bus again that has been full for `blocked`. The kernel gives no event for room in a
/// device's queue, and a bus that no one acknowledges never drains.
constexpr Duration retry_pause(Duration blocked) noexcept {
    return std::clamp<Duration>(blocked / 4, std::chrono::microseconds{100}, std::chrono::milliseconds{5});
}

/// Whose thread hands a frame to the bus.
enum class Sender : std::uint8_t {
    channel,
    writer,             ///< which saves a wake-up
    writer_unless_live  ///< a real thread could be preempted while it holds up the channel's other frames
};

struct ProtectedMessage {
    std::string_view name;
    ProtectionConfig protection;
};

/// A frame that changes the mode.
struct SwitchConfig {
    unsigned to = 0;
    ModeSet from = every_mode;
    SignalLayout signal{};  ///< of no bits: any frame
    std::uint64_t raw = 0;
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
    std::span<const ProtectedMessage> protections{};  ///< none, or one for each message
    ModeSet timeout_modes = every_mode;
    std::span<const SwitchConfig> switches{};
    const Frame* padding = nullptr;  ///< has the bytes that a short frame lacks
    /// Each of these values of the multiplexor must come for each message. `decode` counts both, pages first.
    std::span<const std::uint64_t> pages{};
    SignalLayout multiplexor{};
    bool is_raw = false;                        ///< any one of its ids makes a sample
    std::optional<std::uint8_t> destination{};  ///< of J1939: it takes only frames to this address, or to all
    bool follows_address = false;               ///< that is the address of its channel's node
    bool is_long = false;                       ///< it can come through J1939's transport protocol
};

template <class Message>
void decode_into(const Frame& frame, void* sample, std::size_t index) noexcept {
    static_cast<Message*>(sample)[index] = Message::decode(frame);
}

inline void copy_frame(const Frame& frame, void* sample, std::size_t /*index*/) noexcept {
    *static_cast<Frame*>(sample) = frame;
}

/// A transmitted message. Its topic carries encoded frames.
struct OutputConfig {
    std::string_view name;
    std::size_t topic = 0;
    MessageId id;
    bool fd = false;
    bool on_write = false;
    Duration period{};
    Duration offset{};  ///< of the first period
    Duration min_gap{};
    Duration max_age{};
    std::optional<Frame> substitute{};
    std::span<const std::size_t> chains{};  ///< those that end here
    const ProtectionConfig* protection = nullptr;
    Sender sender = Sender::channel;
    ModeSet modes = every_mode;
    const Frame* initial = nullptr;  ///< stands in until the first write
    std::uint32_t queue = 0;         ///< writes that can wait; 0: the latest replaces the others
    bool on_request = false;
    bool follows_address = false;  ///< its source is the address of its channel's J1939 node
    bool is_long = false;          ///< it leaves through J1939's transport protocol
};

struct RouteConfig {
    std::string_view name;
    std::size_t from = 0;  ///< channels
    std::size_t to = 0;
    std::span<const MessageId> ids;
    std::span<const MessageId> sent_ids{};  ///< as they are on `to`
    std::optional<MessageId> new_id{};      ///< for the first of `ids`; the others keep their distance from it
    bool sends_fd = false;
    Duration min_gap{};
    std::uint32_t burst = 1;
    std::size_t queue = 1;
    Duration max_age{};
    Sender sender = Sender::channel;  ///< the writer is the thread of `from`
    ModeSet modes = every_mode;
};

/// Where a service takes frames from a channel, and gives it its own.
struct EndpointConfig {
    std::string_view name;
    std::size_t channel = 0;
    std::span<const MessageId> ids;
    std::span<const MessageId> sent_ids;
    bool sends_fd = false;
    Duration min_gap{};  ///< between two frames that it sends, and between two messages that it passes to tasks
    Duration max_age = std::chrono::seconds{1};  ///< of a frame that waits for the bus
};

/// The frames that can wait for a service.
inline constexpr std::size_t endpoint_queue = 1024;

struct ServicesConfig;

/// The pause between a bus-off and the restart doubles while they keep coming.
struct RestartConfig {
    Duration after = std::chrono::milliseconds{100};
    Duration at_most = std::chrono::seconds{5};
};

struct ChannelConfig {
    std::string_view name;
    std::size_t worker = 0;
    std::string_view interface;
    std::uint64_t bitrate = 0;  ///< 0: not known
    std::uint64_t data_bitrate = 0;
    std::span<const InputConfig> inputs{};
    std::span<const OutputConfig> outputs{};
    std::optional<std::size_t> status_topic{};
    bool hardware_timestamps = false;
    RestartConfig restart{};
    unsigned tx_depth = 0;  ///< 0: as many frames as the kernel takes
    bool is_live = true;    ///< its thread shares a core: it rests in floods, and can be preempted
};

}  // namespace executor::can::detail
