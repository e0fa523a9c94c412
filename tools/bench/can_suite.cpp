#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "can/codec/decoder.hpp"
#include "can/codec/log/log_file.hpp"
#include "can/codec/protection.hpp"
#include "examples/collision_warning/simulated_drive.hpp"
#include "gen/messages.hpp"
#include "src/core/clock.hpp"
#include "src/runtime/system/system.hpp"
#include "src/support/file.hpp"
#include "src/support/scratch.hpp"
#include "tools/bench/child.hpp"
#include "tools/bench/comparison.hpp"

namespace executor::bench {
namespace {

using namespace std::chrono_literals;
using Path = std::filesystem::path;
using Track = gen::radar::Track0;

template <class Value>
void keep(const Value& value) {
    asm volatile("" : : "m"(value) : "memory");
}

Duration median_time(const std::function<void()>& work) {
    Samples times;
    for (int round = 0; round < 9; ++round) {
        const Time begun = monotonic_now();
        work();
        times.push_back(monotonic_now() - begun);
    }
    return summarise(std::move(times)).p50;
}

struct Drive {
    std::vector<can::Frame> tracks;
    std::size_t frames = 0;
    Duration length{};
};

Drive read_drive(const Path& log) {
    Drive drive;
    auto reader = can::LogReader::open(log);
    if (!reader) throw std::runtime_error{reader.error().message};
    Time first{};
    for (auto entry = reader->next(); entry && *entry; entry = reader->next()) {
        const can::Frame& frame = (*entry)->frame;
        if (drive.frames++ == 0) first = frame.time;
        drive.length = frame.time - first;
        if ((*entry)->interface == "can1" && frame.id - Track::frame_id < 16) drive.tracks.push_back(frame);
    }
    return drive;
}

Result<void> measure_decoding(const Drive& drive, const std::string& note, const Report& report) {
    const auto text = read_file(EXECUTOR_SOURCE_DIR "/config/collision_warning/radar.dbc", 1U << 20U);
    EXECUTOR_TRY(text);
    const can::dbc::Decoder decoder{{can::dbc::parse(*text)}};
    const Duration generated = median_time([&] {
        for (const can::Frame& frame : drive.tracks) keep(Track::decode(frame));
    });
    const Duration interpreted = median_time([&] {
        for (const can::Frame& frame : drive.tracks) {
            for_each_signal(*decoder.find(frame), frame, [](const auto&, const auto& value) { keep(value); });
        }
    });
    const auto rate = [&](Duration time) { return static_cast<double>(drive.tracks.size()) / microseconds(time); };
    report({"generated decode, radar tracks", "M/s", "the run-time decoder", "at least 50 M/s", rate(generated),
            rate(interpreted), rate(generated) >= 50, note});
    return {};
}

/// The whole program, from its start to its end.
void measure_replay(const Path& log, const Drive& drive, const std::string& note, const Report& report) {
    Duration replayed{};
    Duration read{};
    run_on_thread({"replay", 0, 0}, [&] {
        replayed = median_time([&] {
            if (!Child{{"examples/gateway", "--replay", log}}.succeeds()) throw std::runtime_error{"gateway failed"};
        });
        read = median_time([&] { keep(read_drive(log).frames); });
    });
    const double speed = microseconds(drive.length) / microseconds(replayed);
    report({"replay through routes, in virtual time", "x", "only reading the log", "at least 1,000x real time", speed,
            microseconds(drive.length) / microseconds(read), speed >= 1000, note});
}

Result<void> write_full_buses(const Path& log, int frames) {
    const auto& protection = runtime::detail::generated_system.channels.back().inputs[0].protections[0].protection;
    auto writer = can::LogWriter::create(log);
    EXECUTOR_TRY(writer);
    for (int i = 0; i < frames; ++i) {
        const auto position = static_cast<std::uint32_t>(i / 8);
        can::Frame frame;
        Track{.distance = 40, .valid = true}.encode(frame);
        frame.id += position % 16;
        frame.time = Time{1s} + i * 15'625ns;
        can::protect(protection, position / 16 % 256, frame);
        writer->append({fmt::format("can{}", i % 8), frame});
    }
    return writer->flush();
}

/// A frame that is not forwarded within 100 ms is lost, which is sooner than the kernel's queue would overflow.
Result<void> measure_full_buses(const Scratch& folder, const Report& report) {
    constexpr int frames = 8 * 8000 * 10;
    EXECUTOR_TRY(write_full_buses(folder / "full.log", frames));
    Child system{{"bin/executor-bench-channels", "--replay", folder / "full.log", "--speed", "1", "--best-effort",
                  "--stats", folder / "stats.json"}};
    if (!system.succeeds()) return Error{"executor-bench-channels failed"};
    const auto stats = nlohmann::json::parse(std::ifstream{folder / "stats.json"});
    double forwarded = 0;
    double decoded = 0;
    for (const auto& route : stats["routes"]) forwarded += route["forwarded"].get<double>();
    for (const auto& channel : stats["channels"]) decoded += 16 * channel["inputs"]["tracks"]["complete"].get<double>();
    const std::string note = fmt::format("8 channels at 8,000 frames/s for 10 s, on one core {} SCHED_FIFO; {}",
                                         stats["realtime"] ? "with" : "without", describe_cpu());
    report({"frames decoded and forwarded", "k", "frames offered", "nothing lost", std::min(forwarded, decoded) / 1000,
            frames / 1000, forwarded == frames && decoded == frames, note});
    for (const std::string figure : {"p50", "p99", "max"}) {
        double worst = 0;
        for (const auto& route : stats["routes"])
            worst = std::max(worst, route["latency"][figure + "_us"].get<double>());
        report({"arrival to the other bus, worst route, " + figure,
                "us",
                "between a bus's frames",
                "",
                worst,
                125,
                {},
                note});
    }
    return {};
}

}  // namespace

Result<void> run_can_suite(const Settings& settings, const Report& report) {
    const Scratch folder;
    const Path log = settings.drive.empty() ? folder / "simulated.log" : settings.drive;
    if (settings.drive.empty()) EXECUTOR_TRY(fcw::Drive::write(log, 5min));
    const Drive drive = read_drive(log);
    if (drive.tracks.empty()) return Error{"the drive has no radar tracks on can1", "leave --drive out"};
    const std::string note =
        fmt::format("the {} drive, {} frames; median of 9, on one core; {}",
                    settings.drive.empty() ? "simulated" : "recorded", drive.frames, describe_cpu());
    EXECUTOR_TRY(measure_decoding(drive, note, report));
    measure_replay(log, drive, note, report);
    return measure_full_buses(folder, report);
}

}  // namespace executor::bench
