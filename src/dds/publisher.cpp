#include "src/dds/publisher.hpp"

namespace executor::dds {

Publisher::Publisher(const detail::EndpointConfig& config, const ros::Layout& data, ipc::Topic& topic,
                     const Clock& clock, IWaker& waker)
    : Endpoint{config, topic.config().name, data, Role::writer},
      topic_{topic},
      clock_{clock},
      queue_{topic.subscribe(config.queue, &waker)} {}

dds_entity_t Publisher::create(dds_entity_t participant, dds_entity_t topic, const dds_qos_t* qos) {
    const dds_entity_t writer = dds_create_writer(participant, topic, qos, nullptr);
    if (writer > 0 && !latest_.empty()) static_cast<void>(write_raw(writer, *type_, latest_));
    return writer;
}

Time Publisher::step() {
    // One at a time, so that the other topics have their turn.
    if (ipc::Slot* const slot = queue_.take()) publish(*slot);
    return queue_.empty() ? never : Time{};
}

void Publisher::publish(ipc::Slot& slot) {
    const ipc::Stamp stamp = slot.stamp;
    const bool can_be_said = stamp.valid || wire_.can_be_invalid();
    std::string bytes;
    if (can_be_said && (entity_ > 0 || config_.qos.is_transient_local)) {
        bytes.reserve(last_size_ + 4);
        const Duration age = monotonic_now() - clock_.to_monotonic(stamp.valid ? stamp.last_frame : stamp.committed);
        wire_.encode(stamp.valid ? slot.payload : topic_.zeros(), {wall_now() - age, stamp.valid}, bytes);
        last_size_ = bytes.size();
    }
    slot.release();
    if (config_.qos.is_transient_local) latest_ = bytes;
    if (!can_be_said) return withheld_.add();
    (entity_ > 0 && write_raw(entity_, *type_, std::move(bytes)) ? sent_ : unsent_).add();
}

void Publisher::linger(Time limit) const {
    if (entity_ > 0) dds_wait_for_acks(entity_, std::max(limit - monotonic_now(), Duration::zero()).count());
}

void Publisher::count_leftovers() {
    while (ipc::Slot* const slot = queue_.take()) publish(*slot);
}

EndpointStatus Publisher::status() const {
    EndpointStatus status = Endpoint::status();
    status.counters = {{"sent", sent_.value()},
                       {"dropped", queue_.dropped(), "samples came faster than DDS took them"},
                       {"unsent", unsent_.value(), "samples found no link"},
                       {"withheld", withheld_.value(), "samples were invalid, which their type cannot say"}};
    return status;
}

}  // namespace executor::dds
