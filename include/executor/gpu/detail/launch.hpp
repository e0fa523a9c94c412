#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#ifdef __CUDACC__
#define EXECUTOR_DETAIL_ANYWHERE __host__ __device__
#else
#define EXECUTOR_DETAIL_ANYWHERE
#endif

/// How a portable kernel gets its arguments, on the host and on CUDA.
namespace executor::gpu::detail {

inline constexpr std::size_t max_ports = 15;
inline constexpr std::size_t max_arguments = 16;

// NOLINTBEGIN(*-avoid-c-arrays): std::array has no device functions

/// A stage's place in device memory. Its gate sets this up for the kernels behind it.
struct Pass {
    std::uint32_t live;     ///< 0: the gate was released with no sample, and kernels do nothing
    std::uint32_t served;   ///< samples finished
    std::uint32_t retired;  ///< passes finished, empty ones included
    void* ports[max_ports];
};

struct Launch {
    const Pass* pass;
    std::uint32_t size[3];
    std::uint64_t values[max_arguments];  ///< a device address or a number's bytes
    std::int8_t ports[max_arguments];     ///< not negative: the argument is this port's current sample
};

// NOLINTEND(*-avoid-c-arrays)

struct Item {
    std::uint32_t x, y, z;
    std::uint32_t size_x, size_y, size_z;
};

template <class Parameter>
EXECUTOR_DETAIL_ANYWHERE inline Parameter argument(const Launch& launch, std::size_t index) {
    if constexpr (std::is_pointer_v<Parameter>) {
        const std::int8_t port = launch.ports[index];
        return port < 0 ? reinterpret_cast<Parameter>(launch.values[index])  // NOLINT(*-no-int-to-ptr)
                        : static_cast<Parameter>(launch.pass->ports[port]);
    } else {
        Parameter value;
        memcpy(&value, &launch.values[index], sizeof value);
        return value;
    }
}

/// What Recorder::launch takes.
template <class... Parameters>
struct Kernel {
    const char* name;
    void (*run_on_host)(const Launch&);
};

template <auto Body>
struct Invoker;

template <class... Parameters, void (*Body)(Item, Parameters...)>
struct Invoker<Body> {
    static_assert(sizeof...(Parameters) <= max_arguments, "a kernel takes at most 16 arguments");
    using Indices = std::index_sequence_for<Parameters...>;

    template <std::size_t... Index>
    EXECUTOR_DETAIL_ANYWHERE static void run_item(const Launch& launch, Item item, std::index_sequence<Index...>) {
        Body(item, argument<Parameters>(launch, Index)...);
    }

    static void run_all(const Launch& shared) {
        const Launch launch = shared;  // a copy that the kernel's stores cannot alias
        Item item{0, 0, 0, launch.size[0], launch.size[1], launch.size[2]};
        for (item.z = 0; item.z < item.size_z; ++item.z) {
            for (item.y = 0; item.y < item.size_y; ++item.y) {
                for (item.x = 0; item.x < item.size_x; ++item.x) run_item(launch, item, Indices{});
            }
        }
    }

    static constexpr Kernel<Parameters...> describe(const char* name) { return {name, &run_all}; }
};

/// Makes a kernel's CUDA form known under its name, before main().
struct CudaKernel {
    CudaKernel(const char* kernel_name, const void* kernel, const void* resident = nullptr,
               const void* step = nullptr) noexcept
        : name{kernel_name},
          entry{kernel},
          resident_entry{resident},
          resident_step{step},
          next{std::exchange(first, this)} {}

    static inline const CudaKernel* first = nullptr;
    const char* name;
    const void* entry;
    const void* resident_entry;  ///< null if the system has no resident stage
    const void* resident_step;   ///< the device variable that points to the kernel as a function
    const CudaKernel* next;
};

#ifdef __CUDACC__
/// From compute capability 9.0 a kernel may be launched while the one before it still runs, which hides the launch.
/// Every thread of such a kernel calls this first: it lets the next one launch too, and waits for the one before.
__device__ inline void follow_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;\n\tgriddepcontrol.wait;" ::: "memory");
#endif
}

template <auto Body>
__global__ void cuda_entry(const __grid_constant__ Launch launch) {
    follow_previous_kernel();
    const Item item{
        blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y, blockIdx.z, launch.size[0], launch.size[1], launch.size[2]};
    if (item.x < item.size_x && launch.pass->live != 0) {
        Invoker<Body>::run_item(launch, item, typename Invoker<Body>::Indices{});
    }
}
#endif

}  // namespace executor::gpu::detail
