#include "tools/gen/tables.hpp"

namespace executor::gen {
namespace {

std::string endpoint_literal(const model::System& system, std::size_t edge, const model::DdsEndpoint& endpoint) {
    const model::Type& type = system.types[endpoint.type];
    return Fields{}
        .number("topic", edge)
        .add("name", string_literal(endpoint.name))
        .add("type", string_literal(type.name))
        .number("size", type.size)
        .add("qos", Fields{}
                        .add("is_reliable", fmt::to_string(endpoint.qos.is_reliable))
                        .flag("is_transient_local", endpoint.qos.is_transient_local)
                        .number("depth", endpoint.qos.depth)
                        .text())
        .add("queue", endpoint.queue > 0 ? fmt::to_string(endpoint.queue) : "")
        .add("min_gap", endpoint.min_gap)
        .text();
}

}  // namespace

std::string add_dds(Tables& tables, const model::System& system, const Names& names) {
    Rows publications;
    Rows subscriptions;
    for (std::size_t i = 0; i < system.edges.size(); ++i) {
        const model::Edge& edge = system.edges[i];
        if (edge.publication) publications.push_back(endpoint_literal(system, i, *edge.publication));
        if (edge.subscription) subscriptions.push_back(endpoint_literal(system, i, *edge.subscription));
        if (!edge.publication || edge.is_shared()) continue;
        tables.code.line("\nstatic_assert(sizeof({}) * {} == {}, \"it has the layout that is published\");",
                         names.element(system, i), edge.messages.size(), system.types[edge.publication->type].size);
    }
    const model::Dds& dds = *system.dds;
    const std::string row =
        Fields{}
            .add("interface", string_literal(dds.interface))
            .number("domain", dds.domain)
            .add("package", string_literal(dds.package))
            .add("cyclone", dds.cyclone.empty() ? "" : string_literal(dds.cyclone))
            .add("cpu", dds.thread.cpu < 0 ? "" : fmt::to_string(dds.thread.cpu))
            .add("publications", tables.table("dds::detail::EndpointConfig", "publications", publications))
            .add("subscriptions", tables.table("dds::detail::EndpointConfig", "subscriptions", subscriptions))
            .text();
    return tables.table("dds::detail::DdsConfig", "dds_config", {row});
}

}  // namespace executor::gen
