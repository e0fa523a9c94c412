#include "src/support/line_socket.hpp"

#include <poll.h>
#include <sched.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace executor {

std::optional<std::string_view> LineSocket::read(Time deadline) {
    // In lockstep the answer is usually quicker than a sleep and a wake-up.
    const Time spin_until = monotonic_now() + std::chrono::microseconds{100};
    while (true) {
        if (const std::size_t end = buffer_.find('\n', taken_); end != std::string::npos) {
            const std::size_t begin = std::exchange(taken_, end + 1);
            return std::string_view{buffer_}.substr(begin, end - begin);
        }
        buffer_.erase(0, std::exchange(taken_, 0));
        if (buffer_.size() > longest_line) is_closed_ = true;
        if (buffer_.size() <= longest_line && fill()) continue;
        const Time now = monotonic_now();
        if (is_closed_ || now >= deadline) return std::nullopt;
        now < spin_until ? void(::sched_yield()) : wait(POLLIN, deadline);
    }
}

void LineSocket::write(std::string_view text, Time deadline) {
    while (!text.empty() && !is_closed_) {
        const ssize_t count = ::send(socket_.get(), text.data(), text.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count >= 0) {
            text.remove_prefix(static_cast<std::size_t>(count));
        } else if ((errno != EAGAIN && errno != EINTR) || monotonic_now() >= deadline) {
            is_closed_ = true;
        } else if (!fill()) {
            wait(POLLIN | POLLOUT, deadline);
        }
    }
}

void LineSocket::hang_up() const noexcept { ::shutdown(socket_.get(), SHUT_RDWR); }

bool LineSocket::fill() {
    std::array<char, 16384> bytes;  // NOLINT(*-member-init): only what is read is used
    const ssize_t count = ::recv(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (count > 0) buffer_.append(bytes.data(), static_cast<std::size_t>(count));
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) is_closed_ = true;
    return count > 0;
}

void LineSocket::wait(short events, Time deadline) const {
    pollfd wanted{socket_.get(), events, 0};
    const timespec left = to_timespec(Time{std::max(deadline - monotonic_now(), Duration::zero())});
    ::ppoll(&wanted, 1, &left, nullptr);
}

}  // namespace executor
