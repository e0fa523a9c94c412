#include "can/bus/socket_can_bus.hpp"

#include <fmt/format.h>
#include <linux/can.h>
#include <linux/can/error.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <utility>

#include <executor/channel/detail/config.hpp>

#include "can/bus/confirmations.hpp"
#include "can/bus/hardware_clock.hpp"
#include "can/bus/netlink.hpp"
#include "can/bus/recovery_report.hpp"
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
    SocketCanBus(UniqueFd socket, std::string name, SocketOptions options)
        : socket_{std::move(socket)}, name_{std::move(name)}, options_{std::move(options)} {
        ask_for_stamps();
    }

    std::size_t receive(std::span<Frame> frames) noexcept override {
        if (const auto report = frames.empty() ? std::nullopt : recovery_.take()) [[unlikely]] {
            frames[0] = *report;
            frames[0].time = options_.clock.from_monotonic(last_arrival_);
            return 1;
        }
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
            note_failure(errno);
            confirmations_.note_read(Time{}, false);
            return 0;
        }
        // In this order, a preemption between the two makes a stamp late, never early.
        const Duration wall_now = std::chrono::system_clock::now().time_since_epoch();
        const Time now = monotonic_now();
        const Duration wall_offset = wall_now - now.time_since_epoch();
        if (std::chrono::abs(wall_offset - std::exchange(wall_offset_, wall_offset)) > std::chrono::microseconds{500}) {
            distrusted_until_ = now;  // the wall clock has stepped, perhaps after these frames were stamped
        }
        std::size_t taken = 0;
        for (mmsghdr& header : std::span{headers_}.first(static_cast<std::size_t>(count))) {
            const Stamps stamps = read_control(header.msg_hdr, wall_now);
            if ((header.msg_hdr.msg_flags & MSG_CONFIRM) != 0) {
                confirmations_.confirmed();
                continue;
            }
            // The kernel stamps with the wall clock, which may step. The clamp keeps arrivals in order and in the past.
            last_arrival_ = std::clamp(refine(now - (wall_now - stamps.kernel), stamps.hardware), last_arrival_, now);
            Frame& frame = frames[taken++] =
                from_kernel(*static_cast<canfd_frame*>(header.msg_hdr.msg_iov->iov_base), header.msg_len);
            frame.time = options_.clock.from_monotonic(last_arrival_);
            if (frame.error) note_error_frame(frame);
        }
        confirmations_.note_read(now, static_cast<std::size_t>(count) == most);
        return taken;
    }

    void set_unread(bool is_unread) noexcept override { confirmations_.set_unread(is_unread); }

    SendResult send(const Frame& frame) noexcept override {
        canfd_frame raw{};
        raw.can_id = frame.id | (frame.extended ? CAN_EFF_FLAG : 0U) | (frame.remote ? CAN_RTR_FLAG : 0U);
        raw.len = frame.length;
        raw.flags = frame.bit_rate_switch ? CANFD_BRS : 0;
        std::memcpy(raw.data, frame.data.data(), frame.length);
        const Time now = options_.tx_depth > 0 ? monotonic_now() : Time{};
        if (options_.tx_depth > 0 && !confirmations_.reserve(now)) return SendResult::busy;
        if (::send(socket_.get(), &raw, frame.fd ? CANFD_MTU : CAN_MTU, MSG_DONTWAIT) > 0) {
            confirmations_.sent(now);
            return SendResult::sent;
        }
        confirmations_.confirmed();
        note_failure(errno);
        return errno == ENOBUFS || errno == EAGAIN ? SendResult::busy : SendResult::failed;
    }

    [[nodiscard]] int descriptor() const noexcept override { return socket_.get(); }
    [[nodiscard]] std::uint64_t overflows() const noexcept override { return overflows_.value(); }
    [[nodiscard]] std::uint64_t errors() const noexcept override { return errors_.value(); }
    [[nodiscard]] Link link() const noexcept override { return link_.load(std::memory_order_relaxed); }
    void restart() noexcept override { wants_restart_.store(true, std::memory_order_relaxed); }

    Result<void> maintain() override {
        if (!netlink_) {
            auto opened = Netlink::open();
            EXECUTOR_TRY(opened);
            netlink_ = std::move(*opened);
        }
        Link known = link();
        const RecoveryReport::Known reported = recovery_.known();
        const auto found = netlink_->find(name_);
        EXECUTOR_TRY(found);
        // The socket outlives its interface, so the channel's thread never has to change descriptors.
        if (found->index != 0 && found->index != bound_index(socket_) &&
            !bind_can_socket(socket_, found->index, options_)) {
            return Error{fmt::format("cannot use the new '{}': {}", name_, errno_text(errno))};
        }
        if (found->state) recovery_.compare(reported, *found->state);
        if (found->link == Link::up && known > Link::no_carrier) ask_for_stamps();
        // What the channel has learnt meanwhile is newer.
        link_.compare_exchange_strong(known, found->link, std::memory_order_relaxed);
        if (wants_restart_.exchange(false, std::memory_order_relaxed) && found->link == Link::no_carrier) {
            EXECUTOR_TRY(restart_controller(found->index));
        }
        if (!lacks_hardware_stamps_.load(std::memory_order_relaxed)) return {};
        return Error{fmt::format("'{}' gives no hardware time stamps, so the kernel's stand in", name_),
                     stamps_refusal_ == EPERM ? "grant CAP_NET_ADMIN, which switching them on needs"
                                              : "remove 'timestamps: hardware'"};
    }

private:
    static constexpr std::size_t batch = detail::read_batch;

    struct Buffer {
        canfd_frame frame{};
        iovec vector{};
        alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(timespec)) + CMSG_SPACE(3 * sizeof(timespec)) +
                                              CMSG_SPACE(sizeof(std::uint32_t))> control{};
    };

    struct Stamps {
        Duration kernel;      ///< by the wall clock
        Duration hardware{};  ///< zero if there is none
    };

    void ask_for_stamps() {
        if (options_.hardware_timestamps) stamps_refusal_ = request_hardware_stamps(socket_, name_);
    }

    Result<void> restart_controller(int index) {
        const int code = netlink_->restart(index);
        // Otherwise the kernel restarts it by itself, or already has.
        if (code == 0 || code == EINVAL || code == EBUSY) return {};
        return Error{
            fmt::format("cannot restart '{}': {}", name_, errno_text(code)),
            fmt::format("grant CAP_NET_ADMIN, or leave it to the kernel: ip link set {} type can restart-ms 100",
                        name_)};
    }

    void note_failure(int code) noexcept {
        if (code == ENETDOWN) link_.store(Link::down, std::memory_order_relaxed);
        if (code == ENODEV || code == ENXIO) link_.store(Link::unplugged, std::memory_order_relaxed);
    }

    void note_error_frame(const Frame& frame) noexcept {
        recovery_.note(frame);
        if ((frame.id & CAN_ERR_BUSOFF) != 0) link_.store(Link::no_carrier, std::memory_order_relaxed);
        if ((frame.id & CAN_ERR_RESTARTED) != 0) link_.store(Link::up, std::memory_order_relaxed);
    }

    Time refine(Time kernel, Duration hardware) noexcept {
        if (!options_.hardware_timestamps) return kernel;
        if (hardware != Duration::zero())
            return kernel > distrusted_until_ ? hardware_clock_.to_host(hardware, kernel) : kernel;
        // Even a driver that has them leaves them off some error frames.
        if (hardware_clock_.is_unused()) lacks_hardware_stamps_.store(true, std::memory_order_relaxed);
        return kernel;
    }

    /// Also takes in the kernel's count of drops.
    Stamps read_control(msghdr& header, Duration wall_now) noexcept {
        Stamps stamps{wall_now};
        for (cmsghdr* item = CMSG_FIRSTHDR(&header); item != nullptr; item = CMSG_NXTHDR(&header, item)) {
            if (item->cmsg_type == SO_TIMESTAMPNS) {
                timespec time{};
                std::memcpy(&time, CMSG_DATA(item), sizeof time);
                stamps.kernel = to_duration(time);
            } else if (item->cmsg_type == SO_TIMESTAMPING) {
                std::array<timespec, 3> times{};
                std::memcpy(times.data(), CMSG_DATA(item), sizeof times);
                stamps.hardware = to_duration(times[2]);
            } else if (item->cmsg_type == SO_RXQ_OVFL) {
                std::uint32_t drops = 0;
                std::memcpy(&drops, CMSG_DATA(item), sizeof drops);
                overflows_.add(drops - std::exchange(kernel_drops_, drops));
            }
        }
        return stamps;
    }

    UniqueFd socket_;
    std::string name_;
    SocketOptions options_;
    std::optional<Netlink> netlink_;
    std::atomic<Link> link_{Link::up};
    std::atomic<bool> wants_restart_{false};
    std::atomic<bool> lacks_hardware_stamps_{false};
    int stamps_refusal_ = 0;
    RecoveryReport recovery_;
    Confirmations confirmations_{options_.tx_depth};
    HardwareClock hardware_clock_;
    Duration wall_offset_{};
    Time distrusted_until_{};
    std::array<Buffer, batch> buffers_{};
    std::array<mmsghdr, batch> headers_{};
    Time last_arrival_ = monotonic_now();
    std::uint32_t kernel_drops_ = 0;
    monitor::Counter overflows_;
    monitor::Counter errors_;
};

}  // namespace

Result<std::unique_ptr<IBus>> open_socket_can(const std::string& interface, SocketOptions options) {
    auto socket = open_can_socket(interface, options);
    EXECUTOR_TRY(socket);
    return std::make_unique<SocketCanBus>(std::move(*socket), interface, std::move(options));
}

}  // namespace executor::can
