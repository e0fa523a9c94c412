#include <executor/gpu/cuda_loader.hpp>

#include <dlfcn.h>
#include <glob.h>

#include <cstdlib>
#include <optional>
#include <span>
#include <vector>

namespace executor::gpu {
namespace {

/// Appends the matches, last first, which for versions is the newest.
void add_matches(const std::string& pattern, std::vector<std::string>& paths) {
    glob_t found{};
    if (::glob(pattern.c_str(), 0, nullptr, &found) == 0) {  // NOLINT(*-mt-unsafe): only with GLOB_TILDE
        const std::span matches{found.gl_pathv, found.gl_pathc};
        paths.insert(paths.end(), matches.rbegin(), matches.rend());
    }
    ::globfree(&found);
}

std::vector<std::string> candidates() {
    std::vector<std::string> roots;
    if (const char* root = std::getenv("CUDA_PATH"); root != nullptr && *root != '\0') {  // NOLINT(*-mt-unsafe)
        roots.emplace_back(root);
    }
    roots.emplace_back("/usr/local/cuda");
    add_matches("/usr/local/cuda?*", roots);
    std::vector<std::string> paths;
    for (const std::string& root : roots) {
        for (const char* folder : {"/lib64", "/lib", "/targets/*/lib"})
            add_matches(root + folder + "/libcudart.so*", paths);
    }
    paths.insert(paths.end(), {"libcudart.so", "libcudart.so.13", "libcudart.so.12"});
    return paths;
}

std::optional<CudaFunctionPointers> functions_of(void* library) {
    CudaFunctionPointers functions;
    bool complete = true;
    const auto find = [&]<class Function>(Function& function, const char* name) {
        function = reinterpret_cast<Function>(::dlsym(library, name));
        complete = complete && function != nullptr;
    };
    find(functions.cudaGetDeviceCount, "cudaGetDeviceCount");
    find(functions.cudaSetDevice, "cudaSetDevice");
    find(functions.cudaMemGetInfo, "cudaMemGetInfo");
    find(functions.cudaMalloc, "cudaMalloc");
    find(functions.cudaFree, "cudaFree");
    find(functions.cudaMemcpy, "cudaMemcpy");
    find(functions.cudaMemcpyAsync, "cudaMemcpyAsync");
    find(functions.cudaStreamCreate, "cudaStreamCreate");
    find(functions.cudaStreamDestroy, "cudaStreamDestroy");
    find(functions.cudaStreamSynchronize, "cudaStreamSynchronize");
    find(functions.cudaDeviceSynchronize, "cudaDeviceSynchronize");
    find(functions.cudaGetLastError, "cudaGetLastError");
    find(functions.cudaGetErrorString, "cudaGetErrorString");
    return complete ? std::optional{functions} : std::nullopt;
}

}  // namespace

CudaLoader& CudaLoader::instance() {
    static CudaLoader loader;
    return loader;
}

bool CudaLoader::load() {
    const std::lock_guard lock{mutex_};
    if (functions_.is_complete()) return true;
    for (const std::string& path : candidates()) {
        void* library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
        if (library == nullptr) continue;
        if (const auto functions = functions_of(library)) {
            Dl_info info{};
            const bool located = ::dladdr(reinterpret_cast<void*>(functions->cudaFree), &info) != 0;
            path_ = located && !path.starts_with('/') ? info.dli_fname : path;
            functions_ = *functions;
            return true;
        }
        ::dlclose(library);
    }
    return false;
}

void CudaLoader::unload() {
    const std::lock_guard lock{mutex_};
    functions_ = {};
    path_.clear();
}

bool CudaLoader::is_available() const { return get_functions().is_complete(); }

CudaFunctionPointers CudaLoader::get_functions() const {
    const std::lock_guard lock{mutex_};
    return functions_;
}

std::string CudaLoader::get_dll_path() const {
    const std::lock_guard lock{mutex_};
    return path_;
}

}  // namespace executor::gpu
