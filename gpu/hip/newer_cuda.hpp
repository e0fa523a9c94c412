// On NVIDIA's platform, HIP is a header of inline calls to CUDA. That of HIP 5 names things that CUDA 12 and 13 have
// removed or changed. Include this first: it supplies them, and does nothing anywhere else.
#pragma once

#include <hip/hip_version.h>

#if defined(__HIP_PLATFORM_NVIDIA__) && HIP_VERSION_MAJOR == 5
#pragma GCC system_header

#include <cuda.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

// NOLINTBEGIN
#define EXECUTOR_HIP_REMOVED(name)     \
    template <class... Arguments>      \
    cudaError_t name(Arguments&&...) { \
        return cudaErrorNotSupported;  \
    }

template <class T, int Dimensions, cudaTextureReadMode Mode>
struct texture;
EXECUTOR_HIP_REMOVED(cudaBindTexture)
EXECUTOR_HIP_REMOVED(cudaBindTexture2D)
EXECUTOR_HIP_REMOVED(cudaBindTextureToArray)
EXECUTOR_HIP_REMOVED(cudaUnbindTexture)
EXECUTOR_HIP_REMOVED(cudaGetTextureAlignmentOffset)

#if CUDART_VERSION >= 13000
EXECUTOR_HIP_REMOVED(cudaLaunchCooperativeKernelMultiDevice)
EXECUTOR_HIP_REMOVED(cudaStreamGetCaptureInfo_v2)
// These have gained a parameter. No code of this project calls them.
EXECUTOR_HIP_REMOVED(cudaGraphAddDependencies)
EXECUTOR_HIP_REMOVED(cudaGraphRemoveDependencies)
EXECUTOR_HIP_REMOVED(cudaGraphGetEdges)
EXECUTOR_HIP_REMOVED(cudaGraphNodeGetDependencies)
EXECUTOR_HIP_REMOVED(cudaGraphNodeGetDependentNodes)
EXECUTOR_HIP_REMOVED(cudaStreamUpdateCaptureDependencies)

inline cudaMemLocation executor_hip_location(int device) {
    return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}
inline cudaError_t cudaMemPrefetchAsync(const void* memory, size_t bytes, int device, cudaStream_t stream) {
    return cudaMemPrefetchAsync(memory, bytes, executor_hip_location(device), 0, stream);
}
inline cudaError_t cudaMemAdvise(const void* memory, size_t bytes, cudaMemoryAdvise advice, int device) {
    return cudaMemAdvise(memory, bytes, advice, executor_hip_location(device));
}
inline CUresult cuCtxCreate(CUcontext* context, unsigned flags, CUdevice device) {
    return cuCtxCreate(context, nullptr, flags, device);
}

/// What the driver no longer reports stays zero.
struct ExecutorHipDeviceProp : cudaDeviceProp {
    int clockRate = 0, memoryClockRate = 0, computeMode = 0, kernelExecTimeoutEnabled = 0,
        cooperativeMultiDeviceLaunch = 0;
};
#define cudaDeviceProp ExecutorHipDeviceProp
#define cudaDevAttrCooperativeMultiDeviceLaunch static_cast<cudaDeviceAttr>(96)
#endif

#undef EXECUTOR_HIP_REMOVED
// NOLINTEND
#endif
