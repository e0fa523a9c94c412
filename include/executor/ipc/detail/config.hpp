#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <executor/core/time.hpp>
#include <executor/ipc/sample_header.hpp>

namespace executor::ipc::detail {

/// Every payload starts on a cache line, or on its type's alignment if that is more.
inline constexpr std::size_t payload_alignment = 64;

/// iceoryx allows a publisher no more.
inline constexpr std::size_t loans_ahead = 8;

/// Slots that one reader can occupy: its queue, the sample that it works on, and the one before as it changes over.
constexpr std::size_t slots_for_reader(std::size_t depth) noexcept { return depth + 2; }

/// Slots beyond the readers': the one being written, and one that is changing hands.
inline constexpr std::size_t slots_for_writer = 2;

/// Further slots for each port of a GPU stage: it has more runs than one, its device may be stuck with as many again,
/// and its fallback with one.
constexpr std::size_t slots_for_stage(std::size_t in_flight) noexcept { return 2 * in_flight; }

/// Chunks that a topic needs with no outside subscriber. A publisher keeps one of its own.
constexpr std::size_t chunks_for(std::size_t slots) noexcept { return slots + loans_ahead + 1; }

/// The `size` of an iceoryx pool that holds this payload behind a SampleHeader, an offset and padding.
constexpr std::size_t pool_size_for(std::size_t size, std::size_t alignment) noexcept {
    return (sizeof(SampleHeader) + alignment + size + 7) / 8 * 8;
}

/// Chunks for a system's status: the publisher's two, and two for each of three viewers.
inline constexpr std::size_t status_chunks = 8;

struct TopicConfig {
    std::string_view name;
    std::size_t size = 0;
    std::size_t alignment = payload_alignment;
    std::size_t depth = 1;                 ///< samples queued for each task that it triggers
    std::size_t slots = slots_for_writer;  ///< the most that its writer and its readers can occupy at once
    std::optional<std::size_t> writer{};   ///< a worker
    std::uint64_t layout_hash = 0;
    std::string_view type{};
    bool exported = false;
    bool has_own_slots = true;  ///< not if it is imported
    bool on_device = false;     ///< it stays within a pass, and has no memory here
};

/// A field of a declared type, for viewers and recordings.
struct FieldConfig {
    std::string_view owner;
    std::string_view name;
    std::string_view type;  ///< "f32", or another declared type
    std::size_t offset = 0;
    std::size_t count = 0;    ///< of an array, over all its dimensions
    std::size_t size = 0;     ///< of an element that is a declared type
    bool is_bounded = false;  ///< the items of a bounded list, which follow its count
    std::string_view
        ros_owner{};  ///< its owner's name for ROS 2, if that is fixed; with a package, it is from a .msg file
    std::string_view declared{};  ///< its type for ROS 2, if the layout does not tell
};

/// A topic that another process writes.
struct ImportConfig {
    std::size_t topic = 0;
    std::array<std::string_view, 3> service{};
    std::size_t alignment = 1;  ///< of its type
    bool polls = false;
    Duration timeout{};
    bool (*has_sound_lists)(const std::byte* sample) noexcept = nullptr;
    bool is_over_dds = false;  ///< and so has no service
};

struct ChunkPoolConfig {
    std::size_t size = 0;
    std::size_t count = 0;
};

}  // namespace executor::ipc::detail
