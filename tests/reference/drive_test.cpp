#include <fstream>

#include "gpu/backends.hpp"
#include "src/support/backend_names.hpp"
#include "tests/reference/reference.hpp"

namespace executor::test {
namespace {

using namespace std::chrono_literals;
using gpu::GpuBackend;
using State = gen::vehicle::CollisionWarning::State;

template <class Messages>
Messages without_substitutes(Messages messages) {
    std::erase_if(messages, [](const auto& message) { return message.state == State::degraded; });
    return messages;
}

TEST_F(Reference, WarnsInTimeWhenTheCarAheadBrakesAndClearsOnceTheDangerIsOver) {
    ASSERT_THAT(run(command({"--replay", drive_, "--record-sent", sent_})), ends_with(0, "uses"));

    const auto sent = read_messages<Warning>(sent_);
    const auto first = std::ranges::find(sent, State::warning, &Warning::state);
    ASSERT_NE(first, sent.end());
    const double seconds = std::chrono::duration<double>{first->time - fcw::Drive::start}.count();
    EXPECT_GT(seconds, fcw::Drive::lead_brakes_at);
    EXPECT_LT(seconds, fcw::Drive::driver_brakes_at);
    EXPECT_NEAR(first->lead_distance, fcw::Drive::gap(seconds), 0.5);
    EXPECT_EQ(without_substitutes(sent).back().state, State::clear);
    EXPECT_EQ(sent.front().state, State::degraded);
    EXPECT_EQ(sent.back().state, State::degraded);
}

TEST_F(Reference, DegradesWhileEitherSensorIsSilent) {
    const std::string whole = read_text(drive_);
    for (const std::string interface : {"can0", "can1"}) {
        std::istringstream lines{whole};
        std::string kept;
        for (std::string line; std::getline(lines, line);) {
            if (!line.starts_with("(0000001001.") || line.find(interface) == std::string::npos) kept += line + "\n";
        }
        folder_.write("drive.log", kept);

        ASSERT_THAT(run(light_replay({})), ends_with(0));

        int degraded = 0;
        for (const auto& sent : read_messages<Warning>(sent_)) {
            const Duration at = sent.time - fcw::Drive::start;
            if (at > 1200ms && at < 2s) {
                EXPECT_EQ(sent.state, State::degraded) << interface;
                ++degraded;
            } else if (at > 2100ms && at < 2500ms) {
                EXPECT_EQ(sent.state, State::clear) << interface;
            }
        }
        EXPECT_GE(degraded, 8) << interface;
    }
}

TEST_F(Reference, RefusesCorruptFramesAndProtectsItsOwn) {
    std::string log = read_text(drive_);
    for (const char* frame : {" 0B4#", " 213#"}) {
        char& digit = log[log.find(frame, log.size() / 2) + 9];
        digit = digit == '0' ? '1' : '0';
    }
    folder_.write("drive.log", log);

    ASSERT_THAT(run(light_replay({})), ends_with(0, "vehicle.Speed: 1 frame corrupt", "radar.Track3: 1 frame corrupt",
                                                 "radar.Track3: 1 frame lost", "radar.tracks: 1 incomplete"));

    unsigned counter = 0;
    for (const can::Frame& frame : read_frames(sent_)) {
        // Profile 11: the polynomial 0x1D over the data id, low byte first, and the other bytes.
        std::vector<std::uint8_t> covered{0xF0, 0x02};
        covered.insert(covered.end(), frame.data.begin(), frame.data.begin() + 7);
        unsigned crc = 0;
        for (const unsigned byte : covered) {
            crc ^= byte;
            for (int bit = 0; bit < 8; ++bit) crc = (crc << 1U ^ ((crc & 0x80U) != 0 ? 0x1DU : 0U)) & 0xFFU;
        }
        ASSERT_EQ(Warning::decode(frame).counter, counter++ % 15);
        ASSERT_EQ(Warning::decode(frame).checksum, crc);
    }
    EXPECT_GT(counter, 100U);
}

TEST_F(Reference, TheGatewayForwardsAndCountsEveryFrameThroughABusOff) {
    folder_.write("drive.log",
                  "(1.000) can0 0B4#01\n(1.001) can1 211##1AB\n(1.002) can1 230#02\n(1.003) can0 123#R\n"
                  "(1.010) can2 20000040#0000000000000000\n(1.050) can0 0B4#03\n(1.200) can0 0B4#04\n");

    ASSERT_THAT(
        run({build_folder() / "examples/gateway", "--replay", drive_, "--record-sent", sent_, "--stats", stats_}),
        ends_with(0, "private: 1 time bus-off"));

    EXPECT_EQ(read_text(sent_),
              "(0000000001.000000) can2 0B4#01\n(0000000001.001000) can2 711##1AB\n"
              "(0000000001.003000) can2 123#R\n(0000000001.200000) can2 0B4#04\n");
    EXPECT_EQ(stats()["routes"]["chassis"]["matched"], 4);
    EXPECT_EQ(stats()["routes"]["chassis"]["failed"], 1);
    EXPECT_EQ(stats()["channels"]["private"]["sent"], 4);
    EXPECT_EQ(stats()["channels"]["private"]["dropped"], 1);
}

TEST_F(Reference, GivesTheSameBytesOnEveryRun) {
    ASSERT_THAT(run(light_replay({"--record", folder_ / "first.log"})), ends_with(0));
    const std::string first_stats = read_text(stats_);
    ASSERT_THAT(run(light_replay({"--record", folder_ / "second.log"})), ends_with(0));

    EXPECT_EQ(read_text(folder_ / "first.log"), read_text(folder_ / "second.log"));
    EXPECT_EQ(read_text(stats_), first_stats);
    EXPECT_EQ(stats()["chains"]["warning"]["count"], 160);
}

TEST_F(Reference, FallsBackToTheHostAndSaysWhyWhereThereIsNoGpu) {
    const Arguments hidden{"env", "-u", "OCL_ICD_FILENAMES",
                           "CUDA_VISIBLE_DEVICES=", "OCL_ICD_VENDORS=" + folder_ / ""};
    Arguments arguments = command({"--replay", drive_, "--duration", "1s"});
    arguments.insert(arguments.begin(), hidden.begin(), hidden.end());

    EXPECT_THAT(run(arguments), ends_with(0, "cannot use cuda: ", "cannot use opencl: ", "uses host", "ran for 1 s"));
    arguments.insert(arguments.end(), {"--backend", "cuda"});
    EXPECT_THAT(run(arguments), ends_with(1, "error: gpu 'main' cannot use cuda: ", "hint: "));
}

class Backends : public Reference, public testing::WithParamInterface<GpuBackend> {
protected:
    void SetUp() override {
        if (const auto device = gpu::open_device(GetParam(), {.pool_size = 256}); !device)
            GTEST_SKIP() << device.error().message;
    }

    std::vector<Timed<Warning>> replay(const std::string& log, GpuBackend backend, const Arguments& more = {}) {
        Arguments arguments{"--replay",      log,   "--backend", std::string{name_of(backend)},
                            "--record-sent", sent_, "--stats",   stats_};
        arguments.insert(arguments.end(), more.begin(), more.end());
        EXPECT_THAT(run(command(arguments)), ends_with(0));
        return read_messages<Warning>(sent_);
    }

    static void expect_agreement(const std::vector<Timed<Warning>>& ours, const std::vector<Timed<Warning>>& hosts) {
        ASSERT_EQ(ours.size(), hosts.size());
        for (std::size_t i = 0; i < ours.size(); ++i) {
            EXPECT_EQ(ours[i].state, hosts[i].state) << i;
            EXPECT_NEAR(ours[i].risk, hosts[i].risk, 0.01) << i;
        }
    }
};

TEST_P(Backends, AgreeWithTheHostOnTheSimulatedDrive) {
    expect_agreement(replay(drive_, GetParam()), replay(drive_, GpuBackend::HOST));
}

class BackendsLive : public Backends {};

std::vector<double> expected_lead_distances(const std::filesystem::path& table) {
    std::ifstream file{table};
    std::vector<double> distances;
    std::string line;
    for (std::getline(file, line); std::getline(file, line);) {
        std::size_t sixth = 0;
        for (int column = 0; column < 5; ++column) sixth = line.find(',', sixth) + 1;
        distances.push_back(std::stod(line.substr(sixth)));
    }
    return distances;
}

TEST_P(BackendsLive, HandleEveryScanOfARealDrive) {
    const std::string log = can_data() / "drive/rav4_drive.log";
    if (!std::filesystem::exists(log)) GTEST_SKIP() << "there is no recording " << log;
    SKIP_IF(iceoryx_obstacle());

    const auto sent = replay(log, GetParam(), {"--export"});

    const auto scans = without_substitutes(sent);
    const auto expected = expected_lead_distances(can_data() / "drive/radar_cycles.expected.csv");
    ASSERT_EQ(scans.size(), 1200U);
    EXPECT_EQ(sent.size(), 1202U);  // a substitute at each end
    for (std::size_t i = 0; i < scans.size(); ++i) {
        EXPECT_NEAR(scans[i].lead_distance, expected.at(i), 1e-6) << i;
        EXPECT_EQ(scans[i].state, State::clear) << i;
    }
    const auto counters = stats();
    for (const auto& channel : counters["channels"]) EXPECT_EQ(channel["dropped"], 0);
    for (const auto& task : counters["tasks"]) EXPECT_EQ(task["dropped"], 0);
    EXPECT_EQ(counters["topics"]["risk"]["exported"], 1200);

    const std::string bytes = read_text(sent_);
    expect_agreement(sent, replay(log, GpuBackend::HOST));
    if (GetParam() == GpuBackend::HOST) {
        EXPECT_EQ(read_text(sent_), bytes);
    }
}

std::string backend_name(const testing::TestParamInfo<GpuBackend>& row) { return std::string{name_of(row.param)}; }

INSTANTIATE_TEST_SUITE_P(Gpu, Backends, testing::Values(GpuBackend::OPENCL, GpuBackend::CUDA), backend_name);
INSTANTIATE_TEST_SUITE_P(All, BackendsLive, testing::Values(GpuBackend::HOST, GpuBackend::OPENCL, GpuBackend::CUDA),
                         backend_name);

}  // namespace
}  // namespace executor::test
