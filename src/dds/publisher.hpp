#pragma once

#include "src/dds/endpoint.hpp"
#include "src/topic/topic.hpp"

namespace executor::dds {

/// One more reader of a topic, which writes each sample to DDS. Threads: as Endpoint. Realtime: unsafe.
class Publisher final : public Endpoint {
public:
    /// `waker` is that of the link's thread. Threads: set-up.
    Publisher(const detail::EndpointConfig& config, const ros::Layout& data, ipc::Topic& topic, const Clock& clock,
              IWaker& waker);

    Time step() override;
    /// Gives its readers until `limit` to confirm what was sent.
    void linger(Time limit) const;
    void count_leftovers() override;
    [[nodiscard]] EndpointStatus status() const override;

private:
    dds_entity_t create(dds_entity_t participant, dds_entity_t topic, const dds_qos_t* qos) override;
    void publish(ipc::Slot& slot);

    const ipc::Topic& topic_;
    const Clock& clock_;
    ipc::Subscription& queue_;
    std::size_t last_size_ = 0;
    std::string latest_;  // if transient_local, for the next participant
    monitor::Counter sent_;
    monitor::Counter unsent_;
    monitor::Counter withheld_;
};

}  // namespace executor::dds
