#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <executor/core/time.hpp>

/// What an MCAP file holds. Threads: any. Realtime: unsafe.
namespace executor::can::mcap {

/// A chunk is closed once it holds so much.
inline constexpr std::size_t chunk_size = 1U << 20U;
/// Buffers start with this, so that only a large message makes them grow.
inline constexpr std::size_t chunk_room = chunk_size + chunk_size / 8;

struct Schema {
    std::string name;
    std::string encoding;
    std::string data;
};

using Metadata = std::vector<std::pair<std::string, std::string>>;

struct Channel {
    /// Empty if the metadata has no such key.
    [[nodiscard]] std::string_view value_of(std::string_view key) const noexcept {
        for (const auto& [name, value] : metadata) {
            if (name == key) return value;
        }
        return {};
    }
    [[nodiscard]] bool has_ros_type(std::string_view type) const noexcept {
        return schema && schema->name == type && encoding == "cdr";
    }

    std::string topic;
    std::string encoding;
    std::shared_ptr<const Schema> schema{};  ///< may be null
    Metadata metadata{};
};

struct Message {
    const Channel* channel = nullptr;
    std::uint32_t sequence = 0;
    Time log_time{};
    Time publish_time{};
    std::string_view data{};
};

/// A channel as ROS 2 records one. `definition` is the text of the type's .msg files.
[[nodiscard]] Channel ros_channel(std::string_view topic, std::string_view type, std::string_view definition,
                                  Metadata metadata = {});

/// The topic that has an interface's frames.
[[nodiscard]] std::string topic_of_frames(std::string_view interface);

}  // namespace executor::can::mcap
