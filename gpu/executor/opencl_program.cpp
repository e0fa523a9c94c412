#include <executor/gpu/opencl_program.hpp>

#include <fmt/core.h>

#include "gpu/executor/device_executor.hpp"

namespace executor::gpu {
namespace {

IDevice& opencl_device_of(IGpuExecutor& executor) {
    const auto* own = dynamic_cast<DeviceExecutor*>(&executor);
    if (own != nullptr && own->gpu().backend() == GpuBackend::OPENCL) return own->gpu().device();
    fail(ExecutorErrorCode::InvalidArgument,
         {fmt::format("'{}' is no OpenCL executor", executor.get_name()), "register one with GpuBackend::OPENCL"});
}

template <class T>
T value_or_fail(Result<T> result) {
    if (!result) fail(ExecutorErrorCode::InvalidArgument, result.error());
    return std::move(*result);
}

}  // namespace

OpenClProgram::OpenClProgram(IGpuExecutor& executor, const std::string& source, const std::string& options)
    : OpenClProgram{executor, value_or_fail(opencl_device_of(executor).build(source, options))} {}

OpenClProgram OpenClProgram::from_binary(IGpuExecutor& executor, const std::string& bytes) {
    return {executor, value_or_fail(opencl_device_of(executor).load_binary(bytes))};
}

std::string OpenClProgram::binary() const { return value_or_fail(program_->binary()); }

detail::KernelArgument OpenClProgram::memory_argument(const void* memory) const {
    using Kind = detail::KernelArgument::Kind;
    auto& executor = static_cast<DeviceExecutor&>(*executor_);
    if (memory == nullptr) return {Kind::buffer};
    if (const std::size_t bytes = executor.device_memory().bytes_from(memory).value_or(0); bytes > 0) {
        return {Kind::buffer, memory, bytes};
    }
    if (executor.unified_memory().bytes_from(memory).value_or(0) > 0) return {Kind::unified, memory};
    if (executor.gpu().device().has_foreign_memory_at(memory)) return {Kind::buffer, memory};
    fail(ExecutorErrorCode::InvalidArgument,
         {fmt::format("the argument {} is in no block of '{}'", memory, executor.get_name()),
          "pass memory that this executor allocated and has not freed"});
}

void OpenClKernel::operator()(_cl_command_queue* queue, const GpuTaskConfig& config) const {
    if (const auto launched = program_->launch(queue, name_, arguments_, config); !launched) {
        fail(ExecutorErrorCode::DeviceError, launched.error());
    }
}

}  // namespace executor::gpu
