#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/analysis/bus.hpp"
#include "tools/model/model.hpp"

/// What is on each bus of a system. Threads: one at a time. Realtime: unsafe.
namespace executor::analysis {

/// Who sends a flow: another node, unless the flow is ours.
struct Sender : model::Named {
    std::size_t channel = 0;
    const can::dbc::Message* message = nullptr;
    const model::Output* output = nullptr;
    const model::Route* route = nullptr;
    const model::Endpoint* endpoint = nullptr;  ///< of a service's frames, and of its peer's
    bool is_remote = false;                     ///< a board that is checked too, and bounds this flow itself
};

/// The channels of several systems may share one.
struct Bus {
    std::string name;
    std::string interface;
    Wire wire{};
    std::vector<Flow> flows{};
    std::vector<Sender> senders{};                ///< one for each flow
    bool is_recorded = false;                     ///< by 'cycles_from', so a message with no rate is not on it
    std::optional<std::size_t> unrated_sender{};  ///< a flow of ours that is sent at no known rate
    bool is_analysed = false;                     ///< with the flows' present arrivals
};

class Traffic {
public:
    /// Other nodes' flows get their arrivals from the DBC files. `system` must outlive this.
    explicit Traffic(const model::System& system);

    [[nodiscard]] std::vector<Bus>& buses() noexcept { return buses_; }
    [[nodiscard]] const std::vector<Bus>& buses() const noexcept { return buses_; }
    [[nodiscard]] const Bus& bus_of(std::size_t channel) const { return buses_[bus_of_channel_[channel]]; }
    [[nodiscard]] std::size_t index_of(std::size_t channel, const can::dbc::Message& message) const;
    [[nodiscard]] const Flow& flow_of(std::size_t channel, const can::dbc::Message& message) const {
        return bus_of(channel).flows[index_of(channel, message)];
    }
    /// No two frames that the channel reads arrive closer than this.
    [[nodiscard]] Duration shortest_frame(std::size_t channel) const { return shortest_frames_[channel]; }

    /// When the frames of a flow have arrived at a receiver.
    [[nodiscard]] static Arrivals on_arrival(const Flow& flow);
    /// When a route's frames have arrived from its source.
    [[nodiscard]] Arrivals offered_to(const model::Route& route) const;

    /// One round on each bus that is not yet analysed. Returns whether a response has grown. See analyse_bus().
    bool analyse(bool gives_up);

private:
    void add_message(std::size_t channel, const can::dbc::Message& message, const model::Output* output);
    void add_others(std::size_t channel, const std::vector<can::dbc::Message>& messages);
    void add_remote(std::size_t channel);
    void find_shortest_frame(std::size_t channel);
    void add_route(const model::Route& route);
    void add_endpoint(const model::Endpoint& endpoint);

    const model::System& system_;
    std::vector<Bus> buses_;
    std::vector<std::size_t> bus_of_channel_;
    std::vector<Duration> shortest_frames_;
    std::map<std::pair<std::size_t, std::uint32_t>, std::size_t> flow_by_key_;  // by bus and arbitration key
};

}  // namespace executor::analysis
