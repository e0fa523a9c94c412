#pragma once

#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

#include <executor/core/detail/box.hpp>
#include <executor/gpu/types.hpp>

#ifdef SYCL_LANGUAGE_VERSION
#include <sycl/sycl.hpp>
#endif

struct ihipStream_t;       // NOLINT(readability-identifier-naming): what hipStream_t points to on AMD's platform
struct CUstream_st;        // what cudaStream_t points to
struct _cl_command_queue;  // NOLINT(*-reserved-identifier, readability-identifier-naming): and cl_command_queue

/// A user's GPU callable, whichever form it has.
namespace executor::gpu::detail {

class IWork {
public:
    virtual ~IWork() = default;
    virtual void enqueue(void* stream, const GpuTaskConfig& config) = 0;
    /// The device is done with it, and its future is about to be ready. Not every executor calls this.
    virtual void settle(const std::exception_ptr& /*failure*/) noexcept {}
};

struct Work {
    bool takes_stream = true;
    std::optional<GpuBackend> backend{};  ///< whose type of stream it takes
    executor::detail::Box<IWork> call{};
};

template <class Callable, class Stream>
inline constexpr bool takes = std::disjunction_v<std::is_invocable<Callable&, Stream>,
                                                 std::is_invocable<Callable&, Stream, const GpuTaskConfig&>>;

template <class Callable, class Stream>
class CallableWork final : public IWork {
public:
    explicit CallableWork(Callable callable) : callable_(std::move(callable)) {}
    void enqueue([[maybe_unused]] void* stream, [[maybe_unused]] const GpuTaskConfig& config) override {
        if constexpr (std::is_void_v<Stream>) {
            static_cast<void>(callable_());
        } else if constexpr (std::is_invocable_v<Callable&, Stream>) {
            static_cast<void>(callable_(static_cast<Stream>(stream)));
        } else {
            static_cast<void>(callable_(static_cast<Stream>(stream), config));
        }
    }

private:
    Callable callable_;
};

template <class Stream, class Callable>
Work work_on(Callable&& callable, std::optional<GpuBackend> backend = std::nullopt) {
    using Adapter = CallableWork<std::decay_t<Callable>, Stream>;
    return {!std::is_void_v<Stream>, backend,
            executor::detail::Box<IWork>{std::in_place_type<Adapter>, std::forward<Callable>(callable)}};
}

template <class Callable>
Work make_work(Callable&& callable) {
    using Plain = std::decay_t<Callable>;
    if constexpr (std::is_invocable_v<Plain&>) {
        return work_on<void>(std::forward<Callable>(callable));
    } else if constexpr (takes<Plain, void*>) {
        return work_on<void*>(std::forward<Callable>(callable));
    } else if constexpr (takes<Plain, CUstream_st*>) {
        return work_on<CUstream_st*>(std::forward<Callable>(callable), GpuBackend::CUDA);
    } else if constexpr (takes<Plain, ihipStream_t*>) {
        return work_on<ihipStream_t*>(std::forward<Callable>(callable), GpuBackend::HIP);
#ifdef SYCL_LANGUAGE_VERSION
    } else if constexpr (takes<Plain, sycl::queue*>) {
        return work_on<sycl::queue*>(std::forward<Callable>(callable), GpuBackend::SYCL);
#endif
    } else {
        static_assert(takes<Plain, _cl_command_queue*>,
                      "a GPU callable takes nothing, or a void*, cudaStream_t, hipStream_t, cl_command_queue or "
                      "sycl::queue*");
        return work_on<_cl_command_queue*>(std::forward<Callable>(callable), GpuBackend::OPENCL);
    }
}

}  // namespace executor::gpu::detail
