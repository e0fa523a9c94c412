#include "gpu/opencl/opencl_api.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

namespace executor::gpu::opencl {
namespace {

Result<Api> find_functions() {
    // Never closed: drivers keep threads of their own.
    void* library = ::dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        return Error{"libOpenCL.so.1 is not installed",
                     "install ocl-icd-libopencl1, and a driver such as pocl-opencl-icd"};
    }
    Api found;
    const char* missing = nullptr;
    const auto find = [&]<class Function>(Function& function, const char* name) {
        function = reinterpret_cast<Function>(::dlsym(library, name));
        if (function == nullptr) missing = name;
    };
#define EXECUTOR_OPENCL_FIND(name) find(found.name, #name);
    EXECUTOR_OPENCL_FUNCTIONS(EXECUTOR_OPENCL_FIND)
    if (missing != nullptr) {
        return Error{fmt::format("libOpenCL.so.1 has no {}", missing), "install OpenCL 1.2 or later"};
    }
    EXECUTOR_OPENCL_SVM_FUNCTIONS(EXECUTOR_OPENCL_FIND)
#undef EXECUTOR_OPENCL_FIND
    return found;
}

const Result<Api>& loaded() {
    // Never destroyed, since executors are at exit, in any order.
    static const auto* const functions = new Result<Api>{find_functions()};
    return *functions;
}

std::string_view meaning_of(cl_int code) {
    switch (code) {
        case CL_MEM_OBJECT_ALLOCATION_FAILURE:
        case CL_OUT_OF_HOST_MEMORY: return " (out of memory)";
        case CL_OUT_OF_RESOURCES: return " (out of resources, or a kernel has faulted)";
        case CL_INVALID_BUFFER_SIZE: return " (more than the device allows in one buffer)";
        case CL_INVALID_CONTEXT: return " (it belongs to another executor)";
        case CL_COMPILER_NOT_AVAILABLE: return " (the driver has no compiler)";
        case CL_INVALID_BINARY: return " (it is no program for this device and driver)";
        case CL_INVALID_BUILD_OPTIONS: return " (invalid options)";
        case CL_INVALID_ARG_SIZE: return " (the parameter has another size)";
        case CL_INVALID_WORK_GROUP_SIZE:
        case CL_INVALID_WORK_ITEM_SIZE: return " (the block is too large for this kernel)";
        default: return "";
    }
}

}  // namespace

Result<void> load_api() {
    EXECUTOR_TRY(loaded());
    return {};
}

const Api& api() { return *loaded(); }

Result<void> checked(cl_int code, std::string_view action) {
    if (code == CL_SUCCESS) return {};
    return Error{fmt::format("cannot {}: OpenCL error {}{}", action, code, meaning_of(code))};
}

}  // namespace executor::gpu::opencl
