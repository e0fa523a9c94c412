#include <fmt/format.h>

#include "src/iceoryx/broker.hpp"
#include "src/support/network_interface.hpp"
#include "src/support/text.hpp"
#include "tools/ctl/doctor/finding.hpp"
#include "tools/ctl/peer_notes.hpp"

namespace executor::ctl {
namespace {

void check_network(const model::Dds& dds, Findings& findings) {
    using enum Finding::Weight;
    const std::string& name = dds.interface;
    const auto interface = NetworkInterface::named(name);
    if (interface.index == 0) {
        findings.push_back({problem, name, "there is no such network interface",
                            "`ip link` lists them; --dds-interface chooses another"});
    } else if (!interface.is_running) {
        findings.push_back({problem, name, "it is down, or has no cable", fmt::format("sudo ip link set {} up", name)});
    } else if (interface.address.empty()) {
        findings.push_back(
            {problem, name, "it has no IPv4 address", fmt::format("sudo ip address add ADDRESS/24 dev {}", name)});
    } else if (!interface.has_multicast && name != "lo" && dds.cyclone.find("<Peer") == std::string::npos) {
        findings.push_back(
            {advice, name, "it has no multicast, so other boards are not found", "list them as <Peers> in 'config'"});
    } else {
        findings.push_back({ok, name, fmt::format("DDS is at {}, in domain {}", interface.address, dds.domain)});
    }
}

void check_receive_buffer(const model::System& system, const std::filesystem::path& root, Findings& findings) {
    std::size_t needed = 0;
    for (const model::Edge& edge : system.edges) {
        if (edge.subscription) needed = std::max(needed, 2 * system.types[edge.type].size);
    }
    const auto allowed = parse_number<std::size_t>(first_line(root / "proc/sys/net/core/rmem_max"));
    if (!allowed || *allowed >= needed) return;
    findings.push_back(
        {Finding::Weight::advice, "dds",
         fmt::format("a socket holds only {}, so parts of large samples are lost", format_size(*allowed)),
         fmt::format("sudo sysctl net.core.rmem_max={}", needed)});
}

void check_peers(const model::System& system, Findings& findings) {
    using enum Finding::Weight;
    if (!ipc::system_is_running(system.name))
        return findings.push_back({ok, "dds", "while the system runs, this also shows its peers"});
    const auto notes = ask_for_peers(system.name);
    if (!notes) return findings.push_back({advice, "dds", notes.error().message, notes.error().hint});
    constexpr std::array<std::pair<Finding::Weight, const char*>, 4> by_kind{
        {{ok, ""},
         {advice,
          "give the peer the same domain, name and security; without multicast, list it as a <Peer> in 'config'"},
         {problem, "build the peer with the types of `executor-gen interfaces`, and give both the same QoS"},
         {advice, "synchronise the clocks, as with ptp4l and phc2sys"}}};
    for (const auto& [kind, topic, text] : *notes) {
        const auto& [weight, remedy] = by_kind[static_cast<std::size_t>(kind)];
        findings.push_back({weight, "dds", fmt::format("{}: {}", topic, text), remedy});
    }
}

}  // namespace

void check_dds(const model::System& system, const std::filesystem::path& root, Findings& findings) {
    if (!system.dds) return;
    check_network(*system.dds, findings);
    check_receive_buffer(system, root, findings);
    check_peers(system, findings);
}

}  // namespace executor::ctl
