#include <fmt/format.h>

#include <array>
#include <vector>

#include "gpu/backends.hpp"
#include "gpu/opencl/opencl_queue.hpp"

namespace executor::gpu {
namespace {

using opencl::api;
using opencl::checked;

/// Every device of every platform: GPUs first, then accelerators, then CPUs.
std::vector<cl_device_id> list_devices() {
    std::array<cl_platform_id, 16> platforms{};
    cl_uint platform_count = 0;
    if (api().clGetPlatformIDs(platforms.size(), platforms.data(), &platform_count) != CL_SUCCESS) return {};
    std::vector<cl_device_id> devices;
    for (const int type : {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU}) {
        for (cl_platform_id platform :
             std::span{platforms}.first(std::min<std::size_t>(platform_count, platforms.size()))) {
            std::array<cl_device_id, 64> found{};
            cl_uint count = 0;
            if (api().clGetDeviceIDs(platform, static_cast<cl_device_type>(type), found.size(), found.data(), &count) ==
                CL_SUCCESS) {
                devices.insert(devices.end(), found.begin(), found.begin() + std::min<cl_uint>(count, found.size()));
            }
        }
    }
    return devices;
}

class OpenClDevice final : public IDevice {
public:
    OpenClDevice(cl_device_id device, std::string_view source) : device_{device}, source_{source} {}

    Result<void> open(std::size_t pool_size) {
        cl_int code = CL_SUCCESS;
        context_.reset(api().clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &code));
        EXECUTOR_TRY(checked(code, "create a context"));
        pool_.reset(api().clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, pool_size, nullptr, &code));
        EXECUTOR_TRY(checked(code, fmt::format("take a pool of {} bytes", pool_size)));
        const opencl::CommandQueue queue{api().clCreateCommandQueue(context_.get(), device_, 0, &code)};
        EXECUTOR_TRY(checked(code, "create a queue"));
        const cl_uchar zero = 0;
        EXECUTOR_TRY(
            checked(api().clEnqueueFillBuffer(queue.get(), pool_.get(), &zero, 1, 0, pool_size, 0, nullptr, nullptr),
                    "clear the pool"));
        return checked(api().clFinish(queue.get()), "clear the pool");
    }

    [[nodiscard]] DeviceTraits traits() const override {
        std::array<char, 256> name{};
        api().clGetDeviceInfo(device_, CL_DEVICE_NAME, name.size() - 1, name.data(), nullptr);
        return {.name = name.data(), .signals_completion = true};
    }

    Result<std::unique_ptr<IQueue>> load(const StagePlan& plan, detail::MemoryPool& pool) override {
        return opencl::load_queue({device_, context_.get(), pool_.get()}, source_, plan, pool);
    }

private:
    cl_device_id device_;
    std::string_view source_;
    opencl::Context context_;
    opencl::Memory pool_;
};

}  // namespace

Result<std::unique_ptr<IDevice>> open_opencl_device(const DeviceOptions& options) {
    EXECUTOR_TRY(opencl::load_api());
    const std::vector<cl_device_id> devices = list_devices();
    if (devices.empty()) return Error{"no OpenCL device was found", "install a driver, such as pocl-opencl-icd"};
    if (static_cast<std::size_t>(options.index) >= devices.size()) {
        return Error{fmt::format("there is no device {}", options.index),
                     fmt::format("choose a device below {}", devices.size())};
    }
    auto device =
        std::make_unique<OpenClDevice>(devices[static_cast<std::size_t>(options.index)], options.opencl_source);
    EXECUTOR_TRY(device->open(options.pool_size));
    return device;
}

}  // namespace executor::gpu
