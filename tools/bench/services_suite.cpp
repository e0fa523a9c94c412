#include <fmt/format.h>

#include <fstream>

#include <executor/service/detail/config.hpp>

#include "can/codec/log/log_file.hpp"
#include "src/support/scratch.hpp"
#include "tools/bench/disturbance.hpp"
#include "tools/ctl/convert.hpp"

namespace executor::bench {
namespace {

/// The tables that `diagnostics` with one identifier adds to a system, on the channel that sends its chain's frame.
class WithServer {
public:
    explicit WithServer(const runtime::detail::SystemConfig& system) : config{system} {
        const auto sends = [](const can::detail::ChannelConfig& each) { return !each.outputs.empty(); };
        endpoint_.channel =
            static_cast<std::size_t>(std::ranges::find_if(config.channels, sends) - config.channels.begin());
        config.endpoints = {&endpoint_, 1};
        config.services = &services_;
        config.features = features_;
    }
    WithServer(const WithServer&) = delete;
    WithServer& operator=(const WithServer&) = delete;

    [[nodiscard]] std::string_view interface() const { return config.channels[endpoint_.channel].interface; }

    runtime::detail::SystemConfig config;

private:
    can::detail::DataConfig data_{.id = 0xF190, .size = 17, .bytes = "EXAMPLE0000000001"};
    can::detail::ServicesConfig services_{.diagnostics = {.data = {&data_, 1}},
                                          .uds = {.link = {.receive = {0x7E4}, .transmit = {0x7EC}}}};
    can::detail::EndpointConfig endpoint_{.name = "diagnostics",
                                          .ids = {&services_.uds.link.receive, 1},
                                          .sent_ids = {&services_.uds.link.transmit, 1},
                                          .min_gap = std::chrono::microseconds{2700}};
    std::array<const runtime::detail::Feature*, 2> features_{&runtime::detail::diagnosing,
                                                             &runtime::detail::serving_uds};
};

/// The drive, and between its frames all the requests that 500 kbit/s could carry: sound, long and malformed ones.
Result<void> add_flood(const Recording& drive, std::string_view interface, const Scratch& folder) {
    auto reader = can::LogReader::open(drive.log);
    EXECUTOR_TRY(reader);
    can::LogEntry first;
    EXECUTOR_TRY(reader->next(first));
    constexpr std::array requests{"023E000000000000", "0322F19000000000", "3000000000000000", "1FFF2EF190000000",
                                  "2100000000000000", "FFFFFFFFFFFFFFFF", "031902FF00000000"};
    constexpr Duration gap = std::chrono::microseconds{247};  // which no period of the drive is a multiple of
    std::ofstream log{folder / "requests.log"};
    for (std::size_t i = 0; i * gap < drive.length; ++i) {
        const std::chrono::duration<double> time = first.frame.time.time_since_epoch() + i * gap;
        log << fmt::format("({:.6f}) {} 7E4#{}\n", time.count(), interface, requests[i % requests.size()]);
    }
    log.close();
    ctl::Console console;
    return ctl::convert({.inputs = {drive.log, folder / "requests.log"}, .output = folder / "flooded.log"}, console);
}

Result<void> report_flood(const Figure& figure, const runtime::detail::SystemConfig& system, const Recording& drive,
                          const Report& report) {
    const Scratch folder;
    const WithServer served{system};
    EXECUTOR_TRY(add_flood(drive, served.interface(), folder));
    report_disturbance(figure, drive, report, [&](bool is_flooded, Duration length) {
        return run_system(served.config, {is_flooded ? folder / "flooded.log" : drive.log, length});
    });
    return {};
}

}  // namespace

Result<void> run_services_suite(const Settings& settings, const Report& report) {
    return disturb_both_chains(
        {.name = "flooded", .baseline_name = "with no request", .note = "4049 frames a second to its UDS server"},
        settings, report, report_flood);
}

}  // namespace executor::bench
