#include "src/dds/link.hpp"
#include "src/rt/loop.hpp"
#include "src/rt/this_thread.hpp"
#include "src/runtime/system/parts.hpp"

namespace executor::runtime {
namespace {

std::vector<int> cores_for_dds(const detail::SystemConfig& system) {
    if (system.dds->cpu >= 0) return {system.dds->cpu};
    // Their timers and packets would interrupt a channel's thread.
    std::vector<int> avoided;
    for (const can::detail::ChannelConfig& channel : system.channels)
        avoided.push_back(system.workers[channel.worker].thread.cpu);
    return rt::cores_other_than(avoided);
}

dds::Participant::Settings settings_of(const Options& options) {
    return {.name = std::string{options.config.name},
            .interface = options.dds_interface,
            .domain = options.config.dds->domain,
            .cyclone = options.dds_config,
            .cores = cores_for_dds(options.config)};
}

/// Ties a system's topics to DDS.
class Bridging final : public IFeature {
public:
    explicit Bridging(Parts& parts)
        : config_{*parts.options.config.dds},
          layouts_{ros::Layouts::in_package(config_.package, parts.options.config.fields)},
          worker_{parts.dataflow->add_helper("dds", config_.cpu)},
          link_{settings_of(parts.options), parts.clock,
                [&parts](const std::string& text) { parts.notify("warning: " + text); }} {
        for (const dds::detail::EndpointConfig& each : config_.publications)
            link_.publishers.emplace_back(each, layouts_.of(each.type, each.size),
                                          *parts.dataflow->topics()[each.topic], parts.clock, late_waker_);
        if (!parts.stimuli.feeds_imports()) {
            for (const dds::detail::EndpointConfig& each : config_.subscriptions) subscribe(each, parts);
        }
        worker_.add(link_);
    }

    Result<void> open() { return link_.open(); }
    Result<void> finish() override { return link_.finish(); }
    void fill(Stats& stats) const override { stats.dds = link_.status(); }

private:
    void subscribe(const dds::detail::EndpointConfig& endpoint, Parts& parts) {
        const detail::SystemConfig& system = parts.options.config;
        const auto import = std::ranges::find(system.imports, endpoint.topic, &ipc::detail::ImportConfig::topic);
        Worker& worker = parts.dataflow->workers()[*system.topics[endpoint.topic].writer];
        dds::Inlet& inlet =
            inlets_.emplace_back(*import, *parts.dataflow->topics()[endpoint.topic], parts.clock, worker.waker);
        worker.add(inlet);
        parts.imports.add(inlet);
        link_.subscribers.emplace_back(endpoint, layouts_.of(endpoint.type, endpoint.size), inlet, parts.clock,
                                       worker_.waker);
    }

    const dds::detail::DdsConfig& config_;
    ros::Layouts layouts_;
    Worker& worker_;
    rt::LateWaker late_waker_{worker_.waker};
    std::deque<dds::Inlet> inlets_;
    dds::Link link_;
};

struct Unbridged final : IFeature {
    void fill(Stats& /*stats*/) const override {}
};

Result<std::unique_ptr<IFeature>> create_bridge(Parts& parts) {
    if (parts.options.virtual_time()) return std::unique_ptr<IFeature>{std::make_unique<Unbridged>()};
    auto bridging = std::make_unique<Bridging>(parts);
    EXECUTOR_TRY(bridging->open());
    return std::unique_ptr<IFeature>{std::move(bridging)};
}

}  // namespace

const detail::Feature detail::bridging_dds{create_bridge};

}  // namespace executor::runtime
