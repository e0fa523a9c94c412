#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <executor/ipc/detail/config.hpp>

#include "src/core/result.hpp"

namespace executor::ipc {

/// Whether some RouDi holds this machine's broker lock. Threads: any. Realtime: unsafe.
[[nodiscard]] bool roudi_is_running();

/// The shared memory that holds chunks, as far as this process may read it. Needs a Broker. Threads: any.
[[nodiscard]] std::vector<std::span<std::byte>> payload_segments();

/// This process's tie to iceoryx: its runtime, and RouDi itself unless one is already up. One at a time.
/// Threads: any. Realtime: unsafe, and destruction may block for good (see guard.hpp).
class Broker {
public:
    /// Checks first whatever iceoryx would answer with an abort or a long wait.
    [[nodiscard]] static Result<std::unique_ptr<Broker>> connect(std::string_view system,
                                                                 std::span<const detail::ChunkPoolConfig> pools);
    ~Broker();

    [[nodiscard]] bool is_embedded() const noexcept;

private:
    struct Parts;
    explicit Broker(std::shared_ptr<Parts> parts) : parts_{std::move(parts)} {}

    std::shared_ptr<Parts> parts_;
};

}  // namespace executor::ipc
