#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "src/monitor/counter.hpp"

/// What a system says of its DDS. docs/dds.md explains each figure.
namespace executor::dds {

struct Peer {
    std::string name;
    std::string mismatch{};  ///< why nothing passes; empty if it is matched
};

struct EndpointStatus {
    std::string name;  ///< in the system
    std::string ros_name;
    std::string type;
    std::uint64_t matched = 0;
    std::vector<Peer> peers{};  ///< the first few, and of those the unmatched first
    std::vector<monitor::NamedCount> counters{};
    std::string refusal{};  ///< why the latest sample was refused
};

struct Status {
    std::string interface;
    std::string state = "missing";  ///< or "down", "up", "failed"
    std::string address{};
    bool is_secure = false;
    std::uint64_t link_losses = 0;
    std::uint64_t warnings = 0;  ///< of Cyclone
    std::string last_warning{};
    std::vector<EndpointStatus> publications{};
    std::vector<EndpointStatus> subscriptions{};
};

}  // namespace executor::dds
