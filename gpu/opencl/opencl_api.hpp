#pragma once

// 1.2 is all that a driver needs. Unified memory uses 2.0 where it is there.
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <memory>
#include <string_view>
#include <type_traits>

#include "src/core/result.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EXECUTOR_OPENCL_FUNCTIONS(X) \
    X(clGetPlatformIDs)              \
    X(clGetDeviceIDs)                \
    X(clGetDeviceInfo)               \
    X(clCreateContext)               \
    X(clReleaseContext)              \
    X(clCreateCommandQueue)          \
    X(clReleaseCommandQueue)         \
    X(clCreateBuffer)                \
    X(clReleaseMemObject)            \
    X(clCreateProgramWithSource)     \
    X(clCreateProgramWithBinary)     \
    X(clGetProgramInfo)              \
    X(clBuildProgram)                \
    X(clGetProgramBuildInfo)         \
    X(clReleaseProgram)              \
    X(clCreateKernel)                \
    X(clReleaseKernel)               \
    X(clSetKernelArg)                \
    X(clEnqueueFillBuffer)           \
    X(clEnqueueWriteBuffer)          \
    X(clEnqueueReadBuffer)           \
    X(clEnqueueNDRangeKernel)        \
    X(clEnqueueMarkerWithWaitList)   \
    X(clSetEventCallback)            \
    X(clReleaseEvent)                \
    X(clCreateSubBuffer)             \
    X(clEnqueueCopyBuffer)           \
    X(clGetKernelInfo)               \
    X(clGetEventInfo)                \
    X(clGetEventProfilingInfo)       \
    X(clFlush)                       \
    X(clFinish)
#define EXECUTOR_OPENCL_SVM_FUNCTIONS(X) X(clSVMAlloc) X(clSVMFree) X(clSetKernelArgSVMPointer)

/// OpenCL, loaded at run time so that a program starts where there is none. Threads: any. Realtime: unsafe.
namespace executor::gpu::opencl {

struct Api {
#define EXECUTOR_OPENCL_MEMBER(name) decltype(&::name) name = nullptr;
    EXECUTOR_OPENCL_FUNCTIONS(EXECUTOR_OPENCL_MEMBER)
    EXECUTOR_OPENCL_SVM_FUNCTIONS(EXECUTOR_OPENCL_MEMBER)
#undef EXECUTOR_OPENCL_MEMBER

    [[nodiscard]] bool has_svm() const noexcept { return clSVMAlloc != nullptr; }
};
// NOLINTEND(bugprone-macro-parentheses)

Result<void> load_api();

/// Needs a successful load_api().
[[nodiscard]] const Api& api();

Result<void> checked(cl_int code, std::string_view action);

template <auto Release>
struct Releaser {
    template <class Handle>
    void operator()(Handle handle) const noexcept {
        (api().*Release)(handle);
    }
};

template <class Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

using Context = Owned<cl_context, &Api::clReleaseContext>;
using CommandQueue = Owned<cl_command_queue, &Api::clReleaseCommandQueue>;
using Memory = Owned<cl_mem, &Api::clReleaseMemObject>;
using Program = Owned<cl_program, &Api::clReleaseProgram>;
using Kernel = Owned<cl_kernel, &Api::clReleaseKernel>;
using Event = Owned<cl_event, &Api::clReleaseEvent>;

}  // namespace executor::gpu::opencl
