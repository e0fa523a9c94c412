#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "src/core/result.hpp"

namespace executor::gpu {

[[nodiscard]] inline std::uint64_t address_of(const void* memory) noexcept {
    return reinterpret_cast<std::uint64_t>(memory);
}

[[nodiscard]] inline void* pointer_to(std::uint64_t address) noexcept {
    return reinterpret_cast<void*>(address);  // NOLINT(*-no-int-to-ptr)
}

/// Blocks of device memory, with its records kept on the host. A block is in use, then retired, then released.
/// Threads: one at a time. Realtime: unsafe.
class IHeap {
public:
    struct Block {
        std::uint64_t address = 0;
        std::size_t size = 0;
    };

    virtual ~IHeap() = default;
    /// Whether no one else could use a released block.
    [[nodiscard]] virtual bool is_pool() const noexcept = 0;
    /// `bytes` is not zero.
    [[nodiscard]] virtual Result<Block> allocate(std::size_t bytes) = 0;
    /// Returns the size of the block in use that starts here, or 0 if there is none.
    [[nodiscard]] virtual std::size_t retire(std::uint64_t address) noexcept = 0;
    virtual void release(std::uint64_t address) = 0;
    /// The block in use that holds this address.
    [[nodiscard]] virtual std::optional<Block> find(std::uint64_t address) const noexcept = 0;
    /// Whether the address is known to be this heap's, in use or not.
    [[nodiscard]] virtual bool covers(std::uint64_t address) const noexcept = 0;
};

}  // namespace executor::gpu
