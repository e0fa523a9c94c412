#include <cufft.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "tasks.hpp"

namespace radar {
namespace {

void check(cufftResult code) {
    if (code != CUFFT_SUCCESS) throw std::runtime_error{"cuFFT failed with code " + std::to_string(code)};
}

struct Plan {
    Plan() {
        std::array<int, 2> extents{RADAR_CHIRPS, RADAR_SAMPLES};
        check(cufftPlanMany(&handle, 2, extents.data(), nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, RADAR_CHANNELS));
    }
    Plan(const Plan&) = delete;
    Plan& operator=(const Plan&) = delete;
    ~Plan() { cufftDestroy(handle); }

    cufftHandle handle = 0;
};

}  // namespace

void record_cufft(gpu::Recorder& recorder, gpu::Buffer<Complex> signal) {
    auto* const data = reinterpret_cast<cufftComplex*>(signal.data());
    recorder.native(
        [data, plan = std::make_shared<Plan>()](cudaStream_t stream) {
            check(cufftSetStream(plan->handle, stream));
            check(cufftExecC2C(plan->handle, data, data, CUFFT_FORWARD));
        },
        gpu::Native::stateless);
}

}  // namespace radar
