#pragma once

#include <string>
#include <vector>

#include "can/codec/decoder.hpp"
#include "src/core/result.hpp"
#include "tools/ctl/console.hpp"

/// What the --dbc flags say. Threads: any. Realtime: unsafe.
namespace executor::ctl {

/// The messages of one interface, or of every interface that has no file of its own.
struct DbcBus {
    std::string interface;
    std::vector<std::string> paths;
    can::dbc::Decoder decoder;
};

/// Each argument is FILE or INTERFACE=FILE. The last bus is for the other interfaces.
[[nodiscard]] Result<std::vector<DbcBus>> read_dbc_files(const std::vector<std::string>& arguments, Console& console);

[[nodiscard]] inline const DbcBus& bus_for(const std::vector<DbcBus>& buses, std::string_view interface) {
    for (const DbcBus& bus : buses) {
        if (bus.interface == interface) return bus;
    }
    return buses.back();
}

}  // namespace executor::ctl
