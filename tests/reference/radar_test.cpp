#include <gmock/gmock.h>

#include <csignal>

#include "gpu/backends.hpp"
#include "src/core/clock.hpp"
#include "src/support/backend_names.hpp"
#include "tests/support/in_process.hpp"
#include "tests/support/process.hpp"

namespace executor {
namespace {

using Target = std::pair<double, double>;

bool is_degraded(const can::Frame& frame) { return frame.data[0] == 1; }

/// By the layout in config/radar_cube/detections.dbc.
std::vector<Target> targets_in(const can::Frame& frame) {
    const auto word = [&](std::size_t at) {
        return static_cast<std::int16_t>(frame.data[at] | frame.data[at + 1] << 8U);
    };
    std::vector<Target> targets;
    for (int i = 0; i < std::min<int>(word(1), 12); ++i) {
        targets.emplace_back(word(4 + 5 * targets.size()) / 100.0, word(6 + 5 * targets.size()) / 100.0);
    }
    return targets;
}

class RadarCubeLive : public testing::Test {
protected:
    void SetUp() override { SKIP_IF(test::iceoryx_obstacle()); }

    /// Runs both programs until the bus has had five results, kills the producer, and waits for the substitute.
    std::vector<can::Frame> run(gpu::GpuBackend backend, const std::string& receive, const std::string& log) {
        const std::string sent = folder_ / "sent.log";
        test::Process system{{test::build_folder() / "examples/radar_cube", "--replay",
                              folder_.write("quiet.log", "(1.0) can0 000#\n(60.0) can0 000#\n"), "--speed", "1",
                              "--best-effort", "--backend", std::string{name_of(backend)}, "--receive",
                              "cube=" + receive, "--record-sent", sent, "--record", log}};
        EXPECT_TRUE(system.prints("is running"));
        std::vector<can::Frame> frames;
        const auto bus_shows = [&](const std::function<bool()>& condition) {
            return test::eventually([&] {
                if (test::read_text(sent).ends_with('\n')) frames = test::read_frames(sent);
                return condition();
            });
        };
        {
            // Two share a range, two a speed, one lies between bins, and one at the edge of both axes.
            const test::Process producer{{test::build_folder() / "examples/cube_producer", "60", "12.5,-3", "12.5,20",
                                          "40,20", "87.6,-24.9", "127.5,-32"}};
            EXPECT_TRUE(bus_shows([&] { return std::ranges::count(frames, false, is_degraded) >= 5; }));
        }
        EXPECT_TRUE(bus_shows([&] { return !frames.empty() && is_degraded(frames.back()); }));
        system.signal(SIGTERM);
        const test::Finished finished = system.wait();
        EXPECT_EQ(finished.status, 0) << finished.output;
        EXPECT_THAT(finished.output, testing::Not(testing::HasSubstr("dummy ports")));
        std::erase_if(frames, is_degraded);
        return frames;
    }

    void expect_the_planted_targets(gpu::GpuBackend backend, const std::string& receive) {
        if (const auto devices = gpu::count_devices(backend); !devices) GTEST_SKIP() << devices.error().message;
        for (const can::Frame& frame : run(backend, receive, folder_ / "all.log")) {
            ASSERT_TRUE(frame.fd && frame.length == 64);
            EXPECT_THAT(targets_in(frame), testing::ElementsAre(Target{12.5, 20}, Target{12.5, -3}, Target{40, 20},
                                                                Target{87.5, -25}, Target{127.5, -32}));
        }
    }

    test::TempDir folder_;
};

TEST_F(RadarCubeLive, FindsThePlantedTargetsOnTheHost) { expect_the_planted_targets(gpu::GpuBackend::HOST, "poll"); }
TEST_F(RadarCubeLive, FindsThePlantedTargetsOnOpenCl) { expect_the_planted_targets(gpu::GpuBackend::OPENCL, "wait"); }
TEST_F(RadarCubeLive, FindsThePlantedTargetsOnCuda) { expect_the_planted_targets(gpu::GpuBackend::CUDA, "poll"); }

TEST_F(RadarCubeLive, ARecordingOfItsCubesGivesTheSameTargetsWithNoProducer) {
    const std::string drive = folder_ / "drive.mcap";
    const std::string sent = folder_ / "again.log";
    const std::vector<can::Frame> live = run(gpu::GpuBackend::HOST, "wait", drive);

    const test::Finished replay = test::run(
        {test::build_folder() / "examples/radar_cube", "--replay", drive, "--backend", "host", "--record-sent", sent});

    ASSERT_EQ(replay.status, 0) << replay.output;
    std::vector<can::Frame> frames = test::read_frames(sent);
    EXPECT_TRUE(is_degraded(frames.at(frames.size() - 1)));
    std::erase_if(frames, is_degraded);
    ASSERT_FALSE(frames.empty());
    for (const can::Frame& frame : frames) EXPECT_EQ(targets_in(frame), targets_in(live.at(0)));
}

}  // namespace
}  // namespace executor
