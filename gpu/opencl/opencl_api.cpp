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
#undef EXECUTOR_OPENCL_FIND
    if (missing != nullptr)
        return Error{fmt::format("libOpenCL.so.1 has no {}", missing), "install OpenCL 1.2 or later"};
    return found;
}

const Result<Api>& loaded() {
    static const Result<Api> functions = find_functions();
    return functions;
}

}  // namespace

Result<void> load_api() {
    EXECUTOR_TRY(loaded());
    return {};
}

const Api& api() { return *loaded(); }

Result<void> checked(cl_int code, std::string_view action) {
    if (code == CL_SUCCESS) return {};
    return Error{fmt::format("cannot {}: OpenCL error {}", action, code)};
}

}  // namespace executor::gpu::opencl
