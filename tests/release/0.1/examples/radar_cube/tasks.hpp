#pragma once

#include <array>
#include <cmath>
#include <utility>

#include "gen/system.hpp"
#include "radar_kernels.h"

namespace radar {

namespace gpu = executor::gpu;

/// The range and Doppler FFTs of every channel, in place.
void record_cufft(gpu::Recorder& recorder, gpu::Buffer<Complex> signal);

/// Finds the targets in a cube: window, range and Doppler FFT, CFAR.
class Detector {
public:
    Detector(gpu::Setup& gpu, const gen::detect::Parameters& parameters)
        : on_cuda_{gpu.backend() == gpu::GpuBackend::CUDA},
          threshold_{parameters.threshold},
          signal_{gpu.scratch<Complex>(RADAR_CHANNELS * RADAR_CELLS)},
          spare_{gpu.scratch<Complex>(RADAR_CHANNELS * RADAR_CELLS)},
          roots_{gpu.scratch<Complex>(RADAR_SAMPLES / 2)},
          power_{gpu.scratch<float>(RADAR_CELLS)},
          strength_{gpu.scratch<float>(RADAR_CELLS)},
          hits_{gpu.scratch<Hits>(1)} {}

    void record(gpu::Recorder& recorder, gen::detect::Ports io) const {
        recorder.launch(kernels::window, {RADAR_SAMPLES, RADAR_CHIRPS}, io.cube, signal_, hits_);
        const gpu::Buffer<Complex> spectrum = record_ffts(recorder);
        recorder.launch(kernels::add_power, {RADAR_CELLS}, spectrum, power_);
        recorder.launch(kernels::cfar, {RADAR_SAMPLES, RADAR_CHIRPS}, power_, strength_, hits_, threshold_);
        recorder.launch(kernels::list_targets, {RADAR_SAMPLES}, hits_, strength_, io.targets);
    }

private:
    /// Returns where the spectrum is.
    gpu::Buffer<Complex> record_ffts(gpu::Recorder& recorder) const {
#ifdef RADAR_HAS_CUFFT
        if (on_cuda_) {
            record_cufft(recorder, signal_);
            return signal_;
        }
#endif
        gpu::Buffer<Complex> from = signal_;
        gpu::Buffer<Complex> to = spare_;
        const auto transform = [&](std::uint32_t points, std::uint32_t stride, std::uint32_t pitch) {
            for (std::uint32_t span = 1; span < points; span *= 2, std::swap(from, to)) {
                recorder.launch(kernels::fft_step, {points / 2, RADAR_CELLS / points, RADAR_CHANNELS}, from, to, roots_,
                                span, stride, pitch);
            }
        };
        recorder.launch(kernels::make_roots, {RADAR_SAMPLES / 2}, roots_);
        transform(RADAR_SAMPLES, 1, RADAR_SAMPLES);
        transform(RADAR_CHIRPS, RADAR_SAMPLES, 1);
        return from;
    }

    bool on_cuda_;
    double threshold_;
    gpu::Buffer<Complex> signal_;
    gpu::Buffer<Complex> spare_;
    gpu::Buffer<Complex> roots_;
    gpu::Buffer<float> power_;
    gpu::Buffer<float> strength_;
    gpu::Buffer<Hits> hits_;
};

/// Puts the targets into one CAN FD frame.
struct Reporter {
    using Message = gen::vehicle::Detections;

    struct Signals {
        double Message::*range;
        double Message::*speed;
        double Message::*strength;
    };

#define RADAR_SIGNALS(n) \
    Signals { &Message::range##n, &Message::speed##n, &Message::strength##n }
    static constexpr std::array<Signals, RADAR_MOST_TARGETS> signals{
        RADAR_SIGNALS(0), RADAR_SIGNALS(1), RADAR_SIGNALS(2), RADAR_SIGNALS(3), RADAR_SIGNALS(4),  RADAR_SIGNALS(5),
        RADAR_SIGNALS(6), RADAR_SIGNALS(7), RADAR_SIGNALS(8), RADAR_SIGNALS(9), RADAR_SIGNALS(10), RADAR_SIGNALS(11)};
#undef RADAR_SIGNALS

    static void run(gen::report::Io& io) {
        if (!io.targets.valid()) return;  // the substitute goes out
        Message message{.state = Message::State::ok, .count = static_cast<std::uint16_t>(io.targets->count)};
        for (std::size_t i = 0; i < std::min<std::size_t>(io.targets->count, signals.size()); ++i) {
            message.*signals[i].range = io.targets->range[i];
            message.*signals[i].speed = io.targets->speed[i];
            message.*signals[i].strength = 10 * std::log10(io.targets->strength[i]);
        }
        io.detections.send(message);
    }
};

}  // namespace radar
