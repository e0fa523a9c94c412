#include <fmt/core.h>

#include "can/service/xcp_server.hpp"
#include "src/runtime/serve/diagnosing.hpp"

namespace executor::runtime {
namespace {

class ServingXcp final : public IFeature, public IRunnable {
public:
    explicit ServingXcp(Parts& parts)
        : parts_{parts},
          config_{parts.options.config.services->xcp},
          endpoint_{parts, config_.endpoint},
          memory_{config_, *parts.diagnosing, subscribe(), texts()},
          server_{config_, *parts.diagnosing, memory_, parts.diagnosing->lock()} {
        services_worker(parts).add(*this);
    }

    Time step() noexcept override {
        const Time now = parts_.clock.now();
        endpoint_.settle();
        while (const auto frame = endpoint_.take(now)) server_.take(*frame, now);
        parts_.diagnosing->note_changes();
        // It looks for samples, so that no task has to wake it.
        const Time next_look = server_.sample() ? now + can::detail::xcp_period : never;
        return std::min(next_look, endpoint_.send(now, never, {&server_}));
    }

    void fill(Stats& stats) const override {
        const can::xcp::Server::Counters& counters = server_.counters();
        std::vector<ServiceStats::Counter>& row = endpoint_.fill(stats).counters;
        row.insert(row.end(),
                   {{"requests", counters.requests.value()},
                    {"refusals", counters.refusals.value()},
                    {"ignored", counters.ignored.value(), "commands came with no connection, or too early"},
                    {"writes", counters.writes.value()},
                    {"wrong_keys", counters.wrong_keys.value(), "wrong keys"},
                    {"samples", server_.daq().samples()},
                    {"samples_lost", server_.daq().lost(), "samples came faster than 'min_gap' lets them leave"}});
    }

private:
    std::vector<can::ISamples*> subscribe() {
        std::vector<can::ISamples*> topics;
        for (const can::detail::XcpEvent& event : config_.events)
            topics.push_back(&readers_.emplace_back(*parts_.dataflow->topics()[event.topic], can::detail::xcp_depth));
        return topics;
    }

    [[nodiscard]] std::vector<std::string> texts() const {
        const detail::SystemConfig& system = parts_.options.config;
        std::vector<std::string> all{fmt::format("{:016X}", system.hash), std::string{system.name}};
        for (const can::detail::XcpEvent& event : config_.events) all.emplace_back(system.topics[event.topic].name);
        return all;
    }

    Parts& parts_;
    const can::detail::XcpConfig& config_;
    Endpoint endpoint_;
    std::deque<TopicReader> readers_;
    can::xcp::Memory memory_;
    can::xcp::Server server_;
};

}  // namespace

const detail::Feature detail::serving_xcp{create_feature<ServingXcp>};

}  // namespace executor::runtime
