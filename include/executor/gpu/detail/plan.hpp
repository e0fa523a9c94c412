#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <executor/gpu/backend.hpp>
#include <executor/gpu/detail/launch.hpp>

namespace executor::gpu::detail {

struct ArgumentType {
    enum class Kind : std::uint8_t { pointer, unsigned_integer, signed_integer, floating };
    Kind kind;
    std::size_t size;
};

/// One CUDA kernel that does the work of a step and of some after it, if the device has room for its blocks.
struct Team {
    std::size_t steps = 0;
    std::span<const std::byte> image{};  ///< a fatbin; see gpu/cuda/team_call.hpp
};

struct KernelStep {
    std::string name;
    void (*run_on_host)(const Launch&) = nullptr;
    Launch launch{};
    std::vector<ArgumentType> types{};
    Team team{};
};

struct NativeStep {
    GpuBackend backend;
    std::function<void(void* stream)> run;
    bool keeps_state = true;
};

/// The work of a stage for one sample, in order.
using Steps = std::vector<std::variant<KernelStep, NativeStep>>;

}  // namespace executor::gpu::detail
