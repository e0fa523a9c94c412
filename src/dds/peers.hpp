#pragma once

#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <dds/dds.h>

#include <executor/dds/detail/config.hpp>

/// What discovery has found. Threads: any, also a listener. Realtime: unsafe.
namespace executor::dds {

using Guid = std::array<std::uint8_t, 16>;

/// A reader or writer of another participant.
struct Remote {
    Guid guid{};
    dds_instance_handle_t handle = 0;
    std::string owner{};
    std::string topic{};
    std::string type{};
    std::string type_hash{};  ///< empty if it gives none
    detail::Qos qos{};
};

class Discovery {
public:
    /// It keeps only those of `topics`, and must not be used once `participant` has gone.
    Discovery(dds_entity_t participant, std::set<std::string> topics);

    [[nodiscard]] std::vector<Remote> writers_of(const std::string& topic) { return list(writers_, topic); }
    [[nodiscard]] std::vector<Remote> readers_of(const std::string& topic) { return list(readers_, topic); }
    /// Nothing if it has gone.
    [[nodiscard]] std::optional<Remote> writer(dds_instance_handle_t handle);

private:
    struct Endpoints {
        dds_entity_t reader;
        std::map<dds_instance_handle_t, Remote> known{};
    };

    [[nodiscard]] std::vector<Remote> list(const Endpoints& endpoints, const std::string& topic);
    void catch_up();

    std::set<std::string> topics_;
    std::mutex mutex_;
    dds_entity_t participants_;
    std::map<dds_instance_handle_t, std::string> names_;
    Endpoints writers_;
    Endpoints readers_;
};

/// Whether DDS Security has given it one.
[[nodiscard]] bool has_identity(dds_entity_t participant);

}  // namespace executor::dds
