#pragma once

#include <functional>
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
/// Whether that system is tied to iceoryx. Threads: any. Realtime: unsafe.
[[nodiscard]] bool system_is_running(std::string_view system);

/// Whether this process could run a RouDi of its own. It changes nothing. Threads: any. Realtime: unsafe.
Result<void> check_embedding(std::span<const detail::ChunkPoolConfig> pools, std::string_view group);

/// The shared memory that holds chunks, as far as this process may read it. Needs a Broker. Threads: any.
[[nodiscard]] std::vector<std::span<std::byte>> payload_segments();

/// About a RouDi of a system's own.
struct Embedding {
    std::string_view group{};  ///< it is open to this user, and to these
    bool is_forbidden = false;
};

/// This process's tie to iceoryx: its runtime, and RouDi itself unless one is already up. One at a time.
/// Threads: any. Realtime: unsafe, and destruction may block for good (see guard.hpp).
class Broker {
public:
    /// Checks first whatever iceoryx would answer with an abort or a long wait.
    [[nodiscard]] static Result<std::unique_ptr<Broker>> connect(std::string_view system,
                                                                 std::span<const detail::ChunkPoolConfig> pools,
                                                                 const Embedding& embedding = {});
    /// For a tool: only joins a RouDi that runs.
    [[nodiscard]] static Result<std::unique_ptr<Broker>> visit();
    ~Broker();

    [[nodiscard]] bool is_embedded() const noexcept;

private:
    struct Parts;

    /// With no `embed`, it joins.
    [[nodiscard]] static Result<std::unique_ptr<Broker>> start(const std::string& name,
                                                               std::function<void(Parts&)> embed);
    explicit Broker(std::shared_ptr<Parts> parts) : parts_{std::move(parts)} {}

    std::shared_ptr<Parts> parts_;
};

}  // namespace executor::ipc
