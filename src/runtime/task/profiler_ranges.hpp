#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace executor::runtime {

/// Shows a task's runs to NVIDIA's profilers as NVTX ranges, in the domain "executor".
/// Threads: any. Realtime: as safe as the profiler.
class ProfilerRanges {
public:
    /// Whether this build has NVTX, and a profiler has started the program. Realtime: unsafe.
    [[nodiscard]] static bool are_wanted();

    /// Realtime: unsafe.
    explicit ProfilerRanges(std::string_view name);

    [[nodiscard]] std::uint64_t begin() const noexcept;
    void end(std::uint64_t range) const noexcept;

private:
    std::string name_;
    void* domain_ = nullptr;
};

}  // namespace executor::runtime
