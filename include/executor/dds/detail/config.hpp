#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <executor/core/time.hpp>

namespace executor::dds::detail {

/// By default as in ROS 2.
struct Qos {
    bool is_reliable = true;
    bool is_transient_local = false;
    std::uint32_t depth = 10;
};

/// Slots that a subscribed topic's thread lends to those of DDS.
inline constexpr std::size_t lent_slots = 2;

/// A topic that is published or subscribed to.
struct EndpointConfig {
    std::size_t topic = 0;
    std::string_view name;  ///< as ROS 2 writes it
    std::string_view type;  ///< among the system's fields
    std::size_t size = 0;   ///< of that, which a sample begins with
    Qos qos{};
    std::size_t queue = 0;  ///< of a publication: the samples that can wait for the thread that sends them
    Duration min_gap{};     ///< of a subscription
};

struct DdsConfig {
    std::string_view interface;
    std::uint32_t domain = 0;
    std::string_view package;
    std::string_view cyclone{};  ///< the user's XML
    int cpu = -1;                ///< of its ordinary threads
    std::span<const EndpointConfig> publications{};
    std::span<const EndpointConfig> subscriptions{};
};

}  // namespace executor::dds::detail
