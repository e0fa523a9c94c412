#pragma once

#include "src/core/clock.hpp"
#include "src/dds/participant.hpp"
#include "src/dds/peers.hpp"
#include "src/dds/raw_message.hpp"
#include "src/dds/status.hpp"
#include "src/ros/wire_type.hpp"

namespace executor::dds {

/// Threads: any. Realtime: safe.
[[nodiscard]] inline Duration wall_now() noexcept { return std::chrono::system_clock::now().time_since_epoch(); }

/// What a publication and a subscription share: ROS 2's names, and who matches.
/// Threads: the link's, unless noted. Realtime: unsafe.
class Endpoint {
public:
    Endpoint(const Endpoint&) = delete;
    Endpoint& operator=(const Endpoint&) = delete;
    virtual ~Endpoint() = default;

    /// `discovery` lasts until detach().
    Result<void> attach(dds_entity_t participant, Discovery& discovery);
    /// Once the participant has gone.
    virtual void detach() { entity_ = 0; }
    /// Once that has gone for good, and its topic's threads have ended.
    virtual void count_leftovers() = 0;
    /// Returns when to call it again.
    virtual Time step() = 0;
    /// Looks who is there now. Returns what is new and worth a warning.
    [[nodiscard]] virtual std::vector<std::string> survey();

    /// These: any thread.
    [[nodiscard]] virtual EndpointStatus status() const;
    [[nodiscard]] const std::string& topic_name() const noexcept { return topic_name_; }
    /// More than any message of its type has.
    [[nodiscard]] std::size_t largest_message() const noexcept { return 2 * config_.size + 4096; }

protected:
    enum class Role : std::uint8_t { writer, reader };

    /// `name` is the system's for it, and `data` must outlive it.
    Endpoint(const detail::EndpointConfig& config, std::string_view name, const ros::Layout& data, Role role);

    [[nodiscard]] virtual dds_entity_t create(dds_entity_t participant, dds_entity_t topic, const dds_qos_t* qos) = 0;
    /// Why its type is not ours, or nothing. Threads: any.
    [[nodiscard]] std::string type_mismatch(const Remote& remote) const;

    const detail::EndpointConfig& config_;
    std::string_view name_;
    ros::WireType wire_;
    Discovery* discovery_ = nullptr;
    const ddsi_sertype* type_ = nullptr;
    dds_entity_t entity_ = 0;

private:
    [[nodiscard]] std::string mismatch(const Remote& remote, bool is_matched) const;

    Role role_;
    std::string topic_name_;
    std::string type_hash_;
    std::set<dds_instance_handle_t> surveyed_;
    std::set<std::string> told_;
    mutable std::mutex peers_mutex_;
    std::vector<Peer> peers_;
};

}  // namespace executor::dds
