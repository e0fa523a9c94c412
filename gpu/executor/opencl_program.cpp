#include <executor/gpu/opencl_program.hpp>

#include <fmt/core.h>

#include "gpu/executor/device_executor.hpp"

namespace executor::gpu {

using Code = ExecutorErrorCode;

OpenClProgram::OpenClProgram(IGpuExecutor& executor, const std::string& source, const std::string& options)
    : executor_{&executor} {
    const auto* own = dynamic_cast<DeviceExecutor*>(&executor);
    if (own == nullptr || own->gpu().backend() != GpuBackend::OPENCL) {
        fail(Code::InvalidArgument,
             {fmt::format("'{}' is no OpenCL executor", executor.get_name()), "register one with GpuBackend::OPENCL"});
    }
    auto program = own->gpu().device().build(source, options);
    if (!program) fail(Code::InvalidArgument, program.error());
    program_ = std::move(*program);
}

detail::KernelArgument OpenClProgram::memory_argument(const void* memory) const {
    using Kind = detail::KernelArgument::Kind;
    auto& executor = static_cast<DeviceExecutor&>(*executor_);
    if (memory == nullptr) return {Kind::buffer};
    if (const std::size_t bytes = executor.device_memory().bytes_from(memory).value_or(0); bytes > 0) {
        return {Kind::buffer, memory, bytes};
    }
    if (executor.unified_memory().bytes_from(memory).value_or(0) > 0) return {Kind::unified, memory};
    fail(Code::InvalidArgument, {fmt::format("the argument {} is in no block of '{}'", memory, executor.get_name()),
                                 "pass memory that this executor allocated and has not freed"});
}

void OpenClKernel::operator()(_cl_command_queue* queue, const GpuTaskConfig& config) const {
    if (const auto launched = program_->launch(queue, name_, arguments_, config); !launched) {
        fail(Code::DeviceError, launched.error());
    }
}

}  // namespace executor::gpu
