#pragma once

#include <cstddef>
#include <mutex>
#include <string>

struct CUstream_st;  // what cudaStream_t points to

namespace executor::gpu {

/// Entry points of the CUDA runtime, with int in place of its enums. All are null while it is not loaded.
// NOLINTBEGIN(readability-identifier-naming)
struct CudaFunctionPointers {
    int (*cudaGetDeviceCount)(int*) = nullptr;
    int (*cudaSetDevice)(int) = nullptr;
    int (*cudaMemGetInfo)(std::size_t*, std::size_t*) = nullptr;
    int (*cudaMalloc)(void**, std::size_t) = nullptr;
    int (*cudaFree)(void*) = nullptr;
    int (*cudaMemcpy)(void*, const void*, std::size_t, int) = nullptr;
    int (*cudaMemcpyAsync)(void*, const void*, std::size_t, int, CUstream_st*) = nullptr;
    int (*cudaStreamCreate)(CUstream_st**) = nullptr;
    int (*cudaStreamDestroy)(CUstream_st*) = nullptr;
    int (*cudaStreamSynchronize)(CUstream_st*) = nullptr;
    int (*cudaDeviceSynchronize)() = nullptr;
    int (*cudaGetLastError)() = nullptr;
    const char* (*cudaGetErrorString)(int) = nullptr;

    [[nodiscard]] bool is_complete() const noexcept { return cudaGetErrorString != nullptr; }
};
// NOLINTEND(readability-identifier-naming)

/// Loads libcudart, for a program that calls CUDA without linking it. The executors have a runtime of their own, and
/// do not depend on this one. Threads: any. Realtime: unsafe.
class CudaLoader {
public:
    [[nodiscard]] static CudaLoader& instance();

    /// Looks under $CUDA_PATH, then /usr/local/cuda*, then on the loader's path. Returns whether it is loaded.
    bool load();
    /// Forgets the library. Its code stays mapped, so functions that were handed out remain safe to call.
    void unload();
    /// Whether the library is loaded. There may still be no device.
    [[nodiscard]] bool is_available() const;
    [[nodiscard]] CudaFunctionPointers get_functions() const;
    /// Empty while it is not loaded.
    [[nodiscard]] std::string get_dll_path() const;

private:
    CudaLoader() = default;

    mutable std::mutex mutex_;
    CudaFunctionPointers functions_;
    std::string path_;
};

}  // namespace executor::gpu
