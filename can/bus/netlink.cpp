#include "can/bus/netlink.hpp"

#include <fmt/core.h>
#include <libmnl/libmnl.h>
#include <linux/can.h>
#include <linux/can/netlink.h>
#include <linux/if.h>
#include <linux/rtnetlink.h>
#include <net/if_arp.h>

#include <array>
#include <cerrno>

namespace executor::can {
namespace {

/// A request about one interface, and then its answer.
struct Exchange {
    Exchange(std::uint16_t type, std::uint16_t flags, int index) : header{mnl_nlmsg_put_header(buffer.data())} {
        header->nlmsg_type = type;
        header->nlmsg_flags = NLM_F_REQUEST | flags;
        static_cast<ifinfomsg*>(mnl_nlmsg_put_extra_header(header, sizeof(ifinfomsg)))->ifi_index = index;
    }

    /// Returns 0, or an errno.
    int run(mnl_socket* socket) {
        if (mnl_socket_sendto(socket, header, header->nlmsg_len) < 0) return errno;
        const ssize_t size = mnl_socket_recvfrom(socket, buffer.data(), buffer.size());
        return size < 0 || mnl_cb_run(header, static_cast<std::size_t>(size), 0, 0, nullptr, nullptr) < 0 ? errno : 0;
    }

    alignas(nlmsghdr) std::array<char, 8192> buffer{};
    nlmsghdr* header;
};

/// The payload of one among `attributes`, or nothing.
std::string_view attribute(std::string_view attributes, std::uint16_t type) {
    const auto left = [&](const nlattr* each) {
        return static_cast<int>(attributes.end() - reinterpret_cast<const char*>(each));
    };
    for (const auto* each = reinterpret_cast<const nlattr*>(attributes.data()); mnl_attr_ok(each, left(each));
         each = mnl_attr_next(each)) {
        if (mnl_attr_get_type(each) == type)
            return {static_cast<const char*>(mnl_attr_get_payload(each)), mnl_attr_get_payload_len(each)};
    }
    return {};
}

/// Zero if it has none.
std::uint32_t word_of(std::string_view payload, std::size_t position = 0) {
    std::uint32_t word = 0;
    payload.copy(reinterpret_cast<char*>(&word), sizeof word, std::min(position * sizeof word, payload.size()));
    return word;
}

std::string_view attributes_of(const Exchange& answer) {
    return {static_cast<const char*>(mnl_nlmsg_get_payload_offset(answer.header, sizeof(ifinfomsg))),
            static_cast<const char*>(mnl_nlmsg_get_payload_tail(answer.header))};
}

/// Nothing unless it is a CAN controller.
std::string_view can_attributes_of(const Exchange& answer) {
    const std::string_view info = attribute(attributes_of(answer), IFLA_LINKINFO);
    return attribute(info, IFLA_INFO_KIND).starts_with("can") ? attribute(info, IFLA_INFO_DATA) : "";
}

Result<Netlink::Interface> look_up(Exchange& exchange, mnl_socket* socket, const std::string& name) {
    if (name.size() >= IFNAMSIZ) return Netlink::Interface{};
    mnl_attr_put_strz(exchange.header, IFLA_IFNAME, name.c_str());
    const int code = exchange.run(socket);
    if (code == ENODEV) return Netlink::Interface{};
    if (code != 0) return Error{fmt::format("cannot look '{}' up: {}", name, errno_text(code))};
    const auto& found = *static_cast<const ifinfomsg*>(mnl_nlmsg_get_payload(exchange.header));
    if ((found.ifi_flags & IFF_UP) == 0) return Netlink::Interface{found.ifi_index, Link::down};
    const std::string_view state = attribute(can_attributes_of(exchange), IFLA_CAN_STATE);
    // IFF_RUNNING follows the carrier up to a second late.
    return Netlink::Interface{found.ifi_index, (found.ifi_flags & IFF_LOWER_UP) != 0 ? Link::up : Link::no_carrier,
                              state.empty() ? std::nullopt : std::optional{word_of(state)}};
}

}  // namespace

Result<Netlink> Netlink::open() {
    Socket socket{mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC), mnl_socket_close};
    if (socket && mnl_socket_bind(socket.get(), 0, MNL_SOCKET_AUTOPID) == 0) return Netlink{std::move(socket)};
    return Error{"cannot watch the network interfaces: " + errno_text(errno), "allow this program AF_NETLINK sockets"};
}

Result<Netlink::Interface> Netlink::find(const std::string& name) {
    Exchange exchange{RTM_GETLINK, 0, 0};
    return look_up(exchange, socket_.get(), name);
}

Result<Netlink::Settings> Netlink::settings_of(const std::string& name) {
    Exchange exchange{RTM_GETLINK, 0, 0};
    const auto found = look_up(exchange, socket_.get(), name);
    EXECUTOR_TRY(found);
    if (found->link == Link::unplugged) return Settings{};
    const std::string_view all = attributes_of(exchange);
    const std::string_view can = can_attributes_of(exchange);
    return Settings{
        .link = found->link,
        .is_can = static_cast<const ifinfomsg*>(mnl_nlmsg_get_payload(exchange.header))->ifi_type == ARPHRD_CAN,
        .is_virtual = can.empty(),
        .takes_fd = word_of(attribute(all, IFLA_MTU)) >= CANFD_MTU,
        .bitrate = word_of(attribute(can, IFLA_CAN_BITTIMING)),
        .data_bitrate = word_of(attribute(can, IFLA_CAN_DATA_BITTIMING)),
        .sample_point = word_of(attribute(can, IFLA_CAN_BITTIMING), 1),
        .data_sample_point = word_of(attribute(can, IFLA_CAN_DATA_BITTIMING), 1),
        .listens_only = (word_of(attribute(can, IFLA_CAN_CTRLMODE), 1) & CAN_CTRLMODE_LISTENONLY) != 0,
        .restart_ms = word_of(attribute(can, IFLA_CAN_RESTART_MS)),
        .queue_length = word_of(attribute(all, IFLA_TXQLEN))};
}

int Netlink::restart(int index) {
    Exchange exchange{RTM_NEWLINK, NLM_F_ACK, index};
    nlattr* const info = mnl_attr_nest_start(exchange.header, IFLA_LINKINFO);
    mnl_attr_put_strz(exchange.header, IFLA_INFO_KIND, "can");
    nlattr* const data = mnl_attr_nest_start(exchange.header, IFLA_INFO_DATA);
    mnl_attr_put_u32(exchange.header, IFLA_CAN_RESTART, 1);
    mnl_attr_nest_end(exchange.header, data);
    mnl_attr_nest_end(exchange.header, info);
    return exchange.run(socket_.get());
}

}  // namespace executor::can
