#include "src/support/control_socket.hpp"

#include <fmt/core.h>
#include <grp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <span>

namespace executor {
namespace {

constexpr std::string_view control_prefix = "executor-control/";

/// An abstract name, which needs no folder and goes with its process.
int with_control_address(std::string_view system, int socket, decltype(&::connect) call) {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    const std::string name = fmt::format("{}{}", control_prefix, system);
    const std::size_t length = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
    return call(socket, reinterpret_cast<const sockaddr*>(&address),
                static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length));
}

}  // namespace

Result<UniqueFd> listen_for_control(std::string_view system) {
    UniqueFd socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
    if (socket && with_control_address(system, socket.get(), ::bind) == 0 && ::listen(socket.get(), 8) == 0)
        return socket;
    if (errno == EADDRINUSE) return Error{fmt::format("another '{}' is running", system), "stop that one first"};
    return Error{"cannot make a socket: " + errno_text(errno), "raise `ulimit -n`"};
}

Result<UniqueFd> connect_to_control(std::string_view system) {
    UniqueFd socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
    if (socket && with_control_address(system, socket.get(), ::connect) == 0) return socket;
    return Error{fmt::format("cannot reach '{}': {}", system, errno_text(errno)), "check that it still runs"};
}

std::vector<std::string> controllable_systems() {
    std::vector<std::string> systems;
    std::ifstream sockets{"/proc/net/unix"};
    const std::string mark = fmt::format(" @{}", control_prefix);
    for (std::string line; std::getline(sockets, line);) {
        const std::size_t start = line.find(mark);
        if (start == std::string::npos) continue;
        std::string name = line.substr(start + mark.size());
        if (std::ranges::count(systems, name) == 0) systems.push_back(std::move(name));
    }
    return systems;
}

bool is_trusted_peer(int socket, std::string_view group) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return false;
    if (peer.uid == 0 || peer.uid == ::geteuid()) return true;
    struct group entry {};
    struct group* found = nullptr;
    std::vector<char> names(std::size_t{1} << 16U);
    if (!group.empty()) ::getgrnam_r(std::string{group}.c_str(), &entry, names.data(), names.size(), &found);
    if (found == nullptr) return false;
    std::array<gid_t, 1024> groups{};
    size = sizeof groups;
    if (::getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups.data(), &size) != 0) size = 0;
    return peer.gid == entry.gr_gid ||
           std::ranges::count(std::span{groups}.first(size / sizeof(gid_t)), entry.gr_gid) > 0;
}

}  // namespace executor
