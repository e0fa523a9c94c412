#include "src/runtime/supervise/link_monitor.hpp"

#include <fmt/core.h>

#include <array>

namespace executor::runtime {

Time LinkMonitor::step() noexcept {
    constexpr std::array news{
        "works again", "has many errors", "is error-passive: check the wiring, termination and bit rate",
        "is bus-off",  "is down",         "is gone"};
    for (std::size_t i = 0; i < channels_.size(); ++i) {
        Channel& channel = channels_[i];
        const auto tell = [&](std::string_view text) {
            notify_(fmt::format("channel '{}': {}", channel.tables.name, text));
        };
        const can::Link before = channel.bus->link();
        const Result<void> maintained = channel.bus->maintain();
        const can::BusState state = channel.receiver.health().state();
        if (channel.bus->link() != before || before != can::Link::up || state != can::BusState::active)
            channel.worker.waker.wake();

        const can::HealthCounters& counters = channel.receiver.health().counters();
        const std::uint64_t outages = counters.bus_offs.value() + counters.link_losses.value();
        if (std::exchange(told_[i].outages, outages) != outages && state < can::BusState::off &&
            told_[i].state == state) {
            tell(channel.interface + " was off the bus for a moment");
        }
        if (std::exchange(told_[i].state, state) != state) {
            tell(fmt::format("{} {}", channel.interface, news[static_cast<std::size_t>(state)]));
        }
        if (!maintained && std::exchange(told_[i].trouble, maintained.error().message) != maintained.error().message) {
            tell(maintained.error().message + (maintained.error().hint.empty() ? "" : "; " + maintained.error().hint));
        }
    }
    const auto is_sound = [](const Channel& channel) {
        return channel.receiver.health().state() == can::BusState::active;
    };
    const bool dozes = dataflow_.is_idle() && std::ranges::all_of(channels_, is_sound);
    return dataflow_.clock().now() + (dozes ? idle_pause : std::chrono::milliseconds{20});
}

}  // namespace executor::runtime
