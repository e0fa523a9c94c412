#pragma once

#include <executor/gpu/detail/mailbox.hpp>

/// What the host and a team's kernel agree on. A team is a few blocks that stay on the device together, and do the
/// work of several steps as one kernel. Its module has the kernel `executor_team` and the TeamShape `executor_shape`.
namespace executor::gpu::detail {

struct TeamShape {
    std::uint32_t blocks;  ///< zero: the module has no team for this device
    std::uint32_t threads;
    std::uint32_t shared_bytes;
};

struct TeamCall {
    enum class Part : std::uint8_t {
        steps,    ///< behind the gate, and before the completion
        pass,     ///< it is both of those too
        resident  ///< and serves samples until the gate times out
    };

    Gate gate;
    Launch launch;  ///< of the first step that it stands for
    Part part;
};

}  // namespace executor::gpu::detail
