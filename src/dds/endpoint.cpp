#include "src/dds/endpoint.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include "src/ros/msg_text.hpp"
#include "src/support/text.hpp"

namespace executor::dds {
namespace {

constexpr std::size_t most_listed = 12;

std::string hash_of(const ros::Layout& message) {
    const std::string description = ros::description_of(message);
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<const unsigned char*>(description.data()), description.size(), digest.data());
    return fmt::format("RIHS01_{:02x}", fmt::join(digest, ""));
}

}  // namespace

Endpoint::Endpoint(const detail::EndpointConfig& config, std::string_view name, const ros::Layout& data, Role role)
    : config_{config},
      name_{name},
      wire_{data},
      role_{role},
      topic_name_{fmt::format("rt{}", config.name)},
      type_hash_{hash_of(wire_.message())} {}

Result<void> Endpoint::attach(dds_entity_t participant, Discovery& discovery) {
    discovery_ = &discovery;
    const QosHandle qos = make_qos();
    const auto depth = static_cast<std::int32_t>(config_.qos.depth);
    // Since only the last ones are kept, a writer never waits for a reader.
    dds_qset_history(qos.get(), DDS_HISTORY_KEEP_LAST, depth);
    dds_qset_reliability(qos.get(), config_.qos.is_reliable ? DDS_RELIABILITY_RELIABLE : DDS_RELIABILITY_BEST_EFFORT,
                         0);
    if (config_.qos.is_transient_local) {
        dds_qset_durability(qos.get(), DDS_DURABILITY_TRANSIENT_LOCAL);
        dds_qset_durability_service(qos.get(), 0, DDS_HISTORY_KEEP_LAST, depth, DDS_LENGTH_UNLIMITED,
                                    DDS_LENGTH_UNLIMITED, DDS_LENGTH_UNLIMITED);
    }
    dds_qset_writer_data_lifecycle(qos.get(), false);
    const std::string user_data = "typehash=" + type_hash_ + ';';
    dds_qset_userdata(qos.get(), user_data.data(), user_data.size());

    const dds_entity_t topic = create_raw_topic(participant, topic_name_, wire_.dds_name(), type_);
    const dds_entity_t entity = topic < 0 ? topic : create(participant, topic, qos.get());
    entity_ = std::max(entity, 0);
    if (entity > 0) return {};
    return Error{fmt::format("DDS refuses the topic {}: {}", config_.name, dds_strretcode(entity)),
                 fmt::format("with DDS Security, the permissions must allow '{}'", topic_name_)};
}

std::string Endpoint::type_mismatch(const Remote& remote) const {
    if (remote.type != wire_.dds_name())
        return fmt::format("its type is {}, and ours {}", excerpt(remote.type), wire_.dds_name());
    if (!remote.type_hash.empty() && remote.type_hash != type_hash_)
        return "its type has the same name, but other fields";
    return {};
}

std::string Endpoint::mismatch(const Remote& remote, bool is_matched) const {
    if (std::string reason = type_mismatch(remote); is_matched || !reason.empty()) return reason;
    const detail::Qos& offered = role_ == Role::writer ? config_.qos : remote.qos;
    const detail::Qos& asked = role_ == Role::writer ? remote.qos : config_.qos;
    if (asked.is_reliable && !offered.is_reliable) return "the reader is reliable, and the writer only best_effort";
    if (asked.is_transient_local && !offered.is_transient_local)
        return "the reader is transient_local, and the writer only volatile";
    return "another of its QoS does not fit, such as a partition, deadline, liveliness or encoding";
}

std::vector<std::string> Endpoint::survey() {
    std::vector<Peer> peers;
    std::set<dds_instance_handle_t> seen;
    std::vector<std::string> news;
    if (entity_ > 0) {
        const bool writes = role_ == Role::writer;
        const std::vector<Remote> remotes =
            writes ? discovery_->readers_of(topic_name_) : discovery_->writers_of(topic_name_);
        std::vector<dds_instance_handle_t> matched(remotes.size() + 64);
        (writes ? dds_get_matched_subscriptions : dds_get_matched_publications)(entity_, matched.data(),
                                                                                matched.size());
        for (const Remote& remote : remotes) {
            const bool is_matched = std::ranges::count(matched, remote.handle) > 0;
            seen.insert(remote.handle);
            if (!is_matched && !surveyed_.contains(remote.handle)) continue;  // it may be about to
            const Peer& peer = peers.emplace_back(Peer{remote.owner, mismatch(remote, is_matched)});
            if (!peer.mismatch.empty() && told_.size() < most_listed && told_.insert(peer.mismatch).second)
                news.push_back(
                    fmt::format("{} does not match the peer {}: {}", config_.name, peer.name, peer.mismatch));
        }
    }
    surveyed_ = std::move(seen);
    std::ranges::stable_partition(peers, [](const Peer& peer) { return !peer.mismatch.empty(); });
    const std::lock_guard lock{peers_mutex_};
    peers_ = std::move(peers);
    return news;
}

EndpointStatus Endpoint::status() const {
    const std::lock_guard lock{peers_mutex_};
    return {.name = std::string{name_},
            .ros_name = std::string{config_.name},
            .type = ros::type_name(wire_.message()),
            .matched = static_cast<std::uint64_t>(std::ranges::count(peers_, "", &Peer::mismatch)),
            .peers = {peers_.begin(), peers_.begin() + std::min<std::ptrdiff_t>(std::ssize(peers_), most_listed)}};
}

}  // namespace executor::dds
