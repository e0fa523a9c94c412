#pragma once

#include <span>

#include "src/core/memory.hpp"
#include "src/network/program.hpp"

namespace executor::network {

/// How many numbers this CPU's vectors have: 16 with AVX-512, 8 with AVX2, and otherwise 4, as in NEON.
[[nodiscard]] int cpu_lanes() noexcept;

/// Runs a program on the calling thread. Threads: one at a time.
class CpuNetwork {
public:
    /// The program's bytes outlive this. `lanes` is 4, 8 or 16, and at most cpu_lanes(). Realtime: unsafe.
    explicit CpuNetwork(const Program& program, int lanes = cpu_lanes());

    /// Realtime: safe; it takes 25 KiB of stack.
    void run(std::span<void* const> ports) noexcept;

private:
    Program program_;
    int lanes_;
    Pages memory_;
};

}  // namespace executor::network
