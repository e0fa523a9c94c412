#include "can/service/j1939_faults.hpp"
#include "can/transport/j1939_outbox.hpp"
#include "src/runtime/serve/diagnosing.hpp"

namespace executor::runtime {
namespace {

namespace j1939 = can::j1939;
using j1939::global_address;
using j1939::Heading;

/// The part of a node that runs on its channel's thread, and only copies frames. Realtime: safe.
class ChannelSide final : public IRunnable, public can::ICarrier {
public:
    struct Outgoing {
        can::Frame frame;
        bool has_value = false;
        std::optional<std::uint8_t> requester;
        bool is_queued = false;
    };

    ChannelSide(Channel& channel, IWaker& services) : receiver_{channel.receiver}, services_{services} {
        channel.worker.add(*this);
        channel.transmitter.add(*this);
    }

    /// One at a time, so that its tasks run before the next.
    Time step() noexcept override {
        if (const auto message = joined.try_pop()) receiver_.take_joined(*message);
        return joined.size() > 0 ? Time{} : never;
    }

    bool carry(const can::Output& output, const can::Frame* frame,
               std::optional<std::uint8_t> requester) noexcept override {
        const bool has_room = outgoing.try_push({frame != nullptr ? *frame : can::Frame{.id = output.config().id.id},
                                                 frame != nullptr, requester, output.config().queue > 0});
        if (!has_room && requester) unanswered.add();
        services_.wake();
        return has_room;
    }

    SpscRing<can::Frame> joined{64};
    SpscRing<Outgoing> outgoing{256};
    monitor::Counter unanswered;

private:
    can::Receiver& receiver_;
    rt::LateWaker services_;
};

/// A port whose tasks get no more than a message in each gap, while the node goes on.
class PacedPort : public Port {
public:
    using Port::Port;

    /// Returns false with no room.
    [[nodiscard]] bool keep(const j1939::Message& message, Time arrival) {
        constexpr std::size_t most_waiting = 64;
        if (waiting_.size() == most_waiting) return false;
        waiting_.push_back({message.heading.source, {message.bytes.begin(), message.bytes.end()}, arrival});
        return true;
    }

    /// Returns when to call it again.
    Time deliver(Time now, Duration gap) {
        if (!waiting_.empty() && now >= gap_ends_) {
            give({waiting_.front().source, waiting_.front().bytes}, waiting_.front().arrival, now);
            waiting_.pop_front();
            gap_ends_ = now + gap;
        }
        return waiting_.empty() ? never : gap_ends_;
    }

private:
    struct Waiting {
        std::uint8_t source;
        std::vector<std::uint8_t> bytes;
        Time arrival;
    };

    std::deque<Waiting> waiting_;
    Time gap_ends_{};
};

/// A channel's J1939 node.
class Node final : public IRunnable {
public:
    Node(Parts& parts, const can::detail::J1939Config& config)
        : parts_{parts},
          config_{config},
          endpoint_{parts, config.endpoint},
          channel_{parts.dataflow->channels()[endpoint_.config().channel]},
          channel_side_{channel_, services_worker(parts).waker},
          claim_{config.name, config.address.value_or(j1939::null_address), config.last_address},
          joiner_{most_transfers, [this](const Heading& heading, std::size_t size) { return wants(heading, size); },
                  counters_} {
        services_worker(parts).add(*this);
        for (const auto& port : config.ports) ports_.emplace_back(parts, port.port);
        for (const auto& output : channel_.transmitter.outputs()) {
            if (output->config().follows_address) output->allow_muting();
        }
        use(config.name ? std::nullopt : config.address);
    }

    Time step() noexcept override {
        const Time now = parts_.clock.now();
        endpoint_.settle();
        follow_claim(now);
        while (const auto frame = endpoint_.take(now)) take(*frame, now);
        post_outputs();
        Time due = address_ ? post_own_messages(now) : never;
        if (claim_.usable_from() > now) due = std::min(due, claim_.usable_from());
        const Time taken_until = endpoint_.taken_until(now);
        const Time timeout = std::min(joiner_.expire(taken_until), outbox_.advance(taken_until));
        for (PacedPort& port : ports_) due = std::min(due, port.deliver(now, endpoint_.config().min_gap));
        due = std::min(due, fetch_answer(now));
        using enum j1939::Outbox::Kind;
        return std::min(due, endpoint_.send(now, timeout,
                                            {&claim_, &joiner_, outbox_.source(broadcast), outbox_.source(single),
                                             outbox_.source(connected)}));
    }

    void fill(Stats& stats) const {
        ServiceStats& row = endpoint_.fill(stats);
        add_counters(row, counters_);
        std::uint64_t dropped = channel_side_.unanswered.value();
        for (const Port& port : ports_) dropped += port.dropped();
        row.counters.insert(row.counters.end(),
                            {{"dropped", dropped, "messages were written faster than they could leave"},
                             {"requests", requests_.value()},
                             {"address", shown_address_.load(std::memory_order_relaxed)},
                             {"addresses_lost", claim_.losses(), "addresses were lost to another node"}});
    }

private:
    static constexpr std::size_t most_transfers = 32;

    [[nodiscard]] bool is_for_us(std::uint8_t destination) const noexcept {
        return destination == global_address || destination == address_;
    }

    /// One that is too long for its port is counted.
    [[nodiscard]] std::optional<std::size_t> port_for(const Heading& heading, std::size_t size) {
        const auto port = std::ranges::find(config_.ports, heading.pgn, &can::detail::J1939Port::pgn);
        if (port == config_.ports.end() || !is_for_us(heading.destination)) return std::nullopt;
        if (size <= port->port.size) return static_cast<std::size_t>(port - config_.ports.begin());
        // The joiner counts a connection that it refuses.
        if (size <= 8 || heading.destination == global_address) counters_.refused.add();
        return std::nullopt;
    }

    /// As a frame would be, with the priority that the DBC gives it, since a transfer has none.
    [[nodiscard]] std::optional<can::Frame> for_inputs(Heading heading, can::Bytes bytes) const {
        for (const can::detail::InputConfig& input : channel_.tables.inputs) {
            // The id of such a message has no room for the destination of its transfer.
            if (!input.is_long ||
                (!j1939::is_directed(heading.pgn) && config_.address && !is_for_us(heading.destination)))
                continue;
            for (const can::detail::MessageId& id : input.messages) {
                heading.priority = Heading::of(id.id).priority;
                if (const can::Frame frame = heading.frame(bytes); id.matches(frame)) return frame;
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] bool wants(const Heading& heading, std::size_t size) {
        return for_inputs(heading, {}) || port_for(heading, size);
    }

    void take(const can::Frame& frame, Time now) {
        const Heading heading = Heading::of(frame.id);
        if (heading.pgn == j1939::address_claimed) {
            claim_.take(frame);
            return follow_claim(now);
        }
        if (heading.pgn == j1939::request) take_request(heading, frame);
        outbox_.take(frame);
        const auto joined = joiner_.take(frame, address_);
        const j1939::Message message = joined.value_or(j1939::Message{heading, can::bytes_of(frame)});
        if (auto whole = joined ? for_inputs(message.heading, message.bytes) : std::nullopt) {
            whole->time = frame.time;
            channel_side_.joined.try_push(*whole) ? channel_.worker.waker.wake() : counters_.refused.add();
        }
        const auto port = frame.remote ? std::nullopt : port_for(message.heading, message.bytes.size());
        if (port && !ports_[*port].keep(message, frame.time)) counters_.refused.add();
    }

    void take_request(const Heading& heading, const can::Frame& frame) {
        if (frame.length < 3 || frame.remote) return counters_.malformed.add();
        const std::uint32_t pgn = can::little_endian(can::bytes_of(frame).first(3));
        if (pgn == j1939::address_claimed) return claim_.take_request(heading.destination, frame.time);
        if (!address_ || !is_for_us(heading.destination)) return;
        requests_.add();
        const bool is_to_all = heading.destination == global_address || heading.source >= j1939::null_address;
        const std::uint8_t requester = is_to_all ? global_address : heading.source;
        if (config_.sends_dm1 && (pgn == j1939::active_faults || pgn == j1939::earlier_faults))
            return outbox_.post({pgn, *address_, requester}, report(pgn == j1939::active_faults), true);
        for (const auto& output : channel_.transmitter.outputs()) {
            const can::detail::OutputConfig& config = output->config();
            const bool is_ours = config.follows_address || can::byte_of(config.id.id) == config_.address;
            if (!config.id.extended || !is_ours || j1939::pgn_of(config.id.id) != pgn) continue;
            // A command for one node is not sent to another.
            const std::uint8_t destination = j1939::destination_of(config.id.id);
            if (!config.on_request && destination != global_address && destination != requester) break;
            return ask(*output, requester);
        }
        // A task that reads the requests answers for its port.
        const auto has_port = [&](std::uint32_t each) {
            return std::ranges::count(config_.ports, each, &can::detail::J1939Port::pgn) > 0;
        };
        if (!has_port(pgn) || !has_port(j1939::request)) refuse(pgn, requester);
    }

    void ask(can::Output& output, std::uint8_t requester) {
        constexpr Duration response_time = std::chrono::milliseconds{200};
        constexpr std::size_t most_asked = 64;
        // Its next cycle is then the answer, and no counter is out of order.
        const can::detail::OutputConfig& config = output.config();
        const bool is_cyclic = config.period > Duration::zero() && !config.is_long;
        if (is_cyclic && (config.period <= response_time || config.protection != nullptr)) return;
        if (std::ranges::count(asked_, std::pair{&output, requester}) > 0) return;
        asked_.size() < most_asked ? void(asked_.emplace_back(&output, requester)) : counters_.refused.add();
    }

    /// One at a time, and only when it can leave soon, so that it is not stale. Returns when to call it again.
    Time fetch_answer(Time now) {
        if (asked_.empty() || now < next_answer_) return asked_.empty() ? never : next_answer_;
        if (outbox_.frames_waiting() == 0 && asked_.front().first->request(asked_.front().second)) {
            asked_.pop_front();
            channel_.worker.waker.wake();
        }
        return next_answer_ = now + endpoint_.config().min_gap;
    }

    void refuse(std::uint32_t pgn, std::uint8_t requester) {
        constexpr std::uint8_t negative = 1;
        if (requester == global_address || !address_) return;
        if (outbox_.frames_waiting() > 4) return counters_.refused.add();  // or a flood would crowd out all else
        std::vector<std::uint8_t> bytes{negative, 0xFF, 0xFF, 0xFF, requester};
        can::Packer{bytes}.little(pgn, 3);
        outbox_.post({j1939::acknowledgement, *address_}, bytes, false);
    }

    void post_outputs() {
        for (std::size_t waiting = channel_side_.outgoing.size(); waiting > 0; --waiting) {
            const ChannelSide::Outgoing next = *channel_side_.outgoing.try_pop();
            Heading heading = Heading::of(next.frame.id);
            heading.destination = next.requester.value_or(heading.destination);
            if (!next.has_value) {
                refuse(heading.pgn, heading.destination);
            } else if (config_.name && !address_) {
                counters_.interrupted.add();
            } else {
                outbox_.post(heading, can::bytes_of(next.frame), !next.is_queued);
            }
        }
    }

    [[nodiscard]] std::vector<std::uint8_t> report(bool is_active) const {
        return j1939::fault_report(parts_.diagnosing != nullptr ? &parts_.diagnosing->faults() : nullptr, is_active);
    }

    /// Returns when the next DM1 is due.
    Time post_own_messages(Time now) {
        for (std::size_t i = 0; i < ports_.size(); ++i) {
            while (const auto message = outbox_.has_room() ? ports_[i].take() : std::nullopt) {
                if (message->is_valid)
                    outbox_.post({config_.ports[i].pgn, *address_, message->tag}, message->bytes, false);
            }
        }
        if (!config_.sends_dm1 || channel_.is_muted || parts_.dataflow->is_idle()) return never;
        // Each second, and once between for a change.
        const bool is_due = now >= dm1_due_;
        if (!is_due && has_told_change_) return dm1_due_;
        std::vector<std::uint8_t> dm1 = report(true);
        if (!is_due && dm1 == last_dm1_) return dm1_due_;
        outbox_.post({j1939::active_faults, *address_}, last_dm1_ = std::move(dm1), true);
        has_told_change_ = !is_due;
        return dm1_due_ = is_due ? now + std::chrono::seconds{1} : dm1_due_;
    }

    void follow_claim(Time now) {
        if (config_.name && claim_.address(now) != address_) use(claim_.address(now));
    }

    void use(std::optional<std::uint8_t> address) {
        address_ = address;
        shown_address_.store(address.value_or(j1939::null_address), std::memory_order_relaxed);
        joiner_.fall_silent();
        outbox_.fall_silent();
        for (can::Input& input : channel_.receiver.inputs()) {
            if (input.config().follows_address) input.set_destination(address.value_or(global_address));
        }
        for (const auto& output : channel_.transmitter.outputs()) {
            if (!output->config().follows_address) continue;
            if (address) output->set_source(*address);
            output->mute(can::Output::without_address, !address);
        }
        channel_.worker.waker.wake();
    }

    Parts& parts_;
    const can::detail::J1939Config& config_;
    Endpoint endpoint_;
    Channel& channel_;
    ChannelSide channel_side_;
    can::TransportCounters counters_;
    j1939::AddressClaim claim_;
    j1939::Joiner joiner_;
    j1939::Outbox outbox_{counters_};
    std::deque<PacedPort> ports_;
    std::deque<std::pair<can::Output*, std::uint8_t>> asked_;  // with who has asked
    Time next_answer_{};
    std::optional<std::uint8_t> address_;
    std::atomic<std::uint8_t> shown_address_{j1939::null_address};
    std::vector<std::uint8_t> last_dm1_;
    Time dm1_due_{};
    bool has_told_change_ = false;
    monitor::Counter requests_;
};

}  // namespace

const detail::Feature detail::serving_j1939{create_each<Node, &can::detail::ServicesConfig::j1939>};

}  // namespace executor::runtime
