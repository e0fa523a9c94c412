#pragma once

#include <functional>

#include "gpu/gpu.hpp"
#include "tests/timing/machine.hpp"

namespace executor::test {

/// How one stage uses a machine.
struct StageTiming {
    Machine::Placement placement;    ///< of the thread that plays its device, where a GPU is a core of its own
    std::function<Duration()> pass;  ///< for a sample
    Duration empty_pass{};
    Duration enqueueing{};
};

/// A GPU that works the real mailbox, computes nothing, and takes the time that it is told.
[[nodiscard]] std::unique_ptr<gpu::Gpu> make_gpu(Machine& machine, gpu::GpuBackend backend, StageTiming timing);

/// Loads that GPU's one stage. `plan` needs no ports and no steps.
[[nodiscard]] gpu::Stage& load_stage(gpu::Gpu& gpu, gpu::StagePlan plan, std::size_t inputs, std::size_t outputs);

}  // namespace executor::test
