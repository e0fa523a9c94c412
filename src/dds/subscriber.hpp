#pragma once

#include <deque>

#include "src/dds/endpoint.hpp"
#include "src/dds/inlet.hpp"
#include "src/dds/peer_clock.hpp"

namespace executor::dds {

/// Judges and decodes what DDS receives, on Cyclone's thread or the link's, and hands an Inlet one sample in each
/// `min_gap` at most. Threads: as Endpoint. Realtime: unsafe.
class Subscriber final : public Endpoint {
public:
    /// `waker` is that of the link's thread. Threads: set-up.
    Subscriber(const detail::EndpointConfig& config, const ros::Layout& data, Inlet& inlet, const Clock& clock,
               IWaker& waker);

    Time step() override;
    void count_leftovers() override;
    [[nodiscard]] std::vector<std::string> survey() override;
    [[nodiscard]] EndpointStatus status() const override;

private:
    /// What is known of a writer.
    struct Source {
        Guid guid;
        dds_instance_handle_t handle;
        std::string name;
        std::string mismatch;
        PeerClock clock;
        std::uint64_t sequence = 0;
        Time last_arrival{};
    };
    struct Arrival {
        RawMessage::Handle message;
        Time time;
        std::optional<Duration> written{};  ///< since 1970, if its writer's clock agrees with ours
    };

    dds_entity_t create(dds_entity_t participant, dds_entity_t topic, const dds_qos_t* qos) override;
    void receive(dds_entity_t reader);
    [[nodiscard]] Source* source_of(dds_instance_handle_t handle);
    void admit(RawMessage::Handle message, const dds_sample_info_t& info);
    [[nodiscard]] Time hand_over();
    [[nodiscard]] bool deliver(const Arrival& arrival, ipc::Slot& slot, Time now);
    void refuse(std::string reason);

    Inlet& inlet_;
    const Clock& clock_;
    IWaker& waker_;
    mutable std::mutex mutex_;  // for all below, and the inlet's filling side; no realtime thread takes it
    std::deque<Source> sources_;
    std::deque<Arrival> waiting_;
    Time gap_ends_{};
    std::string refusal_;
    std::string clock_warning_;
    bool is_refusal_told_ = false;
    bool is_clock_told_ = false;
    monitor::Counter limited_;
    monitor::Counter late_;
    monitor::Counter unsynchronised_;
};

}  // namespace executor::dds
