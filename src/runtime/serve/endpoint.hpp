#pragma once

#include "can/transport/protocol.hpp"
#include "src/rt/loop.hpp"
#include "src/runtime/system/parts.hpp"

/// What the services share. Threads: the services' own, unless noted. Realtime: unsafe.
namespace executor::runtime {

/// The ordinary thread of all services. Threads: set-up.
[[nodiscard]] Worker& services_worker(Parts& parts);

/// A service's frames to and from its channel, whose thread only copies them. One at a time is on its way out, and
/// none within `min_gap` of the last, which is what the analysis allows for.
class Endpoint final : private IWaker {
public:
    /// Threads: set-up.
    Endpoint(Parts& parts, std::size_t index);

    /// Tells the source of the last frame what became of it. First in each step.
    void settle();
    /// The next frame that has come. A flood gets only so many in one step.
    [[nodiscard]] std::optional<can::Frame> take(Time now);
    /// Every frame from before this time has been taken, so no timeout is due to this thread's own delay.
    [[nodiscard]] Time taken_until(Time now) noexcept {
        const can::Frame* const first = in_.poll(now);
        return first != nullptr ? std::min(first->time, now) : now;
    }
    /// A message has gone to a task, so nothing is taken for `min_gap`.
    void pause(Time now) noexcept { paused_until_ = now + config_.min_gap; }
    /// Sends for the first source that is due. Last in each step; returns when the next is needed. `timeout` is the
    /// next that is judged by taken_until().
    [[nodiscard]] Time send(Time now, Time timeout, std::initializer_list<can::IFrameSource*> sources);

    [[nodiscard]] bool is_sending() const noexcept { return sender_ != nullptr; }
    [[nodiscard]] const can::detail::EndpointConfig& config() const noexcept { return config_; }
    /// Adds its row, with its frames' counts. Threads: any.
    ServiceStats& fill(Stats& stats) const;

private:
    void wake() noexcept override;

    const Dataflow& dataflow_;
    const can::detail::EndpointConfig& config_;
    can::detail::RouteConfig in_config_;
    can::detail::RouteConfig out_config_;
    can::Route in_{in_config_};
    can::Route out_{out_config_};
    rt::LateWaker waker_;
    std::atomic<bool> looks_soon_{false};  // so a flood costs its channel no wake-up for each frame
    can::IFrameSource* sender_ = nullptr;
    std::uint64_t sent_before_ = 0;
    Time gap_ends_{};
    Time paused_until_{};
    unsigned taken_ = 0;
};

void add_counters(ServiceStats& row, const can::TransportCounters& counters);

/// The feature of a `Service` for each row of a table.
template <class Service, auto Table>
Result<std::unique_ptr<IFeature>> create_each(Parts& parts) {
    struct All final : IFeature {
        void fill(Stats& stats) const override {
            for (const Service& service : services) service.fill(stats);
        }
        std::deque<Service> services;
    };
    auto all = std::make_unique<All>();
    for (const auto& config : parts.options.config.services->*Table) all->services.emplace_back(parts, config);
    return std::unique_ptr<IFeature>{std::move(all)};
}

}  // namespace executor::runtime
