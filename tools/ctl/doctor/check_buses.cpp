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

std::string shell_word(const std::string& word) {
    if (word.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-") ==
        std::string::npos)
        return word;
    std::string text = "'";
    for (const char c : word) text += c == '\'' ? std::string{"'\\''"} : std::string(1, c);
    return text + "'";
}

std::string setup_line(const model::Channel& channel) {
    std::string line;
    for (const std::vector<std::string>& words : model::setup_commands(channel)) {
        line += line.empty() ? "sudo ip" : "; sudo ip";
        for (const std::string& word : words) line += " " + shell_word(word);
    }
    return line;
}

/// What keeps the channel from working, or nothing.
std::string mismatch_of(const model::Channel& channel, const can::Netlink::Settings& found) {
    if (found.link == can::Link::down) return "it is down";
    if (model::needs_fd(channel) && !found.takes_fd) return "it is not set up for CAN FD";
    if (found.bitrate == 0) return {};  // virtual
    if (channel.bitrate != 0 && found.bitrate != channel.bitrate)
        return fmt::format("its bit rate is {}, not {}", found.bitrate, channel.bitrate);
    if (channel.data_bitrate != 0 && found.data_bitrate != channel.data_bitrate)
        return fmt::format("its data bit rate is {}, not {}", found.data_bitrate, channel.data_bitrate);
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
        return findings.push_back(
            {problem, name, "there is no such interface",
             fmt::format("sudo ip link add dev {0} type vcan; sudo ip link set dev {0} up  # or load its driver",
                         shell_word(name))});
    }
    if (!found.is_can)
        return findings.push_back(
            {problem, name, "it is no CAN interface", "ip link show type can  # lists those that are"});
    if (const std::string mismatch = mismatch_of(channel, found); !mismatch.empty()) {
        return findings.push_back(
            {problem, name, mismatch,
             found.is_virtual
                 ? fmt::format("sudo ip link set dev {0} down; sudo ip link set dev {0} mtu 72 up", shell_word(name))
                 : setup_line(channel)});
    }
    if (found.is_virtual) return findings.push_back({ok, name, "it is up, and virtual"});
    findings.push_back(
        {ok, name, fmt::format("it is up at {} bit/s{}", found.bitrate, found.takes_fd ? ", with FD" : "")});
    if (found.restart_ms == 0)
        findings.push_back(
            {advice, name, "after a bus-off it stays off, unless the program has CAP_NET_ADMIN", setup_line(channel)});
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
