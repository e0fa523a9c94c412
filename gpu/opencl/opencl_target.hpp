#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "gpu/device.hpp"
#include "gpu/opencl/opencl_memory.hpp"

/// The parts of an OpenCL device. Threads: any. Realtime: unsafe.
namespace executor::gpu::opencl {

/// Not owning.
struct Target {
    cl_device_id device = nullptr;
    cl_context context = nullptr;
    const Buffers* buffers = nullptr;
    std::uint64_t pool_address = 0;
    std::size_t alignment = 0;
    std::string program_cache{};  ///< a folder, or nothing
};

/// Zero if the device does not know the question.
template <class Answer>
[[nodiscard]] Answer ask(cl_device_id device, cl_device_info question) {
    Answer answer{};
    api().clGetDeviceInfo(device, question, sizeof answer, &answer, nullptr);
    return answer;
}

[[nodiscard]] inline std::string ask_text(cl_device_id device, cl_device_info question) {
    return ask<std::array<char, 1024>>(device, question).data();
}

/// Takes the program from the cache, or builds it and puts it there. The error is mostly the compiler's log.
[[nodiscard]] Result<Program> compile(const Target& target, const std::string& source, const std::string& options);
[[nodiscard]] Result<Program> load_binary(const Target& target, std::string_view bytes);
[[nodiscard]] Result<std::string> binary_of(const Program& program);

/// Builds the portable kernels in `source` for a stage.
[[nodiscard]] Result<std::unique_ptr<IQueue>> load_queue(const Target& target, std::string_view source,
                                                         const StagePlan& plan);
[[nodiscard]] Result<std::unique_ptr<IStream>> create_stream(const Target& target);
[[nodiscard]] std::shared_ptr<detail::IProgram> make_launchable(const Target& target, Program program);

}  // namespace executor::gpu::opencl
