#pragma once

/// Portable kernels: one body, in the C that g++, nvcc and OpenCL share. A kernel runs once for each item of its
/// launch, in no particular order. Items meet only through executor_atomic_add, and in the next kernel.

#include <math.h>    // NOLINT(*-deprecated-headers): kernels call sqrt and fabs unqualified
#include <stdint.h>  // NOLINT(*-deprecated-headers)

#include <executor/gpu/detail/launch.hpp>

/// Parameters: read-only data (an input, or a buffer), an output, a buffer. Numbers are passed by value.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EXECUTOR_IN(Type) const Type*
#define EXECUTOR_OUT(Type) Type*
#define EXECUTOR_BUFFER(Type) Type*
// NOLINTEND(bugprone-macro-parentheses)

/// In a kernel's body: this item's place in the launch, and the launch's extent.
#define EXECUTOR_X (executor_item.x)
#define EXECUTOR_Y (executor_item.y)
#define EXECUTOR_Z (executor_item.z)
#define EXECUTOR_SIZE_X (executor_item.size_x)
#define EXECUTOR_SIZE_Y (executor_item.size_y)
#define EXECUTOR_SIZE_Z (executor_item.size_z)

/// Marks a function that kernels call.
#define EXECUTOR_FUNCTION EXECUTOR_DETAIL_ANYWHERE inline

#if defined(EXECUTOR_DETAIL_REGISTER_RESIDENT_KERNELS)
#include <executor/gpu/detail/resident.hpp>
#define EXECUTOR_DETAIL_REGISTER(name)                                                            \
    static const ::executor::gpu::detail::CudaKernel name##_cuda{                                 \
        #name, reinterpret_cast<const void*>(&::executor::gpu::detail::cuda_entry<&name##_body>), \
        reinterpret_cast<const void*>(&::executor::gpu::detail::resident_kernel),                 \
        &::executor::gpu::detail::resident_step<&name##_body>};
#elif defined(EXECUTOR_DETAIL_REGISTER_CUDA_KERNELS)
#define EXECUTOR_DETAIL_REGISTER(name)                            \
    static const ::executor::gpu::detail::CudaKernel name##_cuda{ \
        #name, reinterpret_cast<const void*>(&::executor::gpu::detail::cuda_entry<&name##_body>)};
#else
#define EXECUTOR_DETAIL_REGISTER(name)
#endif

/// Defines `kernels::name`, for Recorder::launch. The body follows. Use it at file scope.
#define EXECUTOR_KERNEL(name, ...)                                                                \
    EXECUTOR_FUNCTION void name##_body(::executor::gpu::detail::Item executor_item, __VA_ARGS__); \
    namespace kernels {                                                                           \
    inline constexpr auto name = ::executor::gpu::detail::Invoker<&name##_body>::describe(#name); \
    EXECUTOR_DETAIL_REGISTER(name)                                                                \
    }                                                                                             \
    EXECUTOR_FUNCTION void name##_body([[maybe_unused]] ::executor::gpu::detail::Item executor_item, __VA_ARGS__)

/// Adds to a total in a buffer that other items add to as well.
EXECUTOR_FUNCTION void executor_atomic_add(uint32_t* total, uint32_t amount) {
#ifdef __CUDA_ARCH__
    atomicAdd(total, amount);
#else
    *total += amount;  // the host runs a stage's items one after another
#endif
}
