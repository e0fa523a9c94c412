#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>

#include "gen/system.hpp"
#include "risk_kernels.h"

namespace fcw {

namespace gpu = executor::gpu;

inline void fill_scene(Scene& scene, std::span<const gen::radar::Track0> tracks, const gen::vehicle::Speed& own) {
    scene.speed = static_cast<float>(own.speed / 3.6);
    for (const auto& track : tracks) {
        if (!track.valid) continue;
        scene.x[scene.count] = static_cast<float>(track.distance);
        scene.y[scene.count] = static_cast<float>(track.lateral);
        scene.vx[scene.count] = static_cast<float>(track.relative_speed);
        ++scene.count;
    }
}

/// How much harder one track brakes than this car, from the change of its relative speed.
class BrakingFilter {
public:
    /// In m/s^2. Gentle braking counts as none, since the radar's noise looks the same.
    double update(double speed, double seconds, bool is_new) {
        constexpr double time_constant = 0.5;
        const bool continues = !is_new && has_speed_ && seconds > 0 && seconds < 0.2;
        const double change = std::clamp((speed_ - speed) / std::max(seconds, 1e-3), -10.0, 10.0);
        braking_ = continues ? braking_ + (change - braking_) * seconds / (time_constant + seconds) : 0;
        speed_ = speed;
        has_speed_ = true;
        return braking_ > 2 ? braking_ : 0;
    }

private:
    double speed_ = 0;
    double braking_ = 0;
    bool has_speed_ = false;
};

/// Turns a scan into a scene.
class Tracker {
public:
    void run(gen::track::Io& io) {
        if (!io.tracks.valid() || !io.speed.valid()) return;  // the scene is then invalid too
        Scene& scene = io.scene.write();
        fill_scene(scene, *io.tracks, *io.speed);
        const std::chrono::duration<double> passed =
            io.tracks.last_frame() - std::exchange(last_scan_, io.tracks.last_frame());
        for (std::size_t slot = 0, listed = 0; slot < filters_.size(); ++slot) {
            const auto& track = (*io.tracks)[slot];
            if (!track.valid) {
                filters_[slot] = {};
                continue;
            }
            const double braking = filters_[slot].update(track.relative_speed, passed.count(), track.is_new);
            scene.braking[listed++] = static_cast<std::uint8_t>(braking * 10);
        }
    }

private:
    std::array<BrakingFilter, 16> filters_{};
    executor::Time last_scan_{};
};

/// Samples each track's futures on the GPU.
struct Predictor {
    Predictor(gpu::Setup& gpu, const gen::predict::Parameters& parameters)
        : hits{gpu.scratch<std::uint32_t>(16)}, futures{parameters.futures} {
        // Beyond this, the counters of the random numbers would wrap.
        if (futures < 1 || futures > 1U << 23U) throw std::invalid_argument{"set futures to between 1 and 8388608"};
    }

    void record(gpu::Recorder& recorder, gen::predict::Ports io) const {
        recorder.launch(kernels::count_hits, {futures, 16}, io.scene, hits);
        recorder.launch(kernels::summarise, {1}, io.scene, hits, io.risk, futures);
    }

    gpu::Buffer<std::uint32_t> hits;
    std::uint32_t futures;
};

/// Tells other processes which sensors are alive, whenever that changes and at least once a second.
class Health {
public:
    void run(gen::health::Io& io) {
        using namespace std::chrono_literals;
        const bool radar_ok = io.tracks.valid() && io.now() - io.tracks.last_frame() < 150ms;
        const Status health{.radar_ok = static_cast<std::uint8_t>(radar_ok),
                            .speed_ok = static_cast<std::uint8_t>(io.speed.valid())};
        if (health.radar_ok == last_.radar_ok && health.speed_ok == last_.speed_ok && io.now() < repeat_at_) return;
        io.status.write() = last_ = health;
        repeat_at_ = io.now() + 1s;
    }

private:
    Status last_{};
    executor::Time repeat_at_{};
};

}  // namespace fcw
