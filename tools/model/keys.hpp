#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// Every key of a system file and a target file. The readers check against these tables, and the schema is written
/// from them. Threads: any. Realtime: unsafe.
namespace executor::model {

struct Key;
using Section = std::vector<Key>;

struct Key {
    enum class Kind : std::uint8_t {
        text,
        integer,
        boolean,
        duration,
        size,
        bitrate,
        choice,
        section,  ///< the keys of `section`
        named,    ///< any names, each with the keys of `section`
        values,   ///< any names, each with a value
        ports     ///< texts; or any names, each with a text or the keys of `section`
    };

    std::string name;
    Kind kind{};
    std::string help{};
    std::int64_t lowest = 0;
    std::int64_t highest = 0;
    std::vector<std::string> choices{};
    const Section* section = nullptr;
    bool is_list = false;   ///< it may also be several
    std::string example{};  ///< not empty: the key is required
};

struct Keys {
    Section protection, received, scan, transmitted, restart, bus_errors, channel, route, thread, pool, gpu, own_type,
        topic, budgets, task, chain, watchdog, system;
    Section device_filter, gpu_group, mode_switch, raw, persist, port, parameter;
    Section connection, j1939, j1939_port, diagnostics, access, data, routine, unlock, fault, xcp;
    Section ros_type, dds, publication, subscription;
    Section overheads, throttling, watts, target;
};

/// For all_keys(), after those of a channel and a system.
void fill_services(Keys& all);
void fill_dds(Keys& all);

[[nodiscard]] const Keys& all_keys();

}  // namespace executor::model
