#pragma once

#include <string>
#include <vector>

#include <executor/service/detail/config.hpp>

#include "tools/model/diagnostics.hpp"

/// The transports and services of a system. A `config` is the row of the tables, but for its names and lists.
namespace executor::model {

struct Named {
    std::string name;
    Location location{};
};

/// Where a service meets its channel.
struct Endpoint : Named {
    std::size_t channel = 0;
    std::vector<can::detail::MessageId> ids{};
    std::vector<can::detail::MessageId> sent_ids{};
    bool fd = false;
    Duration min_gap{};
    Duration max_age = std::chrono::seconds{1};
    bool is_j1939 = false;
};

struct J1939Node {
    can::detail::J1939Config config{};
    std::vector<can::detail::J1939Port> ports{};
};

struct Data : Named {
    can::detail::DataConfig config{};
    std::string scalar{};  ///< of a field's or a parameter's elements
    std::string bytes{};   ///< of a constant
    bool is_text = false;
    std::vector<std::array<std::size_t, 2>> in_lists{};
};

struct Fault : Named {
    can::detail::FaultConfig config{};
    std::vector<std::size_t> snapshot{};

    [[nodiscard]] bool is_reported() const noexcept {
        return config.source == can::detail::FaultConfig::Source::report;
    }
};

struct Routine : Named {
    can::detail::RoutineConfig config{};
};

struct Unlock {
    std::string function;
    unsigned attempts = 3;
    Duration delay = std::chrono::seconds{10};
};

struct Xcp {
    can::detail::XcpConfig config{};
    std::vector<can::detail::XcpEvent> events{};
    std::vector<can::detail::ParameterRef> parameters{};
};

struct Services {
    std::vector<can::detail::ConnectionConfig> connections{};
    std::vector<J1939Node> j1939{};
    std::vector<Data> data{};
    std::vector<Fault> faults{};
    std::vector<Routine> routines{};
    can::detail::ModeSet cycle_modes = can::detail::every_mode;
    std::optional<Unlock> unlock{};
    std::optional<can::detail::UdsConfig> uds{};
    std::optional<Xcp> xcp{};

    [[nodiscard]] bool has_diagnostics() const noexcept { return uds || xcp || !faults.empty(); }
    [[nodiscard]] bool has_reported_faults() const noexcept { return std::ranges::any_of(faults, &Fault::is_reported); }
};

/// By a fault's name, or as any number of three bytes.
[[nodiscard]] Result<std::uint32_t> find_fault_code(const Services& services, const std::string& name);

}  // namespace executor::model
