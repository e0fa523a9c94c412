#pragma once

#include <cstdint>
#include <functional>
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

struct KernelStep {
    std::string name;
    void (*run_on_host)(const Launch&) = nullptr;
    Launch launch{};
    std::vector<ArgumentType> types{};
};

struct NativeStep {
    GpuBackend backend;
    std::function<void(void* stream)> run;
    bool keeps_state = true;
};

/// The work of a stage for one sample, in order.
using Steps = std::vector<std::variant<KernelStep, NativeStep>>;

}  // namespace executor::gpu::detail
