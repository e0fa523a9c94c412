#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <executor/core/time.hpp>
#include <executor/facade/coherent_buffer.hpp>
#include <executor/gpu/detail/work.hpp>
#include <executor/gpu/opencl_program.hpp>

/// What submit_auto takes and gives. docs/devices.md is its manual. Threads: one at a time. Realtime: unsafe.
namespace executor {

class Executor;

enum class PlacementReason {
    OnlyChoice,
    Cheapest,
    Hysteresis,     ///< another form is cheaper, but not by enough to move
    TooShort,       ///< another form is cheaper, but the job takes under 10 us where it is
    Trial,          ///< to learn how long it takes there, or whether it works again
    FollowsBuffer,  ///< an earlier job there still has one of its buffers
    Unmeasured,     ///< no result has come back yet, so the jobs take turns
};

/// One place where a job could have run, with what was expected of it.
struct PlacementOption {
    std::string name{};      ///< of the executor, or "cpu"
    std::string excluded{};  ///< why it was out of the question; empty if it was not
    bool is_measured = false;
    Duration queue{};
    Duration move{};  ///< of the buffers, spread over the jobs that are likely to gain from it
    Duration run{};
    double joules = 0;
    double cost = 0;
};

struct PlacementDecision {
    std::string chosen{};  ///< empty if there was no place
    PlacementReason reason = PlacementReason::OnlyChoice;
    std::vector<PlacementOption> options{};

    /// The choice and its reason, and then a line for each option.
    [[nodiscard]] std::string explain() const;
};

/// Describes a job that has forms for several places.
struct AutoTaskConfig {
    std::string name{};          ///< jobs of one name and a like size are expected to take as long as each other
    std::size_t size_bytes = 0;  ///< or any other measure that grows with the work; 0: the size of its buffers
    /// For a GPU form that names no place: an executor or a group. Empty: the first that is running and can take it.
    std::string gpu_executor{};
    gpu::GpuTaskConfig gpu_config{};
    std::vector<BufferUse> buffers{};
    /// The job goes to the lowest alpha x latency in seconds + beta x energy in joules.
    double alpha = 1;
    double beta = 0;
    bool async = true;                      ///< false: it runs on the caller, wherever it is placed
    PlacementDecision* decision = nullptr;  ///< if not null, it is filled in before submit_auto returns
};

/// Where a form is running. It is valid during that call.
class JobContext {
public:
    JobContext(IGpuExecutor* executor, void* stream, const std::vector<void*>& buffers) noexcept
        : executor_{executor}, stream_{stream}, buffers_{buffers} {}

    /// Null on the CPU.
    [[nodiscard]] IGpuExecutor* executor() const noexcept { return executor_; }
    /// As cudaStream_t, hipStream_t, cl_command_queue or sycl::queue*.
    template <class Stream = void*>
    [[nodiscard]] Stream stream() const noexcept {
        return static_cast<Stream>(stream_);
    }
    /// This place's copy of one of the job's buffers, which count from 0. Throws std::out_of_range.
    template <class T>
    [[nodiscard]] T* data(std::size_t buffer) const {
        return static_cast<T*>(buffers_.at(buffer));
    }
    /// On an OpenCL executor, for the grid and the block of `config`.
    void launch(const gpu::OpenClKernel& kernel, const gpu::GpuTaskConfig& config) const {
        kernel(stream<_cl_command_queue*>(), config);
    }

private:
    IGpuExecutor* executor_;
    void* stream_;
    const std::vector<void*>& buffers_;
};

/// One way to do a job. Its callable takes a `const JobContext&`, or what a callable of submit_gpu may take.
class JobForm {
public:
    /// It does the work itself, on the pool.
    template <class Callable>
    [[nodiscard]] static JobForm on_cpu(Callable&& callable) {
        static_assert(takes_context<Callable> || std::is_invocable_v<std::decay_t<Callable>&>,
                      "a CPU form takes nothing, or a const JobContext&");
        return make(true, {}, std::forward<Callable>(callable));
    }
    /// It enqueues the work on that executor, or on a member of that group.
    template <class Callable>
    [[nodiscard]] static JobForm on_gpu(std::string executor_or_group, Callable&& callable) {
        return make(false, std::move(executor_or_group), std::forward<Callable>(callable));
    }

private:
    friend class Executor;
    friend class detail::Placer;

    template <class Callable>
    static constexpr bool takes_context = std::is_invocable_v<std::decay_t<Callable>&, const JobContext&>;

    JobForm(bool is_cpu, std::string place, gpu::detail::Work work, bool wants_context = false)
        : is_cpu_{is_cpu}, wants_context_{wants_context}, place_{std::move(place)}, work_{std::move(work)} {}

    template <class Callable>
    static JobForm make(bool is_cpu, std::string place, Callable&& callable) {
        if constexpr (takes_context<Callable>) {
            auto call = [form = std::forward<Callable>(callable)](const JobContext* job) mutable { form(*job); };
            return {is_cpu, std::move(place), gpu::detail::work_on<const JobContext*>(std::move(call)), true};
        } else {
            return {is_cpu, std::move(place), gpu::detail::make_work(std::forward<Callable>(callable))};
        }
    }

    [[nodiscard]] const std::string& place_in(const AutoTaskConfig& config) const noexcept {
        return is_cpu_ || !place_.empty() ? place_ : config.gpu_executor;
    }

    bool is_cpu_;
    bool wants_context_;  // in place of the stream
    std::string place_;
    gpu::detail::Work work_;
};

}  // namespace executor
