#include <fmt/format.h>
#include <sched.h>

#include "can/bus/netlink.hpp"
#include "src/support/text.hpp"
#include "tools/ctl/doctor/finding.hpp"
#include "tools/model/board_setup.hpp"

namespace executor::ctl {
namespace {

namespace fs = std::filesystem;

constexpr unsigned deepest_queue = 64;

std::string setup_line(const model::Channel& channel, const can::Netlink::Settings& found) {
    std::vector<std::string> settings = model::link_settings(channel);
    if (channel.listen_only != found.listens_only)
        settings.emplace_back(channel.listen_only ? "listen-only on" : "listen-only off");
    const auto gives = [&](std::string_view key) {
        return std::ranges::any_of(settings, [&](const std::string& setting) { return setting.starts_with(key); });
    };
    if (model::needs_fd(channel) && !(gives("bitrate") && gives("dbitrate"))) {
        if (!found.takes_fd) return "give the channel its 'bitrate' and 'data_bitrate', and run the doctor again";
        std::erase(settings, "fd on");
    }
    const std::string set = "sudo ip link set dev " + shell_word(channel.interface);
    // Some drivers refuse restart-ms, and with it all else in its command.
    return fmt::format("{0} down; {1}{0} type can restart-ms {2} || true; {0} txqueuelen 10 up", set,
                       settings.empty() ? "" : fmt::format("{} type can {}; ", set, fmt::join(settings, " ")),
                       model::restart_ms(channel));
}

std::string fix_for_missing(const std::string& name) {
    if (name.starts_with("vcan"))
        return fmt::format("sudo ip link add dev {0} type vcan; sudo ip link set dev {0} up", shell_word(name));
    return "plug its adapter in, or load its driver (on a Jetson: sudo modprobe mttcan); `ip link show type can` lists "
           "those that are there";
}

/// What keeps the channel from working, or nothing.
std::string mismatch_of(const model::Channel& channel, const can::Netlink::Settings& found) {
    if (found.link == can::Link::down) return "it is down";
    if (model::needs_fd(channel) && !found.takes_fd) return "it is not set up for CAN FD";
    if (found.bitrate == 0) return {};  // virtual
    if (found.listens_only && !channel.listen_only) return "it is listen-only, and so sends and acknowledges nothing";
    if (channel.bitrate != 0 && found.bitrate != channel.bitrate)
        return fmt::format("its bit rate is {}, not {}", found.bitrate, channel.bitrate);
    if (channel.data_bitrate != 0 && found.data_bitrate != channel.data_bitrate)
        return fmt::format("its data bit rate is {}, not {}", found.data_bitrate, channel.data_bitrate);
    for (const auto& [wanted, point] :
         {std::pair{channel.timing, found.sample_point}, {channel.data_timing, found.data_sample_point}}) {
        // A controller can only come near.
        if (wanted.sample_point != 0 &&
            std::max(wanted.sample_point, point) - std::min(wanted.sample_point, point) > 30)
            return fmt::format("it samples at {:g} %, not {:g} %", point / 10.0, wanted.sample_point / 10.0);
    }
    return found.link == can::Link::no_carrier ? "it is bus-off" : "";
}

/// The kernel thread that serves an interface's interrupt, if that is threaded.
std::optional<int> interrupt_thread_of(const std::string& interface, const fs::path& root) {
    std::string prefix = "irq/" + first_line(root / "sys/class/net" / interface / "device/irq") + "-";
    std::ifstream table{root / "proc/interrupts"};
    for (std::string line; std::getline(table, line);) {
        if (line.ends_with(" " + interface))
            prefix = fmt::format("irq/{}-", trim(std::string_view{line}.substr(0, line.find(':'))));
    }
    std::error_code ignored;
    std::optional<int> found;
    for (const auto& process : fs::directory_iterator{root / "proc", ignored}) {
        const auto id = parse_number<int>(process.path().filename().string());
        const std::string name = id ? first_line(process.path() / "comm") : "";
        // Devices that share a line each have a thread.
        if (name.starts_with(prefix) && (!found || name == prefix + interface)) found = id;
    }
    return found;
}

void check_interrupt(const model::Channel& channel, const fs::path& root, Findings& findings) {
    const auto thread = interrupt_thread_of(channel.interface, root);
    sched_param parameter{};
    if (!thread || ::sched_getparam(*thread, &parameter) != 0)
        return findings.push_back({Finding::Weight::ok, channel.interface, "its interrupt has no thread of its own"});
    const std::string text = fmt::format("its interrupt has priority {}", parameter.sched_priority);
    if (parameter.sched_priority > channel.priority)
        return findings.push_back({Finding::Weight::ok, channel.interface, text});
    findings.push_back({Finding::Weight::advice, channel.interface,
                        fmt::format("{}, so the channel at {} can hold it up", text, channel.priority),
                        fmt::format("sudo chrt --fifo --pid {} {}", std::min(channel.priority + 1, 99), *thread)});
}

void check_bus(const model::Channel& channel, const can::Netlink::Settings& found, const fs::path& root,
               Findings& findings) {
    using enum Finding::Weight;
    const std::string& name = channel.interface;
    if (found.link == can::Link::unplugged) {
        return findings.push_back({problem, name, "there is no such interface", fix_for_missing(name)});
    }
    if (!found.is_can)
        return findings.push_back(
            {problem, name, "it is no CAN interface", "ip link show type can  # lists those that are"});
    if (const std::string mismatch = mismatch_of(channel, found); !mismatch.empty()) {
        return findings.push_back(
            {problem, name, mismatch,
             found.is_virtual
                 ? fmt::format("sudo ip link set dev {0} down; sudo ip link set dev {0} mtu 72 up", shell_word(name))
                 : setup_line(channel, found)});
    }
    if (found.is_virtual) return findings.push_back({ok, name, "it is up, and virtual"});
    findings.push_back(
        {ok, name, fmt::format("it is up at {} bit/s{}", found.bitrate, found.takes_fd ? ", with FD" : "")});
    if (channel.listen_only && !found.listens_only)
        findings.push_back(
            {advice, name, "its controller still acknowledges, and sends error frames", setup_line(channel, found)});
    if (found.restart_ms == 0)
        findings.push_back(
            {advice, name,
             "after a bus-off it stays off, unless the program has CAP_NET_ADMIN or the package's service runs",
             setup_line(channel, found)});
    if (found.queue_length > deepest_queue) {
        findings.push_back({advice, name,
                            fmt::format("its queue of {} frames can send stale ones late", found.queue_length),
                            fmt::format("sudo ip link set dev {} txqueuelen 10", shell_word(name))});
    }
    check_interrupt(channel, root, findings);
}

}  // namespace

void check_buses(const model::System& system, const fs::path& root, Findings& findings) {
    auto netlink = can::Netlink::open();
    for (const model::Channel& channel : system.channels) {
        const auto found = netlink ? netlink->settings_of(channel.interface) : netlink.error();
        if (found) {
            check_bus(channel, *found, root, findings);
        } else {
            findings.push_back(
                {Finding::Weight::problem, channel.interface, found.error().message, found.error().hint});
        }
    }
}

}  // namespace executor::ctl
