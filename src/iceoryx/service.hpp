#pragma once

#include <array>
#include <string_view>

#include <iceoryx_posh/capro/service_description.hpp>
#include <iceoryx_posh/mepoo/chunk_header.hpp>

#include <executor/ipc/sample_header.hpp>

namespace executor::ipc {

/// From a service, an instance and an event. Threads: any. Realtime: safe.
[[nodiscard]] inline iox::capro::ServiceDescription service_named(const std::array<std::string_view, 3>& names) {
    const auto id = [](std::string_view text) {
        return iox::capro::IdString_t{iox::cxx::TruncateToCapacity, text.data(), text.size()};
    };
    return {id(names[0]), id(names[1]), id(names[2])};
}

/// Null if the chunk has none. Threads: any. Realtime: safe.
[[nodiscard]] inline const SampleHeader* header_of(const iox::mepoo::ChunkHeader& chunk) noexcept {
    return chunk.userHeaderSize() == sizeof(SampleHeader) ? static_cast<const SampleHeader*>(chunk.userHeader())
                                                          : nullptr;
}

}  // namespace executor::ipc
