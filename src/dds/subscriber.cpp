#include "src/dds/subscriber.hpp"

#include <fmt/format.h>

#include "src/support/text.hpp"

namespace executor::dds {
namespace {

constexpr std::size_t most_sources = 64;
/// A header's stamp that is further from the time of writing is from some other clock, such as a simulation's.
constexpr Duration oldest_stamp = std::chrono::seconds{60};

}  // namespace

Subscriber::Subscriber(const detail::EndpointConfig& config, const ros::Layout& data, Inlet& inlet, const Clock& clock,
                       IWaker& waker)
    : Endpoint{config, inlet.topic().config().name, data, Role::reader}, inlet_{inlet}, clock_{clock}, waker_{waker} {}

dds_entity_t Subscriber::create(dds_entity_t participant, dds_entity_t topic, const dds_qos_t* qos) {
    const std::unique_ptr<dds_listener_t, decltype(&dds_delete_listener)> listener{dds_create_listener(this),
                                                                                   dds_delete_listener};
    dds_lset_data_available(listener.get(),
                            [](dds_entity_t reader, void* self) { static_cast<Subscriber*>(self)->receive(reader); });
    const dds_entity_t reader = dds_create_reader(participant, topic, qos, listener.get());
    if (reader > 0) receive(reader);  // what came while it was being made
    return reader;
}

void Subscriber::receive(dds_entity_t reader) {
    const std::lock_guard lock{mutex_};
    const bool had_backlog = !waiting_.empty();
    dds_sample_info_t info{};
    while (RawMessage::Handle message = take_raw(reader, info)) {
        admit(std::move(message), info);
        static_cast<void>(hand_over());
    }
    if (!had_backlog && !waiting_.empty()) waker_.wake();
}

Subscriber::Source* Subscriber::source_of(dds_instance_handle_t handle) {
    if (const auto known = std::ranges::find(sources_, handle, &Source::handle); known != sources_.end())
        return &*known;
    const std::optional<Remote> remote = discovery_->writer(handle);
    if (!remote) return nullptr;
    // After a long outage it has a new handle, and its count goes on.
    if (const auto known = std::ranges::find(sources_, remote->guid, &Source::guid); known != sources_.end()) {
        known->handle = handle;
        return &*known;
    }
    if (sources_.size() == most_sources) sources_.erase(std::ranges::min_element(sources_, {}, &Source::last_arrival));
    return &sources_.emplace_back(
        Source{remote->guid, handle, remote->owner, type_mismatch(*remote), PeerClock{inlet_.config().timeout}});
}

void Subscriber::admit(RawMessage::Handle message, const dds_sample_info_t& info) {
    Source* const source = source_of(info.publication_handle);
    if (source == nullptr) return refuse("its writer had gone before its type was known");
    if (source->sequence != 0 && message->sequence > source->sequence)
        inlet_.count_lost(message->sequence - source->sequence - 1);
    source->sequence = std::max(source->sequence, message->sequence);
    source->last_arrival = monotonic_now();
    if (!source->mismatch.empty()) return refuse(source->mismatch);
    if (message->bytes.size() > largest_message())
        return refuse(fmt::format("it has {} bytes, far more than its bounds allow", message->bytes.size()));

    Arrival arrival{std::move(message), source->last_arrival};
    const Duration written{std::max<dds_time_t>(info.source_timestamp, 0)};
    if (const Duration delay = wall_now() - written; source->clock.agrees(delay, arrival.time)) {
        arrival.written = written;
    } else if (clock_warning_.empty()) {
        clock_warning_ = fmt::format("a sample of {} arrived {} {} it was written, by the clock of {}", config_.name,
                                     format_duration(std::chrono::abs(delay)),
                                     delay < Duration::zero() ? "before" : "after", source->name);
    }
    if (waiting_.size() == config_.qos.depth) {
        waiting_.pop_front();
        inlet_.miss(limited_, 1);
    }
    waiting_.push_back(std::move(arrival));
}

Time Subscriber::hand_over() {
    for (; !waiting_.empty(); waiting_.pop_front()) {
        const Time now = clock_.now();
        if (now < gap_ends_) return gap_ends_;
        ipc::Slot* const slot = inlet_.borrow();
        if (slot == nullptr) return now + std::chrono::milliseconds{1};  // so the topic's thread need wake no one
        if (deliver(waiting_.front(), *slot, now)) gap_ends_ = now + config_.min_gap;
    }
    return never;
}

bool Subscriber::deliver(const Arrival& arrival, ipc::Slot& slot, Time now) {
    const Duration wall_at_zero = wall_now() - monotonic_now().time_since_epoch();
    const auto local = [&](Duration wall) {
        return clock_.from_monotonic(std::min(Time{wall - wall_at_zero}, arrival.time));
    };
    Time taken = arrival.written ? local(*arrival.written) : clock_.from_monotonic(arrival.time);
    if (const Duration timeout = inlet_.config().timeout; timeout > Duration::zero() && now - taken > timeout) {
        inlet_.miss(late_, 1);
        return false;
    }
    const auto envelope = wire_.decode(arrival.message->bytes, slot.payload);
    if (!envelope) {
        refuse(envelope.error().message);
        return false;
    }
    if (!arrival.written) {
        unsynchronised_.add();
    } else if (envelope->stamp < *arrival.written && envelope->stamp > *arrival.written - oldest_stamp) {
        taken = local(envelope->stamp);
    }
    inlet_.deliver(std::min(taken, now), envelope->is_valid);
    return true;
}

void Subscriber::refuse(std::string reason) {
    refusal_ = std::move(reason);
    inlet_.count_refused();
}

Time Subscriber::step() {
    const std::lock_guard lock{mutex_};
    return hand_over();
}

void Subscriber::count_leftovers() {
    const std::lock_guard lock{mutex_};
    limited_.add(std::exchange(waiting_, {}).size() + inlet_.uncommitted());
}

std::vector<std::string> Subscriber::survey() {
    std::vector<std::string> news = Endpoint::survey();
    const std::lock_guard lock{mutex_};
    if (!refusal_.empty() && !std::exchange(is_refusal_told_, true))
        news.push_back(fmt::format("a sample of {} was refused: {}", config_.name, refusal_));
    if (!clock_warning_.empty() && !std::exchange(is_clock_told_, true))
        news.push_back(clock_warning_ +
                       ", so such samples count from their arrival; synchronise the clocks, as with PTP");
    return news;
}

EndpointStatus Subscriber::status() const {
    EndpointStatus status = Endpoint::status();
    const Inlet::Counters& counters = inlet_.counters();
    status.counters = {
        {"received", counters.received.value()},
        {"lost", counters.lost.value(), "samples were lost on the way"},
        {"limited", limited_.value(), "samples came too fast, or still waited at the stop"},
        {"refused", counters.refused.value(), "samples were refused"},
        {"late", late_.value(), "samples were older than the timeout"},
        {"unsynchronised", unsynchronised_.value(), "samples came from a clock that is not synchronised"},
        {"timeouts", counters.timeouts.value(), "timeouts"}};
    const std::lock_guard lock{mutex_};
    status.refusal = refusal_;
    return status;
}

}  // namespace executor::dds
