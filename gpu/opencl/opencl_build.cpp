#include <fmt/format.h>

#include <array>
#include <map>
#include <mutex>
#include <utility>

#include "gpu/opencl/opencl_target.hpp"

namespace executor::gpu::opencl {
namespace {

using detail::KernelArgument;

class BuiltProgram final : public detail::IProgram {
public:
    BuiltProgram(Target target, Program program) : target_{std::move(target)}, program_{std::move(program)} {}

    Result<void> launch(void* stream, const std::string& name, const std::vector<KernelArgument>& arguments,
                        const GpuTaskConfig& config) override {
        // Arguments are state of the kernel, until it is enqueued.
        const std::lock_guard lock{mutex_};
        const auto kernel = find_kernel(name, arguments.size());
        EXECUTOR_TRY(kernel);
        std::vector<Memory> views;
        for (cl_uint i = 0; i < arguments.size(); ++i) {
            if (const auto passed = pass(*kernel, i, arguments[i], config, views); !passed) {
                return Error{fmt::format("argument {} of '{}': {}", i + 1, name, passed.error().message),
                             passed.error().hint};
            }
        }
        std::array<std::size_t, 3> global{};
        for (std::size_t axis = 0; axis < global.size(); ++axis) {
            if (__builtin_mul_overflow(config.grid_size[axis], config.block_size[axis], &global[axis]) ||
                global[axis] == 0) {
                return Error{fmt::format("'{}' has an empty or an oversized grid", name), "give each size at least 1"};
            }
        }
        const cl_int code = api().clEnqueueNDRangeKernel(static_cast<cl_command_queue>(stream), *kernel, 3, nullptr,
                                                         global.data(), config.block_size, 0, nullptr, nullptr);
        if (code == CL_SUCCESS) return {};
        return checked(code, fmt::format("launch '{}' in blocks of {}", name, fmt::join(config.block_size, " x ")));
    }

    [[nodiscard]] Result<std::string> binary() const override { return binary_of(program_); }

private:
    Result<cl_kernel> find_kernel(const std::string& name, std::size_t arguments) {
        Kernel& kernel = kernels_[name];
        if (!kernel) kernel.reset(api().clCreateKernel(program_.get(), name.c_str(), nullptr));
        if (!kernel) return Error{fmt::format("the program has no kernel '{}'", name), "check its name in the source"};
        cl_uint parameters = 0;
        api().clGetKernelInfo(kernel.get(), CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, nullptr);
        if (parameters == arguments) return kernel.get();
        return Error{fmt::format("the kernel '{}' takes {} arguments, not {}", name, parameters, arguments)};
    }

    Result<void> pass(cl_kernel kernel, cl_uint index, const KernelArgument& argument, const GpuTaskConfig& config,
                      std::vector<Memory>& views) const {
        const auto set = [&](std::size_t size, const void* value, const char* hint) -> Result<void> {
            const auto passed = checked(api().clSetKernelArg(kernel, index, size, value), "pass it");
            return passed ? passed : Error{passed.error().message, hint};
        };
        switch (argument.kind) {
            case KernelArgument::Kind::value:
                return set(argument.value.size(), argument.value.data(),
                           "give a value of the parameter's own type, such as 2.0f for a float");
            case KernelArgument::Kind::local:
                return set(config.shared_memory_bytes, nullptr, "set the task's shared_memory_bytes");
            case KernelArgument::Kind::unified:
                return checked(api().clSetKernelArgSVMPointer(kernel, index, argument.memory), "pass it");
            case KernelArgument::Kind::buffer: break;
        }
        const auto buffer = buffer_of(argument, views);
        EXECUTOR_TRY(buffer);
        return set(sizeof(cl_mem), &*buffer, "the parameter must be a __global or __constant pointer");
    }

    /// A part of a buffer is a view, which the driver keeps for as long as the launch needs it.
    Result<cl_mem> buffer_of(const KernelArgument& argument, std::vector<Memory>& views) const {
        if (argument.memory == nullptr) return nullptr;
        const auto found = target_.buffers->find(argument.memory);
        if (!found) return Error{"its memory has been freed", "free a block after submitting the work that uses it"};
        const cl_buffer_region region{found->offset,
                                      argument.bytes > 0 ? argument.bytes : found->buffer_size - found->offset};
        if (region.size == found->buffer_size) return found->buffer;
        cl_int code = CL_SUCCESS;
        views.emplace_back(api().clCreateSubBuffer(found->buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code));
        if (code == CL_MISALIGNED_SUB_BUFFER_OFFSET) {
            return Error{
                fmt::format("on this device, a pointer into a block must be aligned to {} bytes", target_.alignment),
                "pass the block and an offset"};
        }
        EXECUTOR_TRY(checked(code, "make a view of its block"));
        return views.back().get();
    }

    Target target_;
    Program program_;
    std::mutex mutex_;
    std::map<std::string, Kernel> kernels_;
};

}  // namespace

std::shared_ptr<detail::IProgram> make_launchable(const Target& target, Program program) {
    return std::make_shared<BuiltProgram>(target, std::move(program));
}

}  // namespace executor::gpu::opencl
