#pragma once

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "ecu_kernels.h"
#include "gen/system.hpp"

namespace ecu {

struct Obey {
    enum Code : std::uint8_t { state = 1, silence, burst, mode, number, count, mode_and_state, crash, spoil };

    static void run(gen::obey::Io& io) {
        const auto [code, value] = *io.command;
        const auto scaled = static_cast<std::uint8_t>(value * io.parameters().scale);
        if (code == state || code == mode_and_state) io.state.send({.value = scaled});
        if (code == silence) io.state.silence();
        for (std::uint8_t i = 0; code == burst && i < value; ++i) io.burst.send({.index = i});
        if (code == mode) io.set_mode(static_cast<gen::Mode>(value));
        if (code == mode_and_state) io.set_mode(gen::Mode::active);
        if (code == number) io.number.write().value = value;
        if (code == crash) std::abort();
    }
};

struct Count {
    static void run(gen::count::Io& io) {
        if (io.command->code == Obey::count) io.total.write().count = io.last_total->count + io.command->value;
        if (io.command->code == Obey::spoil) io.total.invalidate();
    }
};

/// Answers a frame with its length and Short's signals, from the id that its first byte asks for.
struct Echo {
    static void run(gen::echo::Io& io) {
        const executor::can::Frame& frame = *io.vendor_in;
        io.vendor_out.send(
            {.id = 0x7A8U + frame.data[0],
             .length = 4,
             .data = {static_cast<std::uint8_t>(frame.id), frame.length, io.short_->first, io.short_->last}});
    }
};

struct Measure {
    static void run(gen::measure::Io& io) {
        if (!io.cells.valid()) return;
        std::ranges::transform(io.cells->signals, io.pack.write().cells,
                               [](double cell) { return static_cast<std::uint8_t>(cell); });
    }
};

struct Fuse {
    static void run(gen::fuse::Io& io) {
        const auto earlier = io.seen.nearest(io.now() - std::chrono::milliseconds{45});
        io.fused.write() = {.cause = (io.seen.fresh() ? 1U : 0U) + (io.number.fresh() ? 2U : 0U),
                            .objects = io.seen->objects.size(),
                            .nearest = earlier->objects.empty() ? 0 : earlier->objects[0].distance,
                            .kept = static_cast<std::uint32_t>(io.seen.size())};
    }
};

/// Its taps are only ever set all alike.
struct LookUp {
    static void run(gen::look_up::Io& io) {
        const auto& taps = io.parameters().taps;
        if (std::ranges::count(taps, taps[0]) != std::ssize(taps)) std::abort();
        io.tuned.write().sum = std::accumulate(taps.begin(), taps.end(), io.parameters().map(5, 1.5));
    }
};

class Filter {
public:
    Filter(executor::gpu::Setup& setup, const gen::filter::Parameters& parameters)
        : weights_{setup.constant<float>(parameters.weights)} {}

    void record(executor::gpu::Recorder& recorder, gen::filter::Ports& ports) const {
        recorder.launch(kernels::accumulate, {1}, ports.number, ports.parameters, weights_, ports.state,
                        ports.next_state, ports.filtered);
    }

private:
    executor::gpu::Buffer<const float> weights_;
};

/// Where there are addresses, it works on fixed ones.
class Copy {
public:
    explicit Copy(executor::gpu::Setup& setup)
        : backend_{setup.backend()}, offsets_{setup.constant(std::array{0.0F, 100.0F})} {}

    void record(executor::gpu::Recorder& recorder, gen::copy::Ports& ports) const {
        if (backend_ == executor::gpu::GpuBackend::OPENCL)
            return recorder.launch(kernels::add_offset, {1}, ports.number, offsets_, ports.copied);
        const auto in = recorder.fixed(ports.number);
        const auto out = recorder.fixed(ports.copied);
        if (backend_ == executor::gpu::GpuBackend::CUDA)
            return recorder.launch(kernels::add_offset, {1}, in, offsets_, out);
        recorder.native(
            [from = in.data(), to = out.data(), offsets = offsets_.data()] { to->value = from->value + offsets[1]; });
    }

private:
    executor::gpu::GpuBackend backend_;
    executor::gpu::Buffer<const float> offsets_;
};

}  // namespace ecu
