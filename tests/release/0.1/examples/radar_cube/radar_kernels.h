#pragma once

#include <executor/gpu/kernel.h>

#include "gen/types.h"
#include "waveform.h"

// NOLINTBEGIN(*-avoid-c-arrays, *-use-auto, *-use-using, *-c-style-cast): OpenCL compiles this as C
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wold-style-cast"

#define RADAR_CELLS (RADAR_CHIRPS * RADAR_SAMPLES)
#define RADAR_MOST_TARGETS 12U
#define RADAR_GUARD 3U     // range bins on each side that a target's own peak may fill
#define RADAR_TRAINING 8U  // and those beyond, which give the noise

typedef struct Complex {
    float re;
    float im;
} Complex;

/// Which cells hold a target: how many in each 16 range bins and in each one, and a bit for each of its Doppler bins.
typedef struct Hits {
    uint32_t group[RADAR_SAMPLES / 16U];
    uint32_t count[RADAR_SAMPLES];
    uint32_t bits[RADAR_SAMPLES][RADAR_CHIRPS / 32U];
} Hits;

EXECUTOR_FUNCTION float hann(uint32_t index, uint32_t length) {
    return 0.5F - 0.5F * cosf(RADAR_TURN * (float)index / (float)length);
}

/// Item (x, y) takes sample x of chirp y in every channel: the one read of the cube. The first chirp's also clear.
EXECUTOR_KERNEL(window, EXECUTOR_IN(Cube) cube, EXECUTOR_BUFFER(Complex) signal, EXECUTOR_BUFFER(Hits) hits) {
    EXECUTOR_IN(uint32_t) pairs = (EXECUTOR_IN(uint32_t))cube;  // I and Q in one read, since each crosses PCIe
    Complex raw[RADAR_CHANNELS];
    for (uint32_t channel = 0; channel < RADAR_CHANNELS; ++channel) {
        const uint32_t pair = pairs[channel * RADAR_CELLS + EXECUTOR_Y * RADAR_SAMPLES + EXECUTOR_X];
        raw[channel].re = (float)(int16_t)(pair & 0xFFFFU);
        raw[channel].im = (float)(int16_t)(pair >> 16U);
    }
    const float weight = hann(EXECUTOR_X, RADAR_SAMPLES) * hann(EXECUTOR_Y, RADAR_CHIRPS);
    for (uint32_t channel = 0; channel < RADAR_CHANNELS; ++channel) {
        const Complex weighted = {raw[channel].re * weight, raw[channel].im * weight};
        signal[channel * RADAR_CELLS + EXECUTOR_Y * RADAR_SAMPLES + EXECUTOR_X] = weighted;
    }
    if (EXECUTOR_Y != 0) return;
    if (EXECUTOR_X % 16U == 0) hits->group[EXECUTOR_X / 16U] = 0;
    hits->count[EXECUTOR_X] = 0;
    for (uint32_t word = 0; word < RADAR_CHIRPS / 32U; ++word) hits->bits[EXECUTOR_X][word] = 0;
}

/// Item x makes root x of the RADAR_SAMPLES-th roots of one.
EXECUTOR_KERNEL(make_roots, EXECUTOR_BUFFER(Complex) roots) {
    const float angle = -RADAR_TURN * (float)EXECUTOR_X / (float)RADAR_SAMPLES;
    const Complex root = {cosf(angle), sinf(angle)};
    roots[EXECUTOR_X] = root;
}

/// One radix-2 step of a Stockham FFT, which merges transforms of `span` points. Item (x, y, z) is butterfly x of line
/// y in channel z. A line's points are `stride` apart, and its neighbour starts `pitch` further on.
EXECUTOR_KERNEL(fft_step, EXECUTOR_IN(Complex) from, EXECUTOR_BUFFER(Complex) to, EXECUTOR_IN(Complex) roots,
                uint32_t span, uint32_t stride, uint32_t pitch) {
    const uint32_t line = EXECUTOR_Z * RADAR_CELLS + EXECUTOR_Y * pitch;
    const uint32_t within = EXECUTOR_X & (span - 1U);
    const Complex root = roots[within * (RADAR_SAMPLES / 2U / span)];
    const Complex even = from[line + EXECUTOR_X * stride];
    const Complex odd = from[line + (EXECUTOR_X + EXECUTOR_SIZE_X) * stride];
    const Complex turned = {odd.re * root.re - odd.im * root.im, odd.re * root.im + odd.im * root.re};
    const Complex sum = {even.re + turned.re, even.im + turned.im};
    const Complex difference = {even.re - turned.re, even.im - turned.im};
    to[line + (2U * EXECUTOR_X - within) * stride] = sum;
    to[line + (2U * EXECUTOR_X - within + span) * stride] = difference;
}

/// Item x adds up the channels' power in cell x.
EXECUTOR_KERNEL(add_power, EXECUTOR_IN(Complex) spectrum, EXECUTOR_BUFFER(float) power) {
    float sum = 0.0F;
    for (uint32_t channel = 0; channel < RADAR_CHANNELS; ++channel) {
        const Complex value = spectrum[channel * RADAR_CELLS + EXECUTOR_X];
        sum += value.re * value.re + value.im * value.im;
    }
    power[EXECUTOR_X] = sum;
}

/// Both axes of a spectrum wrap around.
EXECUTOR_FUNCTION uint32_t cell_at(uint32_t range, uint32_t doppler) {
    return doppler % RADAR_CHIRPS * RADAR_SAMPLES + range % RADAR_SAMPLES;
}

/// Cell-averaging CFAR. Item (x, y) marks range bin x, Doppler bin y, if it is a peak that stands out of its noise.
EXECUTOR_KERNEL(cfar, EXECUTOR_IN(float) power, EXECUTOR_BUFFER(float) strength, EXECUTOR_BUFFER(Hits) hits,
                float threshold) {
    const uint32_t cell = cell_at(EXECUTOR_X, EXECUTOR_Y);
    float noise = 1.0F;  // so that a silent cube divides by no zero
    for (uint32_t away = RADAR_GUARD + 1U; away <= RADAR_GUARD + RADAR_TRAINING; ++away) {
        noise += power[cell_at(EXECUTOR_X + away, EXECUTOR_Y)] + power[cell_at(EXECUTOR_X - away, EXECUTOR_Y)];
    }
    const float ratio = power[cell] * (float)(2U * RADAR_TRAINING) / noise;
    if (ratio < threshold) return;
    for (uint32_t near = 0; near < 9U; ++near) {
        const uint32_t other = cell_at(EXECUTOR_X + near % 3U - 1U, EXECUTOR_Y + near / 3U - 1U);
        if (power[other] > power[cell] || (power[other] == power[cell] && other < cell)) return;
    }
    strength[cell] = ratio;
    executor_atomic_add(&hits->group[EXECUTOR_X / 16U], 1U);
    executor_atomic_add(&hits->count[EXECUTOR_X], 1U);
    executor_atomic_add(&hits->bits[EXECUTOR_X][EXECUTOR_Y / 32U], 1U << (EXECUTOR_Y % 32U));
}

/// Item x lists the targets of range bin x, after those that are nearer.
EXECUTOR_KERNEL(list_targets, EXECUTOR_IN(Hits) hits, EXECUTOR_IN(float) strength, EXECUTOR_OUT(Targets) targets) {
    const uint32_t range = EXECUTOR_X;
    const uint32_t own = hits->count[range];
    if (own == 0 && range != RADAR_SAMPLES - 1U) return;
    uint32_t place = 0;
    for (uint32_t i = 0; i < 16U; ++i) {
        place += hits->group[i] * (uint32_t)(i < range / 16U);
        place += hits->count[range / 16U * 16U + i] * (uint32_t)(i < range % 16U);
    }
    if (range == RADAR_SAMPLES - 1U) targets->count = place + own;
    for (uint32_t word = 0; word < RADAR_CHIRPS / 32U; ++word) {
        uint32_t doppler = word * 32U;
        for (uint32_t bits = hits->bits[range][word]; bits != 0 && place < RADAR_MOST_TARGETS; bits >>= 1U, ++doppler) {
            if ((bits & 1U) == 0) continue;
            const float bins = doppler < RADAR_CHIRPS / 2U ? (float)doppler : (float)doppler - (float)RADAR_CHIRPS;
            targets->range[place] = (float)range * RADAR_METRES_PER_BIN;
            targets->speed[place] = bins * RADAR_SPEED_PER_BIN;
            targets->strength[place] = strength[cell_at(range, doppler)];
            ++place;
        }
    }
}

#pragma GCC diagnostic pop
// NOLINTEND(*-avoid-c-arrays, *-use-auto, *-use-using, *-c-style-cast)
