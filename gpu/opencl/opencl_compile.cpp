// From source or a binary to a program, through the cache.
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "gpu/opencl/opencl_target.hpp"
#include "src/support/file.hpp"
#include "src/support/output_file.hpp"
#include "src/support/text.hpp"

namespace executor::gpu::opencl {
namespace {

constexpr std::size_t largest_binary = std::size_t{1} << 30U;  // an FPGA's is tens of MiB

std::string digest_of(std::string_view bytes) { return fmt::format("{:016x}", hash_of(bytes)); }

Result<Program> finish_building(const Target& target, Program program, const std::string& options) {
    const cl_int code = api().clBuildProgram(program.get(), 1, &target.device, options.c_str(), nullptr, nullptr);
    if (code == CL_SUCCESS) return program;
    std::size_t size = 0;
    api().clGetProgramBuildInfo(program.get(), target.device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    std::string log(size, '\0');
    api().clGetProgramBuildInfo(program.get(), target.device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
    log = std::string{trim(log.substr(0, log.find('\0')))};
    return log.empty() ? checked(code, "build it").error() : Error{log};
}

Result<Program> build_source(const Target& target, const std::string& source, const std::string& options) {
    const char* text = source.c_str();
    cl_int code = CL_SUCCESS;
    Program program{api().clCreateProgramWithSource(target.context, 1, &text, nullptr, &code)};
    EXECUTOR_TRY(checked(code, "create a program"));
    return finish_building(target, std::move(program), options);
}

/// Whole or not at all, since another process may be starting too.
Result<void> put_in_cache(const std::filesystem::path& path, std::string_view bytes) {
    std::error_code code;
    std::filesystem::create_directories(path.parent_path(), code);
    const auto written = write_file(path, bytes);
    if (written) return {};
    return Error{"the program cache is not usable: " + written.error().message, written.error().hint};
}

/// An entry starts with the digest of the rest, since a driver may crash on a binary that a power cut has torn.
Result<Program> load_cached(const Target& target, const std::filesystem::path& path) {
    const auto entry = read_file(path, largest_binary);
    EXECUTOR_TRY(entry);
    const auto bytes = std::string_view{*entry}.substr(std::min<std::size_t>(16, entry->size()));
    return entry->starts_with(digest_of(bytes)) ? load_binary(target, bytes) : Error{"it is damaged"};
}

}  // namespace

Result<Program> load_binary(const Target& target, std::string_view bytes) {
    if (bytes.empty()) return Error{"the binary of the OpenCL program is empty", "check that its file was read"};
    const auto* start = reinterpret_cast<const unsigned char*>(bytes.data());
    const std::size_t size = bytes.size();
    cl_int code = CL_SUCCESS;
    Program program{api().clCreateProgramWithBinary(target.context, 1, &target.device, &size, &start, nullptr, &code)};
    const auto created = checked(code, "load the binary");
    auto built = created ? finish_building(target, std::move(program), "") : created.error();
    if (built) return built;
    return Error{built.error().message,
                 fmt::format("build it again for '{}'", ask_text(target.device, CL_DEVICE_NAME))};
}

Result<std::string> binary_of(const Program& program) {
    std::size_t size = 0;
    EXECUTOR_TRY(checked(api().clGetProgramInfo(program.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr),
                         "ask for the program's binary"));
    if (size == 0) return Error{"this driver does not give out a program's binary", "leave program_cache out"};
    std::string bytes(size, '\0');
    char* start = bytes.data();
    EXECUTOR_TRY(checked(api().clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof start, &start, nullptr),
                         "read the program's binary"));
    return bytes;
}

Result<Program> compile(const Target& target, const std::string& source, const std::string& options) {
    if (target.program_cache.empty()) return build_source(target, source, options);
    if (source.find("#include") != std::string::npos) {
        return Error{"a program with an #include cannot be cached, since a change of that file would go unnoticed",
                     "put the file's text into the source, or leave program_cache out"};
    }
    const std::string stem = std::filesystem::path{target.program_cache} / digest_of(options + '\0' + source);
    // What a vendor's toolchain made of <stem>.cl comes first. It takes hours, so a new driver does not void it.
    if (::access((stem + ".bin").c_str(), F_OK) == 0) {
        const auto bytes = read_file(stem + ".bin", largest_binary);
        auto loaded = bytes ? load_binary(target, *bytes) : bytes.error();
        if (loaded) return loaded;
        return Error{fmt::format("{}.bin: {}", stem, loaded.error().message), loaded.error().hint};
    }
    const std::string device = ask_text(target.device, CL_DEVICE_NAME) + ask_text(target.device, CL_DRIVER_VERSION);
    const std::string entry = fmt::format("{}-{}.built", stem, digest_of(device));
    if (auto cached = load_cached(target, entry)) return cached;

    EXECUTOR_TRY(put_in_cache(stem + ".cl", source + "\n// Build options: " + options + "\n"));
    if (ask<cl_bool>(target.device, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) {
        return Error{
            "this device's driver has no compiler",
            fmt::format("compile {0}.cl to {0}.bin with its vendor's toolchain and the options in its last line",
                        stem)};
    }
    auto built = build_source(target, source, options);
    EXECUTOR_TRY(built);
    const auto bytes = binary_of(*built);
    EXECUTOR_TRY(bytes);
    EXECUTOR_TRY(put_in_cache(entry, digest_of(*bytes) + *bytes));
    return built;
}

}  // namespace executor::gpu::opencl
