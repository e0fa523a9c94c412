#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <string>

#include "src/core/result.hpp"

/// What the runtime lacks, from the driver, which is not linked. Threads: any. Realtime: unsafe.
namespace executor::gpu::cuda {

inline void* find_in_driver(const char* name) {
    void* address = nullptr;
#if CUDART_VERSION >= 12050
    int version = 0;
    cudaDriverGetVersion(&version);
    cudaGetDriverEntryPointByVersion(name, &address, static_cast<unsigned>(std::min(version, CUDART_VERSION)),
                                     cudaEnableDefault);
#else
    cudaGetDriverEntryPoint(name, &address, cudaEnableDefault);
#endif
    cudaGetLastError();
    return address;
}

/// Null if this driver has no such function.
#define EXECUTOR_FROM_DRIVER(name) reinterpret_cast<decltype(&::name)>(::executor::gpu::cuda::find_in_driver(#name))

inline Result<void> checked(CUresult code, std::string_view action, const char* hint) {
    if (code == CUDA_SUCCESS) return {};
    const char* text = nullptr;
    EXECUTOR_FROM_DRIVER(cuGetErrorString)(code, &text);
    return Error{"cannot " + std::string{action} + ": " + (text != nullptr ? text : "an unknown error"), hint};
}

}  // namespace executor::gpu::cuda
