#include "tools/gen/tables.hpp"

namespace executor::gen {
namespace {

namespace wire = can::detail;

std::string hex_literal(std::uint64_t value) { return fmt::format("0x{:X}", value); }

template <class T>
std::string optional_literal(const std::optional<T>& value) {
    return value ? hex_literal(*value) + "U" : "";
}

template <class Enum>
std::string enum_literal(std::string_view type, Enum value, std::initializer_list<std::string_view> names) {
    return fmt::format("wire::{}::{}", type, names.begin()[static_cast<std::size_t>(value)]);
}

std::string access_literal(const wire::Access& access) {
    return Fields{}
        .add("needs", enum_literal("Access::Needs", access.needs, {"nothing", "extended", "unlocked", "never"}))
        .add("modes", modes_literal(access.modes))
        .text();
}

std::string port_literal(const wire::PortConfig& port) {
    return Fields{}
        .number("in", port.in)
        .number("out", port.out)
        .number("size", port.size)
        .flag("is_tagged", port.is_tagged)
        .text();
}

std::string parameter_place(const wire::ParameterRef& place) {
    return fmt::format("{{{}, {}}}", place.task, place.parameter);
}

std::string isotp_literal(const wire::IsoTpConfig& link) {
    return Fields{}
        .add("receive", id_literal(link.receive))
        .add("transmit", id_literal(link.transmit))
        .add("functional", link.functional ? "wire::MessageId" + id_literal(*link.functional) : "")
        .add("addressing", enum_literal("IsoTpConfig::Addressing", link.addressing, {"normal", "fixed", "extended"}))
        .number("address", link.address)
        .number("peer_address", link.peer_address)
        .number("functional_address", link.functional_address)
        .flag("fd", link.fd)
        .add("padding", optional_literal(link.padding))
        .number("block_size", link.block_size)
        .add("separation", link.separation)
        .add("n_bs", link.n_bs)
        .add("n_cr", link.n_cr)
        .number("size", link.size)
        .text("            ");
}

std::string endpoint_row(Tables& tables, const model::Endpoint& endpoint) {
    const std::string name = snake_case(endpoint.name);
    return Fields{}
        .add("name", string_literal(endpoint.name))
        .number("channel", endpoint.channel)
        .add("ids", tables.table("wire::MessageId", name + "_ids", rows_of(endpoint.ids, id_literal)))
        .add("sent_ids", tables.table("wire::MessageId", name + "_sent_ids", rows_of(endpoint.sent_ids, id_literal)))
        .flag("sends_fd", endpoint.fd)
        .add("min_gap", endpoint.min_gap)
        .add("max_age", endpoint.max_age)
        .text();
}

std::string connection_row(const wire::ConnectionConfig& row) {
    return Fields{}
        .number("endpoint", row.endpoint)
        .add("link", isotp_literal(row.link))
        .add("port", port_literal(row.port))
        .text();
}

std::string j1939_row(Tables& tables, const model::J1939Node& node) {
    const auto port = [](const wire::J1939Port& row) {
        return fmt::format("{{{}, {}}}", hex_literal(row.pgn), port_literal(row.port));
    };
    return Fields{}
        .number("endpoint", node.config.endpoint)
        .add("address", optional_literal(node.config.address))
        .number("last_address", node.config.last_address)
        .add("name", optional_literal(node.config.name))
        .flag("sends_dm1", node.config.sends_dm1)
        .add("ports", tables.table("wire::J1939Port", "j1939_ports", rows_of(node.ports, port)))
        .text();
}

std::string data_row(Tables& tables, const model::Data& data) {
    const wire::DataConfig& config = data.config;
    const auto list = [](const auto& row) { return fmt::format("{{{}, {}}}", row[0], row[1]); };
    return Fields{}
        .add("id", hex_literal(config.id))
        .add("kind", enum_literal("DataConfig::Kind", config.kind, {"constant", "field", "parameter"}))
        .number("size", config.size)
        .add("bytes",
             data.bytes.empty() ? "" : fmt::format("{{{}, {}}}", string_literal(data.bytes), data.bytes.size()))
        .number("topic", config.topic)
        .number("offset", config.offset)
        .number("element_size", config.element_size)
        .add("in_lists", tables.table("std::array<std::size_t, 2>", "in_lists", rows_of(data.in_lists, list)))
        .add("parameter", parameter_place(config.parameter))
        .add("read", access_literal(config.read))
        .add("write", access_literal(config.write))
        .text();
}

std::string fault_row(Tables& tables, const model::Fault& fault) {
    const wire::FaultConfig& config = fault.config;
    return Fields{}
        .add("name", string_literal(fault.name))
        .add("code", hex_literal(config.code))
        .add("source", enum_literal("FaultConfig::Source", config.source,
                                    {"report", "timeout", "corrupt", "bus_off", "import_timeout", "task_deadline",
                                     "chain_deadline", "lost_device"}))
        .number("subject", config.subject)
        .number("part", config.part)
        .number("debounce_count", config.debounce_count)
        .add("debounce_time", config.debounce_time)
        .number("confirm", config.confirm)
        .number("ageing", config.ageing)
        .add("snapshot", tables.indices(snake_case(fault.name) + "_snapshot", fault.snapshot))
        .add("spn", optional_literal(config.spn))
        .number("fmi", config.fmi)
        .number("lamps", config.lamps)
        .text();
}

std::string diagnostics_literal(Tables& tables, const model::Services& services) {
    const std::optional<model::Unlock>& unlock = services.unlock;
    return Fields{}
        .add("data", tables.table("wire::DataConfig", "diagnostic_data",
                                  rows_of(services.data, [&](const auto& row) { return data_row(tables, row); })))
        .add("faults", tables.table("wire::FaultConfig", "faults",
                                    rows_of(services.faults, [&](const auto& row) { return fault_row(tables, row); })))
        .add("cycle_modes", modes_literal(services.cycle_modes))
        .add("unlock", unlock ? fmt::format("wire::unlock_with<&::{}>({}, {})", unlock->function, unlock->attempts,
                                            duration_literal(unlock->delay))
                              : "")
        .text("        ");
}

std::string uds_literal(Tables& tables, const model::Services& services) {
    const auto routine = [](const model::Routine& row) {
        const auto& [id, port, access, within] = row.config;
        return Fields{}
            .add("id", hex_literal(id))
            .add("port", port_literal(port))
            .add("access", access_literal(access))
            .add("within", within)
            .text();
    };
    const wire::UdsConfig& uds = *services.uds;
    return Fields{}
        .number("endpoint", uds.endpoint)
        .add("link", isotp_literal(uds.link))
        .add("p2", uds.p2)
        .add("p2_star", uds.p2_star)
        .add("s3", uds.s3)
        .add("routines", tables.table("wire::RoutineConfig", "routines", rows_of(services.routines, routine)))
        .add("clear", access_literal(uds.clear))
        .add("switch_off", access_literal(uds.switch_off))
        .add("communication", access_literal(uds.communication))
        .add("restart", access_literal(uds.restart))
        .text("        ");
}

std::string xcp_literal(Tables& tables, const model::Xcp& xcp) {
    const auto event = [](const wire::XcpEvent& row) {
        return Fields{}.number("topic", row.topic).add("period", row.period).text();
    };
    return Fields{}
        .number("endpoint", xcp.config.endpoint)
        .add("response", id_literal(xcp.config.response))
        .flag("fd", xcp.config.fd)
        .add("padding", optional_literal(xcp.config.padding))
        .add("events", tables.table("wire::XcpEvent", "xcp_events", rows_of(xcp.events, event)))
        .add("parameters",
             tables.table("wire::ParameterRef", "xcp_parameters", rows_of(xcp.parameters, parameter_place)))
        .add("calibrate", access_literal(xcp.config.calibrate))
        .text("        ");
}

}  // namespace

void add_services(Tables& tables, const model::System& system, Fields& fields, Rows& features) {
    const model::Services& services = system.services;
    if (!system.has_services()) return;
    const auto endpoint = [&](const auto& row) { return endpoint_row(tables, row); };
    fields.add("endpoints", tables.table("wire::EndpointConfig", "endpoints", rows_of(system.endpoints, endpoint)));
    Fields all;
    all.add("connections",
            tables.table("wire::ConnectionConfig", "connections", rows_of(services.connections, connection_row)));
    all.add("j1939", tables.table("wire::J1939Config", "j1939",
                                  rows_of(services.j1939, [&](const auto& row) { return j1939_row(tables, row); })));
    all.add("diagnostics", services.has_diagnostics() ? diagnostics_literal(tables, services) : "");
    all.add("uds", services.uds ? uds_literal(tables, services) : "");
    all.add("xcp", services.xcp ? xcp_literal(tables, *services.xcp) : "");
    fields.add("services", tables.table("wire::ServicesConfig", "services", {all.text()}));
    // The first is what the others share.
    if (services.has_diagnostics()) features.emplace_back("&diagnosing");
    if (services.uds) features.emplace_back("&serving_uds");
    if (services.xcp) features.emplace_back("&serving_xcp");
    if (!services.connections.empty()) features.emplace_back("&serving_isotp");
    if (!services.j1939.empty()) features.emplace_back("&serving_j1939");
}

}  // namespace executor::gen
