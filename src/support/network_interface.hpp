#pragma once

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
// Only after the above.
#include <linux/if.h>

#include <array>
#include <string>

namespace executor {

struct NetworkInterface {
    unsigned index = 0;     ///< zero if there is none of that name
    std::string address{};  ///< its first of IPv4
    bool is_running = false;
    bool has_multicast = false;

    /// Threads: any. Realtime: unsafe.
    [[nodiscard]] static NetworkInterface named(const std::string& name) {
        NetworkInterface found{::if_nametoindex(name.c_str())};
        ifaddrs* all = nullptr;
        if (::getifaddrs(&all) != 0) return found;
        for (const ifaddrs* each = all; each != nullptr && found.address.empty(); each = each->ifa_next) {
            if (each->ifa_name != name) continue;
            found.is_running = (each->ifa_flags & IFF_LOWER_UP) != 0;  // IFF_RUNNING follows up to a second later
            found.has_multicast = (each->ifa_flags & IFF_MULTICAST) != 0;
            if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != AF_INET) continue;
            std::array<char, INET_ADDRSTRLEN> text{};
            found.address = ::inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(each->ifa_addr)->sin_addr,
                                        text.data(), text.size());
        }
        ::freeifaddrs(all);
        return found;
    }

    [[nodiscard]] bool is_usable() const noexcept { return is_running && !address.empty(); }
};

}  // namespace executor
