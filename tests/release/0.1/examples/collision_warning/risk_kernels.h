#pragma once

#include <executor/gpu/kernel.h>

#include "gen/types.h"

// NOLINTBEGIN(*-avoid-c-arrays, *-use-auto, *-loop-convert, *-c-style-cast, *-macro-to-enum): OpenCL compiles this as C
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wold-style-cast"

#define FCW_STEPS 30
#define FCW_STEP_SECONDS 0.1F
#define FCW_HALF_LANE 1.5F  // metres: a track this near the centre line is in this car's path
#define FCW_NOTHING 1e6F    // for a distance or a time that does not exist; it saturates on the bus

/// A well-mixed number for each counter value, so that every future is the same on every backend.
EXECUTOR_FUNCTION uint32_t random_bits(uint32_t counter) {
    counter = (counter ^ (counter >> 16U)) * 0x85EBCA6BU;
    counter = (counter ^ (counter >> 13U)) * 0xC2B2AE35U;
    return counter ^ (counter >> 16U);
}

/// The low 16 bits, spread evenly over -1 to 1.
EXECUTOR_FUNCTION float spread(uint32_t bits) { return (float)(int32_t)(bits & 0xFFFFU) * (1.0F / 32768.0F) - 1.0F; }

/// Item (x, y) follows future x of track y for three seconds, while this car keeps its speed and its lane.
EXECUTOR_KERNEL(count_hits, EXECUTOR_IN(Scene) scene, EXECUTOR_BUFFER(uint32_t) hits) {
    const uint32_t track = EXECUTOR_Y;
    if (track >= scene->count) return;
    const uint32_t seed = (EXECUTOR_X * 16U + track) * 32U;

    // The radar's error, and besides its braking, a steady manoeuvre of up to 2 m/s^2 along the road and 0.2 m/s across
    // it.
    const uint32_t error = random_bits(seed + FCW_STEPS);
    const uint32_t manoeuvre = random_bits(seed + FCW_STEPS + 1U);
    float x = scene->x[track] + 0.5F * spread(error);
    float y = scene->y[track] + 0.3F * spread(error >> 16U);
    float vx = scene->vx[track];
    float vy = 0.2F * spread(manoeuvre >> 16U);
    const float ax = 2.0F * spread(manoeuvre) - 0.1F * (float)scene->braking[track];
    // Braking ends at a standstill. Oncoming traffic is already past that, and gets no faster.
    const float slowest = vx < -scene->speed ? vx : -scene->speed;

    // Drawn ahead of the steps, which depend on each other, so that a CPU can draw several at once.
    float along[32];
    float across[32];
    for (uint32_t step = 0; step < 32; ++step) {
        const uint32_t jitter = random_bits(seed + step);
        along[step] = (ax + spread(jitter)) * FCW_STEP_SECONDS;
        across[step] = 0.5F * FCW_STEP_SECONDS * spread(jitter >> 16U);
    }
    for (uint32_t step = 0; step < FCW_STEPS; ++step) {
        vx += along[step];
        vx = vx > slowest ? vx : slowest;
        vy += across[step];
        y += vy * FCW_STEP_SECONDS;
        x += vx * FCW_STEP_SECONDS;
        if (x <= 0.0F) {
            if (fabs(y) < FCW_HALF_LANE) executor_atomic_add(&hits[track], 1);
            return;
        }
    }
}

/// One item: finds the lead and the worst track, and clears the hits for the next scene.
EXECUTOR_KERNEL(summarise, EXECUTOR_IN(Scene) scene, EXECUTOR_BUFFER(uint32_t) hits, EXECUTOR_OUT(Risk) risk,
                uint32_t futures) {
    float distance = FCW_NOTHING;
    float closing = 0.0F;
    uint32_t most_hits = 0;
    const uint32_t count = scene->count;
    // Every slot is read, and none is written until the end, so that a GPU can have all the reads in flight at once.
    for (uint32_t track = 0; track < 16; ++track) {
        const float x = scene->x[track];
        const float vx = scene->vx[track];
        const uint32_t leads =
            (uint32_t)(track < count) & (uint32_t)(fabs(scene->y[track]) <= FCW_HALF_LANE) & (uint32_t)(x < distance);
        distance = leads != 0 ? x : distance;
        closing = leads != 0 ? -vx : closing;
        most_hits = hits[track] > most_hits ? hits[track] : most_hits;
    }
    for (uint32_t track = 0; track < 16; ++track) hits[track] = 0;
    risk->lead_distance = distance;
    risk->time_to_collision = closing > 0.0F ? distance / closing : FCW_NOTHING;
    risk->highest = (float)most_hits / (float)futures;
}

#pragma GCC diagnostic pop
// NOLINTEND(*-avoid-c-arrays, *-use-auto, *-loop-convert, *-c-style-cast, *-macro-to-enum)
