#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "src/core/result.hpp"

/// Errors and owners for CUDA's C interface. Threads: any. Realtime: unsafe.
namespace executor::gpu::cuda {

inline Result<void> checked(cudaError_t code, std::string_view action) {
    if (code == cudaSuccess) return {};
    cudaGetLastError();  // or the next, innocent call would report it again
    return Error{"cannot " + std::string{action} + ": " + cudaGetErrorString(code)};
}

template <auto Destroy>
struct Destroyer {
    template <class Handle>
    void operator()(Handle handle) const noexcept {
        Destroy(handle);
    }
};

template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using Graph = Owned<cudaGraph_t, cudaGraphDestroy>;
using GraphExec = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;
using DeviceMemory = Owned<void*, cudaFree>;
using Registration = Owned<void*, cudaHostUnregister>;

}  // namespace executor::gpu::cuda
