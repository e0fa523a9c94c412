#include "tools/ctl/peer_notes.hpp"

#include <fmt/format.h>

#include "src/support/text.hpp"
#include "tools/ctl/attachment.hpp"

namespace executor::ctl {
namespace {

std::string shown(const Json& owner, const char* key) { return excerpt(owner.value(key, ""), 300); }

PeerNote note_on_peer(const std::string& topic, const char* role, const Json& peer) {
    using enum PeerNote::Kind;
    const std::string why = shown(peer, "mismatch");
    if (why.empty()) return {matched, topic, fmt::format("the {} {} is matched", role, shown(peer, "name"))};
    return {mismatched, topic, fmt::format("the {} {} is not matched: {}", role, shown(peer, "name"), why)};
}

}  // namespace

std::vector<PeerNote> notes_on_peers(const Json& dds) {
    using enum PeerNote::Kind;
    std::vector<PeerNote> notes;
    for (const auto& [list, role] : {std::pair{"publish", "reader"}, {"subscribe", "writer"}}) {
        for (const Json& endpoint : dds.at(list)) {
            const std::string topic = shown(endpoint, "name");
            if (endpoint.at("peers").empty()) notes.push_back({alone, topic, fmt::format("no {} is in sight", role)});
            for (const Json& peer : endpoint.at("peers")) notes.push_back(note_on_peer(topic, role, peer));
            if (endpoint.contains("refusal"))
                notes.push_back({mismatched, topic, "a sample was refused: " + shown(endpoint, "refusal")});
            if (const auto count = endpoint.value("unsynchronised", 0ULL); count > 0)
                notes.push_back({unsynchronised, topic,
                                 fmt::format("the writer's clock was not synchronised, for {} of its samples", count)});
        }
    }
    return notes;
}

Result<std::vector<PeerNote>> ask_for_peers(const std::string& system) {
    const auto attachment = Attachment::open(system);
    EXECUTOR_TRY(attachment);
    const Json& stats = attachment->status.at("stats");
    return stats.contains("dds") ? notes_on_peers(stats["dds"]) : std::vector<PeerNote>{};
}

}  // namespace executor::ctl
