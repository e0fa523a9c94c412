#include "src/dds/peers.hpp"

#include <algorithm>
#include <memory>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/support/text.hpp"

namespace executor::dds {
namespace {

dds_entity_t read_builtin(dds_entity_t participant, dds_entity_t topic) {
    return dds_create_reader(participant, topic, nullptr, nullptr);
}

/// Takes each change of a built-in topic. `visit` gets null for what has gone.
template <class Sample, class Visit>
void take_changes(dds_entity_t reader, const Visit& visit) {
    dds_sample_info_t info{};
    for (void* sample = nullptr; dds_take(reader, &sample, &info, 1, 1) == 1; sample = nullptr) {
        const bool is_alive = info.instance_state == DDS_IST_ALIVE;
        if (info.valid_data || !is_alive)
            visit(info.instance_handle, is_alive ? static_cast<const Sample*>(sample) : nullptr);
        dds_return_loan(reader, &sample, 1);
    }
}

/// Frees what Cyclone has allocated.
std::string adopt(char* text) {
    const std::unique_ptr<char, decltype(&dds_free)> owned{text, dds_free};
    return text != nullptr ? text : "";
}

std::string property(const dds_qos_t* qos, const char* name) {
    char* value = nullptr;
    dds_qget_prop(qos, name, &value);
    return adopt(value);
}

std::string name_of(const dds_builtintopic_participant_t& participant) {
    char* given = nullptr;
    dds_qget_entity_name(participant.qos, &given);
    std::string name = adopt(given);
    if (name.empty() || name == "/") name = property(participant.qos, "__ProcessName");
    return excerpt(name, 40);
}

/// ROS 2 puts "typehash=...;" there.
std::string type_hash_of(const dds_qos_t* qos) {
    void* data = nullptr;
    std::size_t size = 0;
    dds_qget_userdata(qos, &data, &size);
    const std::string text = adopt(static_cast<char*>(data));  // which Cyclone ends with a zero
    for (std::string_view rest = text; !rest.empty();) {
        std::string_view value = take_until(rest, ';');
        if (take_until(value, '=') == "typehash" && value.starts_with("RIHS01_")) return excerpt(value);
    }
    return {};
}

Remote remote_of(const dds_builtintopic_endpoint_t& endpoint, dds_instance_handle_t handle, const std::string& owner) {
    Remote remote{.handle = handle,
                  .topic = endpoint.topic_name,
                  .type = endpoint.type_name,
                  .type_hash = type_hash_of(endpoint.qos)};
    std::ranges::copy(endpoint.key.v, remote.guid.begin());
    remote.owner =
        fmt::format("{}{}{:02x}", owner, owner.empty() ? "" : " ", fmt::join(std::span{remote.guid}.subspan(2, 4), ""));
    dds_reliability_kind_t reliability{};
    dds_durability_kind_t durability{};
    dds_qget_reliability(endpoint.qos, &reliability, nullptr);
    dds_qget_durability(endpoint.qos, &durability);
    remote.qos = {reliability == DDS_RELIABILITY_RELIABLE, durability != DDS_DURABILITY_VOLATILE};
    return remote;
}

}  // namespace

Discovery::Discovery(dds_entity_t participant, std::set<std::string> topics)
    : topics_{std::move(topics)},
      participants_{read_builtin(participant, DDS_BUILTIN_TOPIC_DCPSPARTICIPANT)},
      writers_{read_builtin(participant, DDS_BUILTIN_TOPIC_DCPSPUBLICATION)},
      readers_{read_builtin(participant, DDS_BUILTIN_TOPIC_DCPSSUBSCRIPTION)} {}

void Discovery::catch_up() {
    take_changes<dds_builtintopic_participant_t>(participants_, [&](auto handle, const auto* participant) {
        participant != nullptr ? void(names_[handle] = name_of(*participant)) : void(names_.erase(handle));
    });
    for (Endpoints* endpoints : {&writers_, &readers_}) {
        take_changes<dds_builtintopic_endpoint_t>(endpoints->reader, [&](auto handle, const auto* endpoint) {
            endpoints->known.erase(handle);
            if (endpoint == nullptr || !topics_.contains(endpoint->topic_name)) return;
            const auto owner = names_.find(endpoint->participant_instance_handle);
            endpoints->known[handle] = remote_of(*endpoint, handle, owner != names_.end() ? owner->second : "");
        });
    }
}

std::vector<Remote> Discovery::list(const Endpoints& endpoints, const std::string& topic) {
    const std::lock_guard lock{mutex_};
    catch_up();
    std::vector<Remote> found;
    for (const auto& [handle, remote] : endpoints.known) {
        if (remote.topic == topic) found.push_back(remote);
    }
    return found;
}

std::optional<Remote> Discovery::writer(dds_instance_handle_t handle) {
    const std::lock_guard lock{mutex_};
    catch_up();
    const auto found = writers_.known.find(handle);
    return found != writers_.known.end() ? std::optional{found->second} : std::nullopt;
}

bool has_identity(dds_entity_t participant) {
    dds_instance_handle_t own = 0;
    dds_get_instance_handle(participant, &own);
    const dds_entity_t reader = read_builtin(participant, DDS_BUILTIN_TOPIC_DCPSPARTICIPANT);
    bool has_one = false;
    take_changes<dds_builtintopic_participant_t>(reader, [&](auto handle, const auto* found) {
        if (handle == own && found != nullptr)
            has_one = !property(found->qos, "dds.sec.auth.identity_certificate").empty();
    });
    dds_delete(reader);
    return has_one;
}

}  // namespace executor::dds
