#include <fmt/format.h>

#include <array>
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "gpu/opencl/opencl_target.hpp"
#include "gpu/opencl/stage_source.hpp"

namespace executor::gpu::opencl {
namespace {

/// OpenCL has no gate: a pass is enqueued after the doorbell. A sample is copied through the pool, or becomes a
/// buffer over its own memory.
class OpenClQueue final : public IQueue {
public:
    OpenClQueue(Target target, const StagePlan& plan) : target_{std::move(target)}, plan_{plan} {}
    ~OpenClQueue() override {
        if (queue_) api().clFinish(queue_.get());
        // clFinish does not wait for callbacks.
        while (callbacks_.load(std::memory_order_acquire) != 0)
            std::this_thread::sleep_for(std::chrono::microseconds{100});
    }

    Result<void> load(std::string_view source) {
        cl_int code = CL_SUCCESS;
        queue_.reset(api().clCreateCommandQueue(target_.context, target_.device, 0, &code));
        EXECUTOR_TRY(checked(code, "create a queue"));
        EXECUTOR_TRY(build(stage_source(source, plan_.steps)));
        for (const auto& step : plan_.steps) EXECUTOR_TRY(add_kernel(std::get<detail::KernelStep>(step)));
        // A driver may compile again for each global size, so run every step once, doing nothing.
        EXECUTOR_TRY(set_live(0));
        EXECUTOR_TRY(enqueue_kernels());
        EXECUTOR_TRY(checked(api().clFinish(queue_.get()), "warm the stage up"));
        return set_live(1);
    }

    Result<void> enqueue() override {
        const std::uint32_t sequence = ++enqueued_;
        std::array<Memory, detail::max_ports> wrappers;  // the driver keeps them for the commands that use them
        EXECUTOR_TRY(wrap_ports(sequence, wrappers));
        EXECUTOR_TRY(move_ports(sequence, wrappers, true));
        EXECUTOR_TRY(enqueue_kernels());
        EXECUTOR_TRY(move_ports(sequence, wrappers, false));
        cl_event marker = nullptr;
        EXECUTOR_TRY(checked(api().clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &marker), "enqueue a marker"));
        const Event owner{marker};
        callbacks_.fetch_add(1, std::memory_order_acq_rel);
        const cl_int code = api().clSetEventCallback(marker, CL_COMPLETE, on_marker, this);
        if (code != CL_SUCCESS) callbacks_.fetch_sub(1, std::memory_order_relaxed);
        EXECUTOR_TRY(checked(code, "watch the marker"));
        return checked(api().clFlush(queue_.get()), "flush the queue");
    }

    Result<void> check() override { return checked(status_.load(std::memory_order_acquire), "run the stage"); }

    [[nodiscard]] std::string caveat() const override {
        return rounds_correctly()
                   ? ""
                   : "this device may round a division or a square root otherwise than the other backends";
    }

private:
    static void CL_CALLBACK on_marker(cl_event /*marker*/, cl_int status, void* context) {
        auto& self = *static_cast<OpenClQueue*>(context);
        // The driver orders this call after enqueue(), but ThreadSanitizer cannot see inside it.
        static_cast<void>(self.callbacks_.load(std::memory_order_acquire));
        if (status == CL_COMPLETE) {
            // Callbacks may come in any order and side by side, but each means that one more pass is through.
            const std::lock_guard lock{self.completing_};
            complete(self.plan_.gate, self.pass_, true);
        } else {
            self.status_.store(status, std::memory_order_release);
        }
        self.plan_.on_completion->wake();
        self.callbacks_.fetch_sub(1, std::memory_order_release);
    }

    [[nodiscard]] bool rounds_correctly() const {
        return (ask<cl_device_fp_config>(target_.device, CL_DEVICE_SINGLE_FP_CONFIG) &
                CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    }

    Result<void> build(const std::string& source) {
        auto program =
            compile(target_, source, rounds_correctly() ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w");
        if (!program) {
            return Error{
                fmt::format("the kernels of stage '{}' do not compile:\n{}", plan_.name, program.error().message),
                program.error().hint.empty()
                    ? "keep kernels to what OpenCL C 1.2 has, in a file of SOURCES whose name ends in kernels.h"
                    : program.error().hint};
        }
        program_ = std::move(*program);
        return {};
    }

    Result<void> add_kernel(const detail::KernelStep& step) {
        cl_int code = CL_SUCCESS;
        const std::string entry = entry_of(plan_.steps, kernels_.size());
        cl_kernel kernel = kernels_.emplace_back(api().clCreateKernel(program_.get(), entry.c_str(), &code)).get();
        EXECUTOR_TRY(checked(code, "create a kernel"));
        for (std::size_t i = 0; i < step.types.size(); ++i) {
            const std::int8_t port = step.launch.ports[i];
            std::uint64_t value = step.launch.values[i];
            if (step.types[i].kind == detail::ArgumentType::Kind::pointer) {
                value = port < 0 ? value - target_.pool_address : offset_of(plan_.gate.ports[port]);
            }
            EXECUTOR_TRY(set_memory(kernel, i, pool_));
            EXECUTOR_TRY(checked(api().clSetKernelArg(kernel, value_argument(i), step.types[i].size, &value),
                                 "pass an argument"));
        }
        return {};
    }

    static Result<void> set_memory(cl_kernel kernel, std::size_t parameter, cl_mem memory) {
        return checked(api().clSetKernelArg(kernel, memory_argument(parameter), sizeof(cl_mem), &memory),
                       "pass a buffer");
    }

    [[nodiscard]] std::uint64_t offset_of(const detail::GatePort& port) const noexcept {
        return port.way == detail::Way::in_place ? 0 : address_of(port.shadow) - target_.pool_address;
    }

    [[nodiscard]] void* sample_of(const detail::GatePort& port, std::uint32_t sequence) const noexcept {
        auto& doorbell = plan_.gate.mailbox->doorbells[sequence % detail::max_in_flight];
        return detail::address_in(detail::load_acquire(doorbell[port.first_word]));
    }

    Result<void> set_live(cl_uint live) {
        for (const Kernel& kernel : kernels_) {
            EXECUTOR_TRY(checked(api().clSetKernelArg(kernel.get(), 0, sizeof live, &live), "pass an argument"));
        }
        return {};
    }

    Result<void> enqueue_kernels() {
        for (std::size_t i = 0; i < kernels_.size(); ++i) {
            const auto& size = std::get<detail::KernelStep>(plan_.steps[i]).launch.size;
            const std::array<std::size_t, 3> global{size[0], size[1], size[2]};
            EXECUTOR_TRY(checked(api().clEnqueueNDRangeKernel(queue_.get(), kernels_[i].get(), 3, nullptr,
                                                              global.data(), nullptr, 0, nullptr, nullptr),
                                 "launch a kernel"));
        }
        return {};
    }

    Result<void> wrap_ports(std::uint32_t sequence, std::span<Memory> wrappers) {
        for (std::uint32_t i = 0; i < plan_.gate.port_count; ++i) {
            const detail::GatePort& port = plan_.gate.ports[i];
            if (port.way != detail::Way::in_place) continue;
            cl_int code = CL_SUCCESS;
            const cl_mem_flags flags = CL_MEM_USE_HOST_PTR | (port.is_input ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE);
            wrappers[i].reset(
                api().clCreateBuffer(target_.context, flags, port.size, sample_of(port, sequence), &code));
            EXECUTOR_TRY(checked(code, "make a buffer of a sample"));
        }
        for (std::size_t k = 0; k < kernels_.size(); ++k) {
            const auto& step = std::get<detail::KernelStep>(plan_.steps[k]);
            for (std::size_t i = 0; i < step.types.size(); ++i) {
                const std::int8_t port = step.launch.ports[i];
                cl_mem wrapper = port < 0 ? nullptr : wrappers[static_cast<std::uint8_t>(port)].get();
                if (wrapper != nullptr) EXECUTOR_TRY(set_memory(kernels_[k].get(), i, wrapper));
            }
        }
        return {};
    }

    /// Reading a buffer into its own memory copies nothing, but makes the kernels' writes visible there.
    Result<void> move_ports(std::uint32_t sequence, std::span<const Memory> wrappers, bool inputs) {
        for (std::uint32_t i = 0; i < plan_.gate.port_count; ++i) {
            const detail::GatePort& port = plan_.gate.ports[i];
            if (port.is_input != inputs || port.way == detail::Way::internal || (inputs && wrappers[i])) continue;
            const auto move = [&](auto function) {
                return function(queue_.get(), wrappers[i] ? wrappers[i].get() : pool_, CL_FALSE, offset_of(port),
                                port.size, sample_of(port, sequence), 0, nullptr, nullptr);
            };
            EXECUTOR_TRY(
                checked(inputs ? move(api().clEnqueueWriteBuffer) : move(api().clEnqueueReadBuffer), "copy a sample"));
        }
        return {};
    }

    Target target_;
    cl_mem pool_ = target_.buffers->find(pointer_to(target_.pool_address))->buffer;
    const StagePlan& plan_;
    std::uint32_t enqueued_ = 0;
    CommandQueue queue_;
    Program program_;
    std::vector<Kernel> kernels_;
    std::mutex completing_;
    detail::Pass pass_{.live = 1, .served = 0, .retired = 0, .ports = {}};
    std::atomic<int> callbacks_{0};
    std::atomic<cl_int> status_{CL_SUCCESS};
};

}  // namespace

Result<std::unique_ptr<IQueue>> load_queue(const Target& target, std::string_view source, const StagePlan& plan) {
    auto queue = std::make_unique<OpenClQueue>(target, plan);
    EXECUTOR_TRY(queue->load(source));
    return queue;
}

}  // namespace executor::gpu::opencl
