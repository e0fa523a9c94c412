#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "src/core/result.hpp"
#include "src/topic/topic.hpp"

namespace executor::ipc {

/// The iceoryx pool that a topic draws on.
struct PoolState {
    std::size_t size = 0;  ///< as in RouDi's configuration; 0 if no pool is large enough
    std::size_t free = 0;
};

/// The iceoryx side of one topic: it loans chunks ahead of the writer, publishes the written ones, and keeps them
/// pinned while this process reads them. Needs a Broker. Threads: one at a time. Realtime: unsafe; may block for good.
class Outlet {
public:
    struct Counts {
        std::uint64_t published = 0;
        std::size_t free_chunks = 0;  ///< in its pool, at the last service()
    };

    Outlet(std::string_view system, Topic& topic, IWaker& exporter);
    ~Outlet();

    void service();

    [[nodiscard]] const Topic& topic() const noexcept;
    [[nodiscard]] PoolState pool() const;
    /// The shared mapping that holds the chunks; empty before the first service().
    [[nodiscard]] std::span<std::byte> segment() const;
    /// Threads: any. Realtime: safe.
    [[nodiscard]] Counts counts() const noexcept;

private:
    class Ports;
    std::unique_ptr<Ports> ports_;
};

}  // namespace executor::ipc
