#include "src/dds/participant.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <filesystem>
#include <map>
#include <mutex>

#include <dds/ddsrt/log.h>
#include <fmt/format.h>

#include "src/dds/peers.hpp"
#include "src/rt/this_thread.hpp"
#include "src/support/text.hpp"

namespace executor::dds {
namespace {

struct CycloneLog {
    std::mutex mutex;
    Participant::Warnings warnings;
    std::string first;  // since it was cleared; at a failure, this names the cause
};

CycloneLog& cyclone_log() {
    static auto* const log = new CycloneLog;  // Cyclone's threads may outlast main
    return *log;
}

void keep_line(void* /*unused*/, const dds_log_data_t* line) {
    CycloneLog& log = cyclone_log();
    const std::string_view text = trim({line->message, line->size});
    if (text.find("not multicast-capable") != std::string_view::npos) return;  // as loopback never is
    const std::lock_guard lock{log.mutex};
    ++log.warnings.count;
    log.warnings.last = excerpt(text.substr(0, text.find('\n')), 300);
    if (log.first.empty()) log.first = log.warnings.last;
}

std::string take_first_line() {
    const std::lock_guard lock{cyclone_log().mutex};
    return std::exchange(cyclone_log().first, {});
}

/// Of several texts, a later one overrides an earlier.
std::string configuration_of(const Participant::Settings& settings) {
    // Peers find each other soon after a long outage. The receive buffer is as large as the kernel allows.
    constexpr std::string_view defaults = R"(<Discovery><SPDPInterval>1s</SPDPInterval></Discovery>
<Internal><SocketReceiveBufferSize max="16MiB"/><WriterLingerDuration>0s</WriterLingerDuration></Internal>)";
    // Further receiving threads are ended by a packet, which never comes once the interface has gone.
    const std::string fixed = fmt::format(
        R"(<General><Transport>udp</Transport><Interfaces><NetworkInterface name="{}"/></Interfaces></General>
<SharedMemory><Enable>false</Enable></SharedMemory>
<Internal><MultipleReceiveThreads>false</MultipleReceiveThreads><MaxSampleSize>{}B</MaxSampleSize></Internal>)",
        settings.interface, std::max<std::size_t>(settings.largest_message, 1U << 17U));
    constexpr std::string_view whole = "<CycloneDDS><Domain>{}</Domain></CycloneDDS>";
    return fmt::format(whole, defaults) + ',' + (settings.cyclone.empty() ? "" : settings.cyclone + ',') +
           fmt::format(whole, fixed);
}

/// The descriptor of each, by its inode.
std::map<ino_t, int> udp_sockets() {
    std::map<ino_t, int> sockets;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd", ignored}) {
        const int fd = std::stoi(entry.path().filename());
        int protocol = 0;
        socklen_t size = sizeof protocol;
        struct stat status {};
        if (::getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &size) == 0 && protocol == IPPROTO_UDP &&
            ::fstat(fd, &status) == 0)
            sockets[status.st_ino] = fd;
    }
    return sockets;
}

/// Cyclone sends through the interface that it is given, but listens on all.
Result<void> bind_new_sockets(const std::map<ino_t, int>& earlier, const std::string& interface) {
    for (const auto& [inode, fd] : udp_sockets()) {
        if (earlier.contains(inode)) continue;
        if (::setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, interface.data(), static_cast<socklen_t>(interface.size())) !=
            0) {
            return Error{
                fmt::format("DDS cannot be confined to '{}': {}", interface, std::generic_category().message(errno)),
                "before Linux 5.7, this needs CAP_NET_RAW"};
        }
    }
    return {};
}

}  // namespace

Result<std::unique_ptr<Participant>> Participant::create(const Settings& settings) {
    dds_set_log_sink(keep_line, nullptr);
    take_first_line();
    const auto failure = [&](dds_return_t code) {
        const std::string line = take_first_line();
        return Error{"Cyclone DDS does not start: " + (line.empty() ? dds_strretcode(code) : line),
                     settings.cyclone.empty() ? "`ip address` shows the interface"
                                              : "check the configuration that it was given"};
    };
    std::unique_ptr<Participant> made{new Participant};
    const auto earlier = udp_sockets();
    const rt::OnCores inherited{settings.cores};
    made->domain_ = dds_create_domain(settings.domain, configuration_of(settings).c_str());
    if (made->domain_ < 0) return failure(made->domain_);
    EXECUTOR_TRY(bind_new_sockets(earlier, settings.interface));

    const QosHandle qos = make_qos();
    dds_qset_entity_name(qos.get(), settings.name.c_str());
    made->entity_ = dds_create_participant(settings.domain, qos.get(), nullptr);
    if (made->entity_ < 0) return failure(made->entity_);
    made->is_secure_ = has_identity(made->entity_);
    if (!made->is_secure_ && settings.cyclone.find("<Security") != std::string::npos) {
        return Error{"the configuration of Cyclone DDS has <Security>, but that is not in effect",
                     fmt::format("put it in <Domain Id=\"any\">, or in that of domain {}", settings.domain)};
    }
    return made;
}

Participant::~Participant() {
    if (domain_ > 0) dds_delete(domain_);
}

Participant::Warnings Participant::warnings() {
    const std::lock_guard lock{cyclone_log().mutex};
    return cyclone_log().warnings;
}

}  // namespace executor::dds
