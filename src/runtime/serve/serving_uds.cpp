#include "can/service/uds_server.hpp"
#include "can/transport/isotp.hpp"
#include "src/runtime/serve/diagnosing.hpp"

namespace executor::runtime {
namespace {

/// The UDS server on its ISO-TP connection.
class ServingUds final : public IFeature, public IRunnable, private can::uds::IActions {
public:
    explicit ServingUds(Parts& parts)
        : parts_{parts},
          config_{parts.options.config.services->uds},
          endpoint_{parts, config_.endpoint},
          server_{config_, *parts.diagnosing, *this, parts.diagnosing->faults(), parts.diagnosing->lock()} {
        services_worker(parts).add(*this);
        for (const auto& routine : config_.routines) ports_.emplace_back(parts, routine.port);
        if (config_.communication.needs == can::detail::Access::Needs::never) return;
        for (Channel& channel : parts.dataflow->channels()) {
            for (can::Input& input : channel.receiver.inputs()) input.allow_muting();
            for (const auto& output : channel.transmitter.outputs()) output->allow_muting();
        }
    }

    Time step() noexcept override {
        const Time now = parts_.clock.now();
        if (link_.is_sending() || link_.is_receiving() || endpoint_.is_sending()) server_.hold_session(now);
        endpoint_.settle();
        while (const auto frame = endpoint_.take(now)) {
            if (const auto request = link_.take(*frame)) serve(*request, now);
            if (link_.is_receiving()) server_.hold_session(now);
        }
        const Time taken_until = endpoint_.taken_until(now);
        Time timeout = link_.expire(taken_until);
        if (!link_.is_sending()) respond(server_.poll(now), tester_);
        const Time pending_due = link_.is_sending() ? never : server_.pending_due();
        if (!link_.is_sending() && !link_.is_receiving()) timeout = std::min(timeout, server_.expire(taken_until));
        server_.follow_mode();
        parts_.diagnosing->note_changes();
        const Time due = std::min(pending_due, endpoint_.send(now, timeout, {&link_}));
        if (restarts_ && !link_.is_sending() && !endpoint_.is_sending()) parts_.end_soon();
        return due;
    }

    Result<void> finish() override {
        if (!restarts_) return {};
        return Error{"a tester has asked for a reset", "as a service, the system now starts again"};
    }

    void fill(Stats& stats) const override {
        ServiceStats& row = endpoint_.fill(stats);
        add_counters(row, link_.counters());
        const can::uds::Server::Counters& counters = server_.counters();
        row.counters.insert(row.counters.end(),
                            {{"requests", counters.requests.value()},
                             {"refusals", counters.refusals.value()},
                             {"ignored", ignored_.value(), "requests came before the last response had left"},
                             {"writes", counters.writes.value()},
                             {"wrong_keys", counters.wrong_keys.value(), "wrong keys"},
                             {"session_timeouts", counters.session_timeouts.value()}});
    }

private:
    void serve(const can::IsoTp::Message& request, Time now) {
        // A tester that has given up on a long response may go on at once.
        const bool has_given_up = link_.awaits_flow_control() && !request.is_functional;
        if (restarts_ || (link_.is_sending() && !has_given_up)) {
            const bool only_holds_session = request.bytes.size() == 2 && request.bytes[0] == can::uds::tester_present &&
                                            request.bytes[1] == can::uds::suppress;
            return only_holds_session ? void() : ignored_.add();
        }
        link_.cancel();
        if (!server_.is_pending()) tester_ = request.source;
        respond(server_.handle(request.bytes, request.is_functional, now), request.source);
    }

    void respond(can::Bytes response, std::uint8_t tester) {
        if (!response.empty()) link_.send(response, tester);
    }

    void call_routine(std::size_t routine, std::uint8_t action, can::Bytes arguments) override {
        const Time now = parts_.clock.now();
        for (std::size_t i = 0; i < parts_.options.config.topics[config_.routines[routine].port.out].depth; ++i)
            static_cast<void>(ports_[routine].take());
        ports_[routine].give({action, arguments}, now, now);
        endpoint_.pause(now);
    }

    std::optional<RoutineResult> routine_result(std::size_t routine) override {
        const auto result = ports_[routine].take();
        if (!result) return std::nullopt;
        return RoutineResult{
            result->is_valid ? can::uds::Refusal{result->tag} : can::uds::Refusal::conditions_not_correct,
            {result->bytes.begin(), result->bytes.end()}};
    }

    void control_communication(bool receives, bool transmits, bool everywhere) override {
        for (Channel& channel : parts_.dataflow->channels()) {
            if (!everywhere && &channel != &parts_.dataflow->channels()[endpoint_.config().channel]) continue;
            for (can::Input& input : channel.receiver.inputs()) input.mute(!receives);
            if (std::exchange(channel.is_muted, !transmits) != transmits) continue;
            for (const auto& output : channel.transmitter.outputs()) output->mute(can::Output::by_tester, !transmits);
            channel.worker.waker.wake();
        }
    }

    void restart() override { restarts_ = true; }

    Parts& parts_;
    const can::detail::UdsConfig& config_;
    Endpoint endpoint_;
    can::IsoTp link_{config_.link};
    can::uds::Server server_;
    std::deque<Port> ports_;
    std::uint8_t tester_ = 0;  // whose request is pending, with fixed addressing
    bool restarts_ = false;
    monitor::Counter ignored_;
};

}  // namespace

const detail::Feature detail::serving_uds{create_feature<ServingUds>};

}  // namespace executor::runtime
