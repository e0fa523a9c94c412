#pragma once

#include <gtest/gtest.h>

#include "gpu/backends.hpp"
#include "src/network/cpu_network.hpp"
#include "src/support/backend_names.hpp"
#include "tools/network/trial.hpp"

namespace executor::network {

/// ONNX's own tests of single operators.
inline std::filesystem::path onnx_suite() {
    const char* given = std::getenv("EXECUTOR_ONNX_TESTS");  // NOLINT(concurrency-mt-unsafe)
    return given != nullptr ? given : "/usr/share/libonnx-testdata/data/node";
}

inline unsigned random_graphs() {
    const char* const wanted = std::getenv("EXECUTOR_RANDOM_GRAPHS");  // NOLINT(concurrency-mt-unsafe)
    return wanted != nullptr ? static_cast<unsigned>(std::stoi(wanted)) : 160;
}

/// Each width of vector, and each device.
class EveryWay : public testing::TestWithParam<Way> {
protected:
    void SetUp() override {
        if (GetParam().lanes > cpu_lanes()) GTEST_SKIP() << "this CPU has no such vectors";
        if (const auto devices = gpu::count_devices(GetParam().backend); !devices)
            GTEST_SKIP() << devices.error().message;
    }

    /// Of the cases, a device gets one in so many, since opening it takes far longer than any.
    [[nodiscard]] static unsigned thinning() { return GetParam().backend == gpu::GpuBackend::HOST ? 1 : 8; }
};

inline void PrintTo(const Way& way, std::ostream* stream) {  // NOLINT(readability-identifier-naming)
    *stream << name_of(way.backend) << (way.lanes > 0 ? std::to_string(way.lanes) : "");
    if (way.cuda_architecture != "native")
        *stream << "_" << (way.cuda_architecture.empty() ? "portable" : way.cuda_architecture);
}

}  // namespace executor::network
