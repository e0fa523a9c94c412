#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <executor/gpu/detail/work.hpp>

namespace executor {
class IGpuExecutor;
}

/// Threads: any. Realtime: unsafe.
namespace executor::gpu {

/// The argument for a __local pointer. It gets the task's shared_memory_bytes.
struct LocalMemory {};

namespace detail {

struct KernelArgument {
    enum class Kind { value, buffer, unified, local };
    Kind kind = Kind::local;
    const void* memory = nullptr;
    std::size_t bytes = 0;  ///< from `memory` to the end of its block; 0: of its buffer
    std::vector<unsigned char> value{};
};

class IProgram;

}  // namespace detail

/// A kernel with its arguments, to submit. It runs for the task's grid_size x block_size items.
class OpenClKernel {
public:
    void operator()(_cl_command_queue* queue, const GpuTaskConfig& config) const;

private:
    friend class OpenClProgram;
    OpenClKernel(std::shared_ptr<detail::IProgram> program, std::string name,
                 std::vector<detail::KernelArgument> arguments)
        : program_{std::move(program)}, name_{std::move(name)}, arguments_{std::move(arguments)} {}

    std::shared_ptr<detail::IProgram> program_;
    std::string name_;
    std::vector<detail::KernelArgument> arguments_;
};

/// OpenCL C, built for one executor. Its users need neither OpenCL's headers nor its library.
class OpenClProgram {
public:
    /// Throws ExecutorError, with the compiler's log. `executor` must be there whenever a kernel is made or run.
    OpenClProgram(IGpuExecutor& executor, const std::string& source, const std::string& options = {});
    /// Loads what a vendor's toolchain made for this device, or what binary() gave. Throws ExecutorError.
    [[nodiscard]] static OpenClProgram from_binary(IGpuExecutor& executor, const std::string& bytes);
    /// Throws ExecutorError if the driver gives none.
    [[nodiscard]] std::string binary() const;

    /// An argument is a pointer to the executor's memory or into a job's coherent buffer, LocalMemory{}, or a value of
    /// exactly the parameter's size. Any other pointer throws ExecutorError.
    template <class... Arguments>
    [[nodiscard]] OpenClKernel kernel(std::string name, const Arguments&... arguments) const {
        return {program_, std::move(name), {argument(arguments)...}};
    }

private:
    OpenClProgram(IGpuExecutor& executor, std::shared_ptr<detail::IProgram> program)
        : executor_{&executor}, program_{std::move(program)} {}

    template <class T>
    [[nodiscard]] detail::KernelArgument argument([[maybe_unused]] const T& value) const {
        if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
            return memory_argument(value);
        } else if constexpr (std::is_same_v<T, LocalMemory>) {
            return {};
        } else {
            static_assert(std::is_trivially_copyable_v<T>, "a kernel's argument is plain data");
            std::vector<unsigned char> bytes(sizeof value);
            std::memcpy(bytes.data(), &value, sizeof value);
            return {detail::KernelArgument::Kind::value, nullptr, 0, std::move(bytes)};
        }
    }
    [[nodiscard]] detail::KernelArgument memory_argument(const void* memory) const;

    IGpuExecutor* executor_;
    std::shared_ptr<detail::IProgram> program_;
};

}  // namespace executor::gpu
