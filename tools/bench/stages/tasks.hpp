#pragma once

#include <algorithm>

#include "examples/collision_warning/risk_kernels.h"
#include "gen/system.hpp"
#include "stage_kernels.h"
#include "tools/bench/stages/stopwatch.hpp"

namespace stages {

namespace gpu = executor::gpu;
using executor::bench::stopwatch;

struct AskTiny {
    static void run(gen::tiny_ask::Io& io) {
        io.word.write().value = ++stopwatch.asked;
        stopwatch.start();
    }
};

struct Tiny {
    static void record(gpu::Recorder& recorder, gen::tiny_stage::Ports io) {
        recorder.launch(kernels::increment, {}, io.word, io.next);
    }
};

/// A result that comes after the next question is timed from its own release instead.
template <class Result>
void see(const executor::Input<Result>& result, bool is_latest, bool is_right) {
    if (!is_latest) stopwatch.started = result.last_frame();
    stopwatch.stop(result.valid() && is_right);
}

inline void see_word(const executor::Input<Word>& word) {
    static std::uint32_t last = 0;
    see(word, word->value == stopwatch.asked + 1,
        word->value != std::exchange(last, word->value) && word->value <= stopwatch.asked + 1);
}

struct SeeTiny {
    static void run(gen::tiny_see::Io& io) { see_word(io.next); }
};

struct AskSmall {
    static void run(gen::small_ask::Io& io) {
        std::ranges::fill(io.words.write().values, ++stopwatch.asked);
        stopwatch.start();
    }
};

struct Small {
    static void record(gpu::Recorder& recorder, gen::small_stage::Ports io) {
        recorder.launch(kernels::echo_word, {128}, io.words, io.sum);
    }
};

struct SeeSmall {
    static void run(gen::small_see::Io& io) { see_word(io.sum); }
};

/// All 16 tracks, a few of them on a collision course.
struct AskRisk {
    static void run(gen::risk_ask::Io& io) {
        Scene& scene = io.scene.write();
        scene.speed = 20;
        for (float place = 0; scene.count < 16; ++scene.count, ++place) {
            scene.x[scene.count] = 20 + 4 * place;
            scene.y[scene.count] = 0.2F;
            scene.vx[scene.count] = -8;
        }
        stopwatch.start();
    }
};

struct Risky {
    explicit Risky(gpu::Setup& gpu) : hits{gpu.scratch<std::uint32_t>(16)} {}
    void record(gpu::Recorder& recorder, gen::risk_stage::Ports io) const {
        constexpr std::uint32_t futures = 8192;
        recorder.launch(kernels::count_hits, {futures, 16}, io.scene, hits);
        recorder.launch(kernels::summarise, {1}, io.scene, hits, io.risk, futures);
    }
    gpu::Buffer<std::uint32_t> hits;
};

struct SeeRisk {
    static void run(gen::risk_see::Io& io) {
        stopwatch.keep_to(io.risk.last_frame());
        stopwatch.stop(io.risk.valid() && io.risk->highest > 0.5F && io.risk->highest <= 1);
    }
};

struct Large {
    explicit Large(gpu::Setup& gpu) : total{gpu.scratch<std::uint32_t>(1)} {}
    void record(gpu::Recorder& recorder, gen::large_stage::Ports io) const {
        recorder.launch(kernels::add_image, {executor::bench::image_words / 16}, io.image, total);
        recorder.launch(kernels::take_total, {}, io.image, total, io.checksum);
    }
    gpu::Buffer<std::uint32_t> total;
};

/// From the moment that the other process published.
struct SeeLarge {
    static void run(gen::large_see::Io& io) {
        constexpr std::uint32_t written = executor::bench::image_words / executor::bench::image_stride;
        see(io.checksum, false, io.checksum->total == io.checksum->first * written);
    }
};

}  // namespace stages
