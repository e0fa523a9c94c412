#pragma once

#include <algorithm>

#include <iceoryx_posh/internal/popo/ports/publisher_port_data.hpp>

#include "src/iceoryx/outlet.hpp"

namespace executor::ipc {

/// The pool from which `publisher` would get a chunk of that `size`. Threads: any. Realtime: safe.
[[nodiscard]] inline PoolState pool_for(const iox::popo::PublisherPortData& publisher, std::size_t size) {
    const auto& manager = *publisher.m_chunkSenderData.m_memoryMgr.get();
    for (std::uint32_t i = 0; i < manager.getNumberOfMemPools(); ++i) {
        const auto info = manager.getMemPoolInfo(i);
        const std::size_t room = info.m_chunkSize - sizeof(iox::mepoo::ChunkHeader);
        if (room >= size) return {room, info.m_numChunks - std::min(info.m_usedChunks, info.m_numChunks)};
    }
    return {};
}

}  // namespace executor::ipc
