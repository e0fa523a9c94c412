#pragma once

#include <memory>
#include <string>

#include <dds/dds.h>
#include <dds/ddsi/ddsi_serdata.h>

/// A type for Cyclone whose samples are their own CDR. Threads: any. Realtime: unsafe.
namespace executor::dds {

struct RawMessage : ddsi_serdata {
    struct Release {
        void operator()(RawMessage* message) const noexcept { ddsi_serdata_unref(message); }
    };
    using Handle = std::unique_ptr<RawMessage, Release>;

    std::string bytes;
    std::uint64_t sequence = 0;  ///< its writer's count, if it came over the network
};

/// Returns the topic, or an error code. `type` lasts as long as the topic.
[[nodiscard]] dds_entity_t create_raw_topic(dds_entity_t participant, const std::string& name,
                                            const std::string& type_name, const ddsi_sertype*& type);

/// For a function of Cyclone's that takes it over.
[[nodiscard]] RawMessage* make_raw(const ddsi_sertype& type, std::string bytes);
[[nodiscard]] bool write_raw(dds_entity_t writer, const ddsi_sertype& type, std::string bytes);

/// The oldest sample that has data, or null.
[[nodiscard]] RawMessage::Handle take_raw(dds_entity_t reader, dds_sample_info_t& info);

}  // namespace executor::dds
