#pragma once

#include <array>
#include <string_view>

#include <iceoryx_posh/capro/service_description.hpp>

namespace executor::ipc {

/// From a service, an instance and an event. Threads: any. Realtime: safe.
[[nodiscard]] inline iox::capro::ServiceDescription service_named(const std::array<std::string_view, 3>& names) {
    const auto id = [](std::string_view text) {
        return iox::capro::IdString_t{iox::cxx::TruncateToCapacity, text.data(), text.size()};
    };
    return {id(names[0]), id(names[1]), id(names[2])};
}

}  // namespace executor::ipc
