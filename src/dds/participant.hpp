#pragma once

#include <memory>
#include <string>
#include <vector>

#include <dds/dds.h>

#include "src/core/result.hpp"

namespace executor::dds {

using QosHandle = std::unique_ptr<dds_qos_t, decltype(&dds_delete_qos)>;
[[nodiscard]] inline QosHandle make_qos() { return {dds_create_qos(), dds_delete_qos}; }

/// Cyclone, with its threads and sockets, on one interface. Threads: one at a time. Realtime: unsafe.
class Participant {
public:
    struct Settings {
        std::string name;
        std::string interface;
        std::uint32_t domain = 0;
        std::string cyclone{};            ///< the user's XML
        std::size_t largest_message = 0;  ///< Cyclone drops a larger one before it puts it together
        std::vector<int> cores{};         ///< of its threads; with none, the caller's
    };
    struct Warnings {
        std::uint64_t count = 0;
        std::string last;
    };

    [[nodiscard]] static Result<std::unique_ptr<Participant>> create(const Settings& settings);
    Participant(const Participant&) = delete;
    Participant& operator=(const Participant&) = delete;
    /// Ends its endpoints too, and waits for their listeners.
    ~Participant();

    [[nodiscard]] dds_entity_t entity() const noexcept { return entity_; }
    [[nodiscard]] bool is_secure() const noexcept { return is_secure_; }
    /// Of the whole process, in place of Cyclone's own printing. Threads: any.
    [[nodiscard]] static Warnings warnings();

private:
    Participant() = default;

    dds_entity_t domain_ = 0;
    dds_entity_t entity_ = 0;
    bool is_secure_ = false;
};

}  // namespace executor::dds
