#pragma once

#include <cstdint>

#include "gpu/mailbox.hpp"

/// The first and the last kernel of every pass. Threads: any.
namespace executor::gpu::cuda {

struct GatePort {
    void* shadow;  ///< device memory that takes the copy, or stands in for the sample in an empty pass; may be null
    std::uint32_t copied_bytes;  ///< 0: kernels use the sample in place
};

struct Gate {
    Mailbox* mailbox;
    detail::Pass* pass;
    std::uint32_t port_count;
    GatePort ports[detail::max_ports];  // NOLINT(*-avoid-c-arrays)
};

/// An input up to this size is copied by the gate, in one read by each of its threads.
inline constexpr std::uint32_t gate_copy_limit = 4096;

inline constexpr unsigned gate_threads = 256;

/// Each takes a Gate, and runs as one block: of gate_threads, and of one thread.
[[nodiscard]] const void* gate_entry() noexcept;
[[nodiscard]] const void* completion_entry() noexcept;

}  // namespace executor::gpu::cuda
