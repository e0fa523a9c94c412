#include "tools/model/board_setup.hpp"

#include <algorithm>

namespace executor::model {

bool needs_fd(const Channel& channel) { return channel.data_bitrate != 0 || channel.uses_fd; }

std::vector<std::vector<std::string>> setup_commands(const Channel& channel) {
    const std::string& name = channel.interface;
    if (name.starts_with("vcan"))
        return {{"link", "add", "dev", name, "type", "vcan"}, {"link", "set", "dev", name, "up"}};
    // With no rate in the system file, the interface's own stays.
    std::vector<std::string> settings{"link", "set", "dev", name, "type", "can"};
    const auto add = [&](const char* key, std::uint64_t value) {
        settings.insert(settings.end(), {key, std::to_string(value)});
    };
    if (channel.bitrate != 0) add("bitrate", channel.bitrate);
    if (channel.bitrate != 0 && needs_fd(channel)) {
        add("dbitrate", std::max(channel.data_bitrate, channel.bitrate));
        settings.insert(settings.end(), {"fd", "on"});
    }
    // The kernel restarts it after a bus-off, since the program runs without the right to.
    add("restart-ms",
        static_cast<std::uint64_t>(std::chrono::ceil<std::chrono::milliseconds>(channel.restart.after).count()));
    return {{"link", "set", "dev", name, "down"}, settings, {"link", "set", "dev", name, "txqueuelen", "10", "up"}};
}

}  // namespace executor::model
