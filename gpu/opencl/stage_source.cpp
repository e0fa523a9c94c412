#include "gpu/opencl/stage_source.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace executor::gpu::opencl {
namespace {

// The OpenCL meaning of <executor/gpu/kernel.h>.
constexpr std::string_view prelude = R"(
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define EXECUTOR_IN(Type) __global const Type*
#define EXECUTOR_OUT(Type) __global Type*
#define EXECUTOR_BUFFER(Type) __global Type*
#define EXECUTOR_X ((uint)get_global_id(0))
#define EXECUTOR_Y ((uint)get_global_id(1))
#define EXECUTOR_Z ((uint)get_global_id(2))
#define EXECUTOR_SIZE_X ((uint)get_global_size(0))
#define EXECUTOR_SIZE_Y ((uint)get_global_size(1))
#define EXECUTOR_SIZE_Z ((uint)get_global_size(2))
#define EXECUTOR_FUNCTION static inline
#define fabsf fabs
#define fminf fmin
#define fmaxf fmax
#define fmodf fmod
#define sqrtf sqrt
#define floorf floor
#define ceilf ceil
#define roundf round
#define expf exp
#define logf log
#define powf pow
#define sinf sin
#define cosf cos
#define tanf tan
#define atan2f atan2
#define hypotf hypot
#define EXECUTOR_KERNEL(name, ...) static inline void name##_body(__VA_ARGS__)
#define executor_atomic_add(total, amount) ((void)atomic_add(total, (uint)(amount)))
)";

std::string type_name(detail::ArgumentType type) {
    using Kind = detail::ArgumentType::Kind;
    if (type.kind == Kind::floating) return type.size == 4 ? "float" : "double";
    const std::string sign = type.kind == Kind::signed_integer ? "" : "u";
    switch (type.size) {
        case 1: return sign + "char";
        case 2: return sign + "short";
        case 4: return sign + "int";
        default: return sign + "long";
    }
}

}  // namespace

std::string entry_of(const detail::Steps& steps, std::size_t index) {
    const auto has_its_kernel = [&](const auto& step) {
        return std::get<detail::KernelStep>(step).name == std::get<detail::KernelStep>(steps[index]).name;
    };
    return fmt::format("executor_step_{}", std::ranges::find_if(steps, has_its_kernel) - steps.begin());
}

std::string stage_source(std::string_view kernels, const detail::Steps& steps) {
    std::string source = fmt::format("{}{}\n#line 1 \"entries\"\n", prelude, kernels);
    for (std::size_t index = 0; index < steps.size(); ++index) {
        const auto& step = std::get<detail::KernelStep>(steps[index]);
        if (entry_of(steps, index) != fmt::format("executor_step_{}", index)) continue;
        std::string parameters;
        std::vector<std::string> arguments;
        for (std::size_t i = 0; i < step.types.size(); ++i) {
            const bool is_pointer = step.types[i].kind == detail::ArgumentType::Kind::pointer;
            parameters += fmt::format(", __global char* m{0}, {1} a{0}", i, type_name(step.types[i]));
            arguments.push_back(is_pointer ? fmt::format("(__global void*)(m{0} + a{0})", i) : fmt::format("a{}", i));
        }
        source += fmt::format("__kernel void executor_step_{}(uint live{}) {{ if (live) {}_body({}); }}\n", index,
                              parameters, step.name, fmt::join(arguments, ", "));
    }
    return source;
}

}  // namespace executor::gpu::opencl
