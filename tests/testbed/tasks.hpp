#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <stdexcept>
#include <thread>

#include "gen/system.hpp"
#include "testbed_kernels.h"
#include "tests/gpu/native_work.hpp"

namespace testbed {

namespace gpu = executor::gpu;

class Capture {
public:
    explicit Capture(const gen::capture::Parameters& parameters) : parameters_{parameters} {}

    void run(gen::capture::Io& io) {
        if (!io.command.valid()) return;
        io.number.write().value = io.copy.write().value =
            static_cast<std::uint32_t>(io.command->value * parameters_.scale);
        if (parameters_.probe) io.probe.write().number.value = io.command->value;
        if (parameters_.allocate) kept_ = std::make_unique<int>();
        if (parameters_.pause.count() > 0) std::this_thread::sleep_for(parameters_.pause);
        if (std::cmp_equal(io.command->value, parameters_.throw_at))
            throw std::runtime_error{std::string{parameters_.label}};
    }

private:
    gen::capture::Parameters parameters_;
    std::unique_ptr<int> kept_;
};

struct EchoTask {
    static void run(gen::echo::Io& io) {
        if (io.number.valid()) io.echo.send({.value = io.number->value});
    }
};

struct PoolTask {
    static void run(gen::pooled::Io& io) {
        if (io.copy.valid()) io.pooled.send({.value = io.copy->value});
    }
};

struct Multiply {
    explicit Multiply(gpu::Setup& gpu) : total{gpu.scratch<std::uint32_t>(1)} {}
    void record(gpu::Recorder& recorder, gen::multiply::Ports io) const {
        recorder.launch(kernels::square_it, {}, io.copy, total, io.square);
    }
    gpu::Buffer<std::uint32_t> total;
};

struct Report {
    static void run(gen::report::Io& io) {
        if (io.square.valid())
            io.squared.send({.value = static_cast<std::uint32_t>(io.square->square), .total = io.square->total});
    }
};

struct Sample {
    static void run(gen::sample::Io& io) {
        if (io.number.valid() && io.number.fresh()) io.sampled.send({.value = io.number->value});
    }
};

struct Fill {
    static void record(gpu::Recorder& recorder, gen::fill::Ports io) {
        recorder.launch(kernels::number_words, {2048, 2}, io.block);
    }
};

/// A stage that tests can make late or faulty. It adds one, and as a fallback a thousand.
struct Guard {
    static inline std::function<void(std::uint32_t value, bool is_fallback)> before_run;
    static inline executor::test::Faults cuda_faults;
    static inline int instances = 0;                ///< the fallback is made second
    static inline std::atomic<int> overwritten{0};  ///< runs whose input or output changed under them

    explicit Guard(gpu::Setup& gpu) : backend{gpu.backend()} {}

    void record(gpu::Recorder& recorder, gen::guard::Ports io) const {
        if (backend == gpu::GpuBackend::OPENCL) return recorder.launch(kernels::add_one, {}, io.probe, io.guarded);
        const auto* in = reinterpret_cast<const Number* const*>(recorder.current(io.probe));
        const auto* out = reinterpret_cast<Number* const*>(recorder.current(io.guarded));
#ifdef EXECUTOR_HAS_CUDA
        if (backend == gpu::GpuBackend::CUDA) {
            return recorder.native([=](CUstream_st* stream) { enqueue_increment(stream, in, out, cuda_faults); });
        }
#endif
        recorder.native([=, this] {
            const std::uint32_t value = (*in)->value;
            const std::uint32_t unfinished = (*out)->value = ~value;
            if (before_run) before_run(value, is_fallback);
            if ((*in)->value != value || (*out)->value != unfinished) ++overwritten;
            (*out)->value = value + (is_fallback ? 1000 : 1);
        });
    }

    gpu::GpuBackend backend;
    bool is_fallback = ++instances == 2;
};

struct Announce {
    static void run(gen::announce::Io& io) {
        if (io.guarded.valid()) io.bus_guarded.send({.value = io.guarded->number.value});
    }
};

struct Scatter {
    static void record(gpu::Recorder& recorder, gen::scatter::Ports io) {
        recorder.launch(kernels::spread_out, {2048, 2}, io.probe, io.spread);
    }
};

struct Gather {
    explicit Gather(gpu::Setup& gpu) : sum{gpu.scratch<std::uint32_t>(1)} {}
    void record(gpu::Recorder& recorder, gen::gather::Ports io) const {
        recorder.launch(kernels::sum_words, {2048, 1, 2}, io.spread, sum, 1, 0);
        recorder.launch(kernels::add_to_sum, {}, io.number, sum);
        recorder.launch(kernels::take_sum, {}, sum, io.gathered);
    }
    gpu::Buffer<std::uint32_t> sum;
};

struct Tell {
    static inline std::atomic<std::uint32_t> last;  ///< the command behind the latest result
    static void run(gen::tell::Io& io) {
        last = io.gathered->value / 4097;
        if (io.gathered.valid()) io.bus_gathered.send({.value = io.gathered->value});
    }
};

struct Weigh {
    explicit Weigh(gpu::Setup& gpu) : sum{gpu.scratch<std::uint32_t>(1)} {}
    void record(gpu::Recorder& recorder, gen::weigh::Ports io) const {
        recorder.launch(kernels::sum_words, {2048, 1, 2}, io.outside, sum, 1, 0);
        recorder.launch(kernels::take_sum, {}, sum, io.weight);
    }
    gpu::Buffer<std::uint32_t> sum;
};

struct Note {
    static inline std::function<void(const executor::Input<Number>&)> on_result;
    static void run(gen::note::Io& io) {
        if (on_result) on_result(io.weight);
    }
};

}  // namespace testbed
