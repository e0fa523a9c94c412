#include "can/channel/socket_can_bus.hpp"

#include <fmt/format.h>
#include <linux/can.h>
#include <linux/can/error.h>
#include <linux/can/raw.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "src/core/unique_fd.hpp"
#include "src/monitor/counter.hpp"

namespace executor::can {
namespace {

Frame from_kernel(const canfd_frame& raw, std::size_t size) noexcept {
    Frame frame;
    frame.id = raw.can_id & CAN_EFF_MASK;
    frame.error = (raw.can_id & CAN_ERR_FLAG) != 0;
    frame.extended = (raw.can_id & CAN_EFF_FLAG) != 0;
    frame.remote = (raw.can_id & CAN_RTR_FLAG) != 0;
    frame.fd = size == CANFD_MTU;
    frame.bit_rate_switch = frame.fd && (raw.flags & CANFD_BRS) != 0;
    frame.error_state = frame.fd && (raw.flags & CANFD_ESI) != 0;
    frame.length = std::min<std::uint8_t>(raw.len, frame.fd ? CANFD_MAX_DLEN : CAN_MAX_DLEN);
    std::memcpy(frame.data.data(), raw.data, frame.length);
    return frame;
}

class SocketCanBus final : public IBus {
public:
    explicit SocketCanBus(UniqueFd socket) : socket_{std::move(socket)} {}

    std::size_t receive(std::span<Frame> frames) noexcept override {
        const std::size_t most = std::min(frames.size(), batch);
        for (std::size_t i = 0; i < most; ++i) {
            Buffer& buffer = buffers_[i];
            buffer.vector = {&buffer.frame, sizeof buffer.frame};
            msghdr& header = headers_[i].msg_hdr;
            header.msg_iov = &buffer.vector;
            header.msg_iovlen = 1;
            header.msg_control = buffer.control.data();
            header.msg_controllen = buffer.control.size();
        }
        const int count =
            ::recvmmsg(socket_.get(), headers_.data(), static_cast<unsigned>(most), MSG_DONTWAIT, nullptr);
        if (count <= 0) {
            if (errno != EAGAIN && errno != EINTR) errors_.add();
            return 0;
        }
        const Time now = monotonic_now();
        const Duration wall_now = std::chrono::system_clock::now().time_since_epoch();
        for (std::size_t i = 0; i < static_cast<std::size_t>(count); ++i) {
            // The kernel stamps with the wall clock, which may step. The clamp keeps arrivals in order and in the past.
            const Duration age = wall_now - read_control(headers_[i].msg_hdr, wall_now);
            last_arrival_ = std::clamp(now - age, last_arrival_, now);
            frames[i] = from_kernel(buffers_[i].frame, headers_[i].msg_len);
            frames[i].time = last_arrival_;
        }
        return static_cast<std::size_t>(count);
    }

    SendResult send(const Frame& frame) noexcept override {
        canfd_frame raw{};
        raw.can_id = frame.id | (frame.extended ? CAN_EFF_FLAG : 0U) | (frame.remote ? CAN_RTR_FLAG : 0U);
        raw.len = frame.length;
        raw.flags = frame.bit_rate_switch ? CANFD_BRS : 0;
        std::memcpy(raw.data, frame.data.data(), frame.length);
        if (::send(socket_.get(), &raw, frame.fd ? CANFD_MTU : CAN_MTU, MSG_DONTWAIT) > 0) return SendResult::sent;
        return errno == ENOBUFS || errno == EAGAIN ? SendResult::busy : SendResult::failed;
    }

    [[nodiscard]] int descriptor() const noexcept override { return socket_.get(); }
    [[nodiscard]] std::uint64_t overflows() const noexcept override { return overflows_.value(); }
    [[nodiscard]] std::uint64_t errors() const noexcept override { return errors_.value(); }

private:
    static constexpr std::size_t batch = 16;

    struct Buffer {
        canfd_frame frame{};
        iovec vector{};
        alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(timespec)) + CMSG_SPACE(sizeof(std::uint32_t))> control{};
    };

    /// Takes in the kernel's count of drops, and returns the frame's wall-clock stamp.
    Duration read_control(msghdr& header, Duration stamp) noexcept {
        for (cmsghdr* item = CMSG_FIRSTHDR(&header); item != nullptr; item = CMSG_NXTHDR(&header, item)) {
            if (item->cmsg_type == SO_TIMESTAMPNS) {
                timespec time{};
                std::memcpy(&time, CMSG_DATA(item), sizeof time);
                stamp = to_duration(time);
            } else if (item->cmsg_type == SO_RXQ_OVFL) {
                std::uint32_t drops = 0;
                std::memcpy(&drops, CMSG_DATA(item), sizeof drops);
                overflows_.add(drops - std::exchange(kernel_drops_, drops));
            }
        }
        return stamp;
    }

    UniqueFd socket_;
    std::array<Buffer, batch> buffers_{};
    std::array<mmsghdr, batch> headers_{};
    Time last_arrival_ = monotonic_now();
    std::uint32_t kernel_drops_ = 0;
    monitor::Counter overflows_;
    monitor::Counter errors_;
};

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

}  // namespace

Result<std::unique_ptr<IBus>> open_socket_can(const std::string& interface, bool sends_fd) {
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
    constexpr int error_classes = CAN_ERR_MASK & ~(CAN_ERR_BUSERROR | CAN_ERR_PROT | CAN_ERR_ACK | CAN_ERR_LOSTARB);
    // Room for a burst. Without the right to force it, the system's limit applies.
    constexpr int receive_bytes = 1 << 20;
    if (!set_option(socket, SOL_SOCKET, SO_RCVBUFFORCE, receive_bytes)) {
        set_option(socket, SOL_SOCKET, SO_RCVBUF, receive_bytes);
    }
    sockaddr_can address{};
    address.can_family = AF_CAN;
    address.can_ifindex = static_cast<int>(index);
    // The smallest send buffer: a frame in the kernel can be neither overtaken nor withdrawn.
    if (!set_option(socket, SOL_SOCKET, SO_SNDBUF, 0) || !set_option(socket, SOL_SOCKET, SO_TIMESTAMPNS, 1) ||
        !set_option(socket, SOL_SOCKET, SO_RXQ_OVFL, 1) || !set_option(socket, SOL_CAN_RAW, CAN_RAW_FD_FRAMES, 1) ||
        !set_option(socket, SOL_CAN_RAW, CAN_RAW_ERR_FILTER, error_classes) ||
        ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
        return Error{fmt::format("cannot use '{}' as a CAN interface: {}", interface, errno_text(errno)),
                     "`ip link show type can` lists the CAN interfaces"};
    }
    EXECUTOR_TRY(check_interface(socket.get(), interface, sends_fd));
    return std::make_unique<SocketCanBus>(std::move(socket));
}

}  // namespace executor::can
