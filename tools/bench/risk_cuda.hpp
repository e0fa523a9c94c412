#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "gen/types.h"

namespace executor::bench {

/// The reference system's kernels as CUDA is usually written, and written well: pinned buffers, one stream, an
/// asynchronous copy in, the launches, an asynchronous copy out, and one wait. Failures throw std::runtime_error.
class UsualCuda {
public:
    explicit UsualCuda(std::uint32_t futures);
    ~UsualCuda();

    [[nodiscard]] Risk run(const Scene& scene);

    /// The driver's version, for the record.
    [[nodiscard]] static std::string driver();

private:
    struct Memory;
    std::uint32_t futures_;
    std::unique_ptr<Memory> memory_;
};

/// The same kernels at the floor: a graph waits at a gate that fetches the scene, and its last kernel raises a flag.
class ArmedCuda {
public:
    explicit ArmedCuda(std::uint32_t futures);
    ~ArmedCuda();

    [[nodiscard]] Risk run(const Scene& scene);
    /// After each run.
    void arm();

private:
    struct Memory;
    std::unique_ptr<Memory> memory_;
};

}  // namespace executor::bench
