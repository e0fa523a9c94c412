#pragma once

#include <cmath>

#include "gen/system.hpp"
#include "networks_kernels.h"

namespace networks {

/// The command's value is the current. With code 1 that is a NaN, and with code 2 the sample is invalid.
struct Feed {
    static void run(gen::feed::Io& io) {
        if (io.command->code == 2) return io.readings.invalidate();
        io.readings.write() = {{3.7F, 3.9F}, io.command->code == 1 ? NAN : static_cast<float>(io.command->value), 20};
    }
};

struct Copy {
    static void record(executor::gpu::Recorder& recorder, gen::copy::Ports io) {
        recorder.launch(kernels::copy_readings, {1}, io.readings, io.copied);
    }
};

}  // namespace networks
