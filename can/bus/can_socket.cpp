#include "can/bus/can_socket.hpp"

#include <fmt/core.h>
#include <linux/can.h>
#include <linux/can/error.h>
#include <linux/can/raw.h>
#include <linux/net_tstamp.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace executor::can {
namespace {

Result<void> check_interface(int socket, const std::string& interface, bool sends_fd) {
    ifreq request{};
    interface.copy(request.ifr_name, IFNAMSIZ - 1);
    if (::ioctl(socket, SIOCGIFFLAGS, &request) == 0 && (request.ifr_flags & IFF_UP) == 0) {
        return Error{fmt::format("the CAN interface '{}' is down", interface),
                     fmt::format("bring it up: ip link set {} up type can bitrate RATE", interface)};
    }
    if (sends_fd && ::ioctl(socket, SIOCGIFMTU, &request) == 0 && request.ifr_mtu < static_cast<int>(CANFD_MTU)) {
        return Error{fmt::format("CAN FD frames are to be sent, but '{}' is set up for classic CAN", interface),
                     fmt::format("ip link set {} up type can bitrate RATE dbitrate RATE fd on", interface)};
    }
    return {};
}

bool set_option(const UniqueFd& socket, int level, int name, int value) {
    return ::setsockopt(socket.get(), level, name, &value, sizeof value) == 0;
}

bool set_filters(const UniqueFd& socket, const SocketOptions& options) {
    std::vector<can_filter> filters;
    if (!options.filters) filters.push_back({0, 0});
    for (const auto& [id, extended, mask] :
         coarsen(options.filters.value_or(std::vector<detail::MessageId>{}), CAN_RAW_FILTER_MAX)) {
        filters.push_back({id | (extended ? CAN_EFF_FLAG : 0U), mask | CAN_EFF_FLAG});
    }
    const auto bytes = static_cast<socklen_t>(filters.size() * sizeof(can_filter));
    return ::setsockopt(socket.get(), SOL_CAN_RAW, CAN_RAW_FILTER, filters.data(), bytes) == 0;
}

}  // namespace

std::vector<detail::MessageId> coarsen(std::vector<detail::MessageId> wanted, std::size_t limit) {
    for (std::uint32_t kept = CAN_EFF_MASK;; kept <<= 1U) {
        for (detail::MessageId& filter : wanted)
            filter = {filter.id & filter.mask & kept, filter.extended, filter.mask & kept};
        std::ranges::sort(wanted);
        wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
        if (wanted.size() <= limit) return wanted;
    }
}

bool bind_can_socket(const UniqueFd& socket, int index, const SocketOptions& options) {
    sockaddr_can address{};
    address.can_family = AF_CAN;
    address.can_ifindex = index;
    return set_filters(socket, options) &&
           ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

int request_hardware_stamps(const UniqueFd& socket, const std::string& interface) {
    // mttcan refuses to stamp what it sends. The drivers that insist on that stamp without being asked.
    hwtstamp_config config{.flags = 0, .tx_type = HWTSTAMP_TX_OFF, .rx_filter = HWTSTAMP_FILTER_ALL};
    ifreq request{};
    interface.copy(request.ifr_name, IFNAMSIZ - 1);
    request.ifr_data = reinterpret_cast<char*>(&config);
    return ::ioctl(socket.get(), SIOCSHWTSTAMP, &request) == 0 ? 0 : errno;
}

int bound_index(const UniqueFd& socket) {
    sockaddr_can address{};
    socklen_t size = sizeof address;
    ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
    return address.can_ifindex;
}

Result<UniqueFd> open_can_socket(const std::string& interface, const SocketOptions& options) {
    const unsigned index = ::if_nametoindex(interface.c_str());
    if (index == 0) {
        return Error{fmt::format("there is no CAN interface '{}'", interface),
                     "`ip link show type can` lists them; choose one with --interface CHANNEL=NAME, or run from a "
                     "recording with --replay LOG"};
    }
    UniqueFd socket{::socket(PF_CAN, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, CAN_RAW)};
    if (!socket) {
        return Error{fmt::format("cannot open a CAN socket for '{}': {}", interface, errno_text(errno)),
                     "load SocketCAN: modprobe can-raw"};
    }
    // Bus errors are left out: a loose wire reports thousands a second.
    constexpr int error_classes = CAN_ERR_TX_TIMEOUT | CAN_ERR_CRTL | CAN_ERR_TRX | CAN_ERR_BUSOFF | CAN_ERR_RESTARTED;
    // Room for a burst. Without the right to force it, the system's limit applies.
    constexpr int receive_bytes = 1 << 20;
    if (!set_option(socket, SOL_SOCKET, SO_RCVBUFFORCE, receive_bytes)) {
        set_option(socket, SOL_SOCKET, SO_RCVBUF, receive_bytes);
    }
    constexpr int hardware_stamps = SOF_TIMESTAMPING_RX_HARDWARE | SOF_TIMESTAMPING_RAW_HARDWARE;
    // The smallest send buffer: a frame in the kernel can be neither overtaken nor withdrawn.
    if (!set_option(socket, SOL_SOCKET, SO_SNDBUF, 0) || !set_option(socket, SOL_SOCKET, SO_TIMESTAMPNS, 1) ||
        (options.hardware_timestamps && !set_option(socket, SOL_SOCKET, SO_TIMESTAMPING, hardware_stamps)) ||
        !set_option(socket, SOL_SOCKET, SO_RXQ_OVFL, 1) || !set_option(socket, SOL_CAN_RAW, CAN_RAW_FD_FRAMES, 1) ||
        !set_option(socket, SOL_CAN_RAW, CAN_RAW_RECV_OWN_MSGS, options.tx_depth > 0 ? 1 : 0) ||
        !set_option(socket, SOL_CAN_RAW, CAN_RAW_ERR_FILTER, error_classes) ||
        !bind_can_socket(socket, static_cast<int>(index), options)) {
        return Error{fmt::format("cannot use '{}' as a CAN interface: {}", interface, errno_text(errno)),
                     "`ip link show type can` lists the CAN interfaces"};
    }
    EXECUTOR_TRY(check_interface(socket.get(), interface, options.sends_fd));
    return socket;
}

}  // namespace executor::can
