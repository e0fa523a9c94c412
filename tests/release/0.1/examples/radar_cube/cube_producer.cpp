// A plain iceoryx publisher that plays the radar: it sends cubes with point targets and noise to radar_cube.
//
//   cube_producer [PERIOD_MS [RANGE,SPEED...]]    until Ctrl-C; by default every 50 ms, with three targets

#include <unistd.h>

#include <charconv>
#include <chrono>
#include <complex>
#include <cstdio>
#include <cstring>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <iceoryx_hoofs/log/logmanager.hpp>
#include <iceoryx_posh/popo/untyped_publisher.hpp>
#include <iceoryx_posh/runtime/posh_runtime.hpp>

#include <executor/ipc/sample_header.hpp>

#include "gen/types.h"
#include "waveform.h"

namespace {

struct Target {
    float range;
    float speed;
};

/// A target's echo is a tone along each chirp, by its range, and another from chirp to chirp, by its speed. Each is
/// 13 dB below the noise in one sample, and 29 dB above it after the FFTs.
void fill(Cube& cube, const std::vector<Target>& targets, std::mt19937& random) {
    std::normal_distribution<float> noise{0, 300};
    for (unsigned i = 0; i < RADAR_CHANNELS * RADAR_CHIRPS * RADAR_SAMPLES; ++i) {
        const unsigned sample = i % RADAR_SAMPLES;
        const unsigned chirp = i / RADAR_SAMPLES % RADAR_CHIRPS;
        const unsigned channel = i / RADAR_SAMPLES / RADAR_CHIRPS;
        std::complex<float> value{noise(random), noise(random)};
        for (const Target& target : targets) {
            const float turns = target.range / RADAR_METRES_PER_BIN * static_cast<float>(sample) / RADAR_SAMPLES +
                                target.speed / RADAR_SPEED_PER_BIN * static_cast<float>(chirp) / RADAR_CHIRPS;
            value += std::polar(100.0F, RADAR_TURN * turns + static_cast<float>(channel));
        }
        cube.iq[channel][chirp][sample][0] = static_cast<std::int16_t>(value.real());
        cube.iq[channel][chirp][sample][1] = static_cast<std::int16_t>(value.imag());
    }
}

template <class Number>
bool parse(std::string_view text, Number lowest, Number highest, Number& value) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    return error == std::errc{} && end == text.end() && value >= lowest && value <= highest;
}

bool parse(int argc, char** argv, double& period_ms, std::vector<Target>& targets) {
    if (argc > 1 && !parse(argv[1], 0.01, 1e6, period_ms)) return false;
    if (argc > 2) targets.clear();
    for (int i = 2; i < argc; ++i) {
        const std::string_view text = argv[i];
        const std::size_t comma = text.find(',');
        auto& [range, speed] = targets.emplace_back();
        if (comma == std::string_view::npos || !parse(text.substr(0, comma), 0.0F, 127.5F, range) ||
            !parse(text.substr(comma + 1), -32.0F, 31.5F, speed)) {
            return false;
        }
    }
    return true;
}

}  // namespace

int main(int argc, char** argv) {
    double period_ms = 50;
    std::vector<Target> targets{{12.5F, -3}, {40, 10.5F}, {87.5F, -25}};
    if (!parse(argc, argv, period_ms, targets)) {
        std::fputs(
            "usage: cube_producer [PERIOD_MS [RANGE,SPEED...]]\n"
            "a range is 0 to 127.5 m, and a speed -32 to 31.5 m/s: cube_producer 50 12.5,-3 40,10.5\n",
            stderr);
        return 2;
    }
    std::vector<Cube> cubes(8);
    std::mt19937 random{1};
    for (Cube& cube : cubes) fill(cube, targets, random);

    iox::log::LogManager::GetLogManager().SetDefaultLogLevel(iox::log::LogLevel::kError,
                                                             iox::log::LogLevelOutput::kHideLogLevel);
    // A fixed name: when it registers again, RouDi frees what the last run held.
    const std::string name = "executor-cube-producer-" + std::to_string(::getuid());
    iox::runtime::PoshRuntime::initRuntime(iox::RuntimeName_t{iox::cxx::TruncateToCapacity, name});
    iox::popo::UntypedPublisher publisher{{"executor", "radar_cube", "cube"}};
    std::printf("publishing a cube with %zu targets every %g ms; Ctrl-C stops it\n", targets.size(), period_ms);
    std::fflush(stdout);

    using Clock = std::chrono::steady_clock;
    const auto period =
        std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double, std::milli>{period_ms});
    std::uint64_t sequence = 0;
    for (Clock::time_point next = Clock::now();; next = std::max(next + period, Clock::now())) {
        std::this_thread::sleep_until(next);
        // A GPU reads fastest from a multiple of 128.
        const auto chunk =
            publisher.loan(sizeof(Cube), 128, sizeof(executor::SampleHeader), alignof(executor::SampleHeader));
        if (chunk.has_error()) continue;
        std::memcpy(chunk.value(), &cubes[++sequence % cubes.size()], sizeof(Cube));
        const std::int64_t now = std::chrono::nanoseconds{Clock::now().time_since_epoch()}.count();
        *static_cast<executor::SampleHeader*>(iox::mepoo::ChunkHeader::fromUserPayload(chunk.value())->userHeader()) = {
            Cube_layout_hash, sequence, now, now, 1, 0};
        publisher.publish(chunk.value());
    }
}
