#include "tools/ctl/doctor/doctor.hpp"

#include <fmt/core.h>

#include <array>

#include "src/support/dds_settings.hpp"
#include "src/support/text.hpp"
#include "tools/ctl/doctor/finding.hpp"
#include "tools/ctl/doctor/overheads.hpp"
#include "tools/model/sections.hpp"

namespace executor::ctl {
namespace {

Result<void> move_channels(model::System& system, const std::vector<std::string>& assignments) {
    for (const std::string& assignment : assignments) {
        const auto chosen = parse_interface_flag(assignment);
        EXECUTOR_TRY(chosen);
        const auto channel = model::index_named(system.channels, chosen->channel);
        if (!channel) {
            return Error{fmt::format("there is no channel '{}'", chosen->channel),
                         suggest(chosen->channel, model::names_of(system.channels))};
        }
        system.channels[*channel].interface = chosen->interface;
    }
    return {};
}

}  // namespace

Result<void> doctor(const DoctorOptions& options, const Print& print) {
    model::Diagnostics diagnostics;
    auto system = model::read_system(options.file, model::data_folder() / "targets", diagnostics);
    if (!system) {
        std::fputs(diagnostics.text().c_str(), stderr);
        return Error{fmt::format("'{}' cannot be used", options.file), "`executor-gen check` shows the same"};
    }
    EXECUTOR_TRY(move_channels(*system, options.interfaces));
    if (options.dds_interface) {
        if (!system->dds) return Error{"this system has no 'dds'", "leave out --dds-interface"};
        EXECUTOR_TRY(check_network_interface(system->dds->interface = *options.dds_interface));
    }
    if (options.measure) {
        const auto overheads = measure_overheads(*system, *options.measure);
        EXECUTOR_TRY(overheads);
        return print(*overheads);
    }

    Findings findings;
    check_scheduling(*system, "/", findings);
    check_memory(analysis::bound_memory({&*system, 1}, diagnostics), *system, findings);
    check_buses(*system, "/", findings);
    check_dds(*system, "/", findings);
    check_gpus(*system, findings);

    std::string text;
    for (const auto& [weight, subject, seen, remedy] : findings) {
        constexpr std::array weights{"ok", "advice", "PROBLEM"};
        text += fmt::format("{:<8} {:<12} {}\n", weights[static_cast<std::size_t>(weight)], excerpt(subject),
                            excerpt(seen, 500));
        if (weight != Finding::Weight::ok && !remedy.empty())
            text += fmt::format("{:<21} fix: {}\n", "", excerpt(remedy, 500));
    }
    EXECUTOR_TRY(print(text));
    const auto problems = std::ranges::count(findings, Finding::Weight::problem, &Finding::weight);
    if (problems == 0) return {};
    return Error{fmt::format("'{}' would not run as it should here: {} problem{}", system->name, problems,
                             problems == 1 ? "" : "s"),
                 "each has its fix above"};
}

}  // namespace executor::ctl
