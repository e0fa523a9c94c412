#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <climits>
#include <vector>

#include "gpu/backends.hpp"
#include "gpu/host/host_memory.hpp"
#include "gpu/opencl/opencl_target.hpp"
#include "src/core/text.hpp"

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

/// Listed once, since some drivers cannot be asked by two threads at first.
const std::vector<cl_device_id>& devices() {
    static const std::vector<cl_device_id> listed = list_devices();
    return listed;
}

class OpenClDevice final : public IDevice {
public:
    explicit OpenClDevice(const DeviceOptions& options)
        : index_{options.index}, source_{options.opencl_source}, target_{devices()[static_cast<std::size_t>(index_)]} {}

    Result<void> open(std::size_t pool_size) {
        cl_int code = CL_SUCCESS;
        context_.reset(api().clCreateContext(nullptr, 1, &target_.device, nullptr, nullptr, &code));
        EXECUTOR_TRY(checked(code, "create a context"));
        target_.context = context_.get();
        target_.buffers = &buffers_;
        target_.alignment = std::max<std::size_t>(ask<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / CHAR_BIT, 1);
        if (pool_size == 0) return {};
        const auto pool = buffers_.create(context_.get(), pool_size);
        if (!pool) return Error{"for the pool, " + pool.error().message, "make it smaller"};
        target_.pool_address = address_of(*pool);
        const opencl::CommandQueue queue{api().clCreateCommandQueue(context_.get(), target_.device, 0, &code)};
        EXECUTOR_TRY(checked(code, "create a queue"));
        const cl_uchar zero = 0;
        EXECUTOR_TRY(checked(api().clEnqueueFillBuffer(queue.get(), buffers_.find(*pool)->buffer, &zero, 1, 0,
                                                       pool_size, 0, nullptr, nullptr),
                             "clear the pool"));
        return checked(api().clFinish(queue.get()), "clear the pool");
    }

    [[nodiscard]] DeviceTraits traits() const override {
        return {.name = ask_text(CL_DEVICE_NAME),
                .pool_address = target_.pool_address,
                .alignment = std::max(target_.alignment, DeviceTraits{}.alignment),
                .works_in_place = ask<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE,
                .signals_completion = true,
                .is_cpu = (ask<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0};
    }

    [[nodiscard]] GpuDeviceInfo info() const override {
        const auto memory = ask<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
        const std::string version = ask_text(CL_DEVICE_VERSION) + std::string(10, ' ');  // "OpenCL 3.0 ..."
        return {ask_text(CL_DEVICE_NAME),
                GpuBackend::OPENCL,
                index_,
                memory,
                memory,
                parse_number<int>(version.substr(7, 1)).value_or(0),
                parse_number<int>(version.substr(9, 1)).value_or(0),
                static_cast<int>(std::min<std::size_t>(ask<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), INT_MAX)),
                {INT_MAX, INT_MAX, INT_MAX}};
    }

    Result<std::unique_ptr<IQueue>> load(const StagePlan& plan, detail::MemoryPool& /*pool*/) override {
        return opencl::load_queue(target_, source_, plan);
    }

    Result<void*> allocate(MemoryKind kind, std::size_t bytes) override {
        if (kind == MemoryKind::device) return buffers_.create(context_.get(), bytes);
        if (kind == MemoryKind::host) return host::allocate(bytes);
        const auto sharing = ask<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES);
        if (!api().has_svm() || (sharing & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) == 0) {
            return Error{"this OpenCL device has no fine-grained shared memory", "use device memory and copies"};
        }
        void* memory = api().clSVMAlloc(context_.get(), CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, bytes, 0);
        if (memory == nullptr) return Error{fmt::format("cannot allocate {} bytes of unified memory", bytes)};
        return memory;
    }

    void free(MemoryKind kind, void* memory) noexcept override {
        switch (kind) {
            case MemoryKind::device: return buffers_.destroy(memory);
            case MemoryKind::unified: return api().clSVMFree(context_.get(), memory);
            case MemoryKind::host: return host::free(memory);
        }
    }

    Result<std::unique_ptr<IStream>> create_stream() override { return opencl::create_stream(target_); }

    Result<std::shared_ptr<detail::IProgram>> build(const std::string& source, const std::string& options) override {
        return opencl::build_program(target_, source, options);
    }

private:
    /// Zero if the device does not know the question.
    template <class Answer>
    [[nodiscard]] Answer ask(cl_device_info question) const {
        Answer answer{};
        api().clGetDeviceInfo(target_.device, question, sizeof answer, &answer, nullptr);
        return answer;
    }

    [[nodiscard]] std::string ask_text(cl_device_info question) const {
        return ask<std::array<char, 1024>>(question).data();
    }

    int index_;
    std::string_view source_;
    opencl::Target target_;
    opencl::Context context_;
    opencl::Buffers buffers_;
};

Result<int> count_opencl_devices() {
    EXECUTOR_TRY(opencl::load_api());
    if (devices().empty()) return Error{"no OpenCL device was found", "install a driver, such as pocl-opencl-icd"};
    return static_cast<int>(devices().size());
}

Result<std::unique_ptr<IDevice>> open_opencl_device(const DeviceOptions& options) {
    auto device = std::make_unique<OpenClDevice>(options);
    EXECUTOR_TRY(device->open(options.pool_size));
    return device;
}

}  // namespace

const Backend opencl_backend{GpuBackend::OPENCL, count_opencl_devices, open_opencl_device};

}  // namespace executor::gpu
