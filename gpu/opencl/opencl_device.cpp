#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <climits>
#include <vector>

#include "gpu/backends.hpp"
#include "gpu/host/host_memory.hpp"
#include "gpu/opencl/opencl_target.hpp"
#include "src/support/text.hpp"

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

DeviceFilter identify_opencl_device(int index) {
    cl_device_id device = devices()[static_cast<std::size_t>(index)];
    const auto is = [types = opencl::ask<cl_device_type>(device, CL_DEVICE_TYPE)](cl_device_type type) {
        return (types & type) != 0;
    };
    return {is(CL_DEVICE_TYPE_GPU)   ? DeviceType::Gpu
            : is(CL_DEVICE_TYPE_CPU) ? DeviceType::Cpu
                                     : DeviceType::Accelerator,
            opencl::ask_text(device, CL_DEVICE_VENDOR), opencl::ask_text(device, CL_DEVICE_NAME)};
}

class OpenClDevice final : public IDevice {
public:
    explicit OpenClDevice(const DeviceOptions& options)
        : index_{options.index},
          source_{options.opencl_source},
          target_{.device = devices()[static_cast<std::size_t>(index_)], .program_cache = options.program_cache} {}

    Result<void> open(std::size_t pool_size) {
        cl_int code = CL_SUCCESS;
        context_.reset(api().clCreateContext(nullptr, 1, &target_.device, nullptr, nullptr, &code));
        EXECUTOR_TRY(checked(code, "create a context"));
        target_.context = context_.get();
        target_.buffers = buffers_.get();
        target_.alignment = std::max<std::size_t>(ask<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / CHAR_BIT, 1);
        if (pool_size == 0) return {};
        const auto pool = buffers_->create(context_.get(), pool_size);
        if (!pool) return Error{"for the pool, " + pool.error().message, "make it smaller"};
        target_.pool_address = address_of(*pool);
        const opencl::CommandQueue queue{api().clCreateCommandQueue(context_.get(), target_.device, 0, &code)};
        EXECUTOR_TRY(checked(code, "create a queue"));
        const cl_uchar zero = 0;
        EXECUTOR_TRY(checked(api().clEnqueueFillBuffer(queue.get(), buffers_->find(*pool)->buffer, &zero, 1, 0,
                                                       pool_size, 0, nullptr, nullptr),
                             "clear the pool"));
        return checked(api().clFinish(queue.get()), "clear the pool");
    }

    [[nodiscard]] DeviceTraits traits() const override {
        return {.name = identity_.name,
                .pool_address = target_.pool_address,
                .alignment = alignment(),
                .works_in_place = shares_memory(),
                .signals_completion = true,
                .is_cpu = identity_.type == DeviceType::Cpu,
                .shares_memory = shares_memory()};
    }

    [[nodiscard]] GpuDeviceInfo info() const override {
        const auto memory = ask<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
        const std::string version =
            opencl::ask_text(target_.device, CL_DEVICE_VERSION) + std::string(10, ' ');  // "OpenCL 3.0 ..."
        return {identity_.name,
                GpuBackend::OPENCL,
                index_,
                memory,
                memory,
                parse_number<int>(version.substr(7, 1)).value_or(0),
                parse_number<int>(version.substr(9, 1)).value_or(0),
                static_cast<int>(std::min<std::size_t>(ask<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), INT_MAX)),
                {INT_MAX, INT_MAX, INT_MAX},
                identity_.vendor,
                identity_.type};
    }

    Result<std::unique_ptr<IQueue>> load(const StagePlan& plan, detail::MemoryPool& /*pool*/) override {
        return opencl::load_queue(target_, source_, plan);
    }

    Attachment attach(std::span<std::byte> pages) override {
        // Any other device's driver may keep a copy, which only mapping and unmapping would bring up to date.
        const bool is_cpu = (ask<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
        if (!is_cpu || address_of(pages.data()) % alignment() != 0) return {};
        const auto buffer = buffers_->create(context_.get(), pages.size(), pages.data());
        if (!buffer) return {};
        const auto detach = [buffers = std::weak_ptr{buffers_}](void* address) {
            if (const auto alive = buffers.lock()) alive->destroy(address);
        };
        return {*buffer, {*buffer, detach}};
    }

    [[nodiscard]] bool has_foreign_memory_at(const void* memory) const override {
        const auto found = buffers_->find(memory);
        return found && found->is_hosts;
    }

    Result<void*> allocate(MemoryKind kind, std::size_t bytes) override {
        if (kind == MemoryKind::device) return buffers_->create(context_.get(), bytes);
        if (kind == MemoryKind::host) return host::allocate(bytes, alignment());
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
            case MemoryKind::device: return buffers_->destroy(memory);
            case MemoryKind::unified: return api().clSVMFree(context_.get(), memory);
            case MemoryKind::host: return host::free(memory);
        }
    }

    Result<std::unique_ptr<IStream>> create_stream() override { return opencl::create_stream(target_); }

    Result<std::shared_ptr<detail::IProgram>> build(const std::string& source, const std::string& options) override {
        auto program = opencl::compile(target_, source, options);
        if (program) return opencl::make_launchable(target_, std::move(*program));
        return Error{"the OpenCL program does not compile:\n" + program.error().message, program.error().hint};
    }

    Result<std::shared_ptr<detail::IProgram>> load_binary(std::string_view bytes) override {
        auto program = opencl::load_binary(target_, bytes);
        EXECUTOR_TRY(program);
        return opencl::make_launchable(target_, std::move(*program));
    }

private:
    template <class Answer>
    [[nodiscard]] Answer ask(cl_device_info question) const {
        return opencl::ask<Answer>(target_.device, question);
    }

    [[nodiscard]] std::size_t alignment() const { return std::max(target_.alignment, DeviceTraits{}.alignment); }
    [[nodiscard]] bool shares_memory() const { return ask<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE; }

    int index_;
    DeviceFilter identity_ = identify_opencl_device(index_);
    std::string_view source_;
    opencl::Target target_;
    opencl::Context context_;
    std::shared_ptr<opencl::Buffers> buffers_ = std::make_shared<opencl::Buffers>();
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

const Backend opencl_backend{GpuBackend::OPENCL, count_opencl_devices, open_opencl_device, identify_opencl_device};

}  // namespace executor::gpu
