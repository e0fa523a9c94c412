#include <fmt/core.h>

#include "tests/support/ends_with.hpp"

namespace executor::test {
namespace {

/// Runs a package's script against a stand-in for drivers that the test machine does not have.
class CanSetup : public testing::Test {
protected:
    CanSetup() {
        std::filesystem::create_symlink(source_folder() / "tests/faults/fake_ip", folder_ / "ip");
        std::filesystem::create_symlink("/bin/true", folder_ / "modprobe");
        folder_.write("fd.dbc", "BO_ 256 Classic: 8 X\nBO_ 257 Large: 64 X\n");
        can0_.write("index", "3\n");
    }

    [[nodiscard]] std::vector<std::string> command(const std::string& system, const char* verb) const {
        return {"env",
                "PATH=" + (folder_ / "") + ":/usr/bin:/bin",
                "FAKE_CAN=" + (can0_ / ""),
                "CAN_SETUP_CLAIMS=" + (folder_ / "claims"),
                "CAN_SETUP_SECONDS=20",
                "sh",
                folder_ / (system + "/deploy/can-setup"),
                verb};
    }

    [[nodiscard]] Finished generate(const std::string& system, const std::string& keys) const {
        const std::string file = folder_.write(
            "a.yaml", fmt::format("format: 1\nname: {}\nchannels:\n  bus: {{interface: can0, {}}}\n", system, keys));
        return run({build_folder() / "bin/executor-gen", "generate", file, "-o", folder_ / system});
    }

    [[nodiscard]] Finished start(const std::string& system, const std::string& keys) const {
        EXPECT_THAT(generate(system, keys), ends_with(0));
        return run(command(system, "start"));
    }

    [[nodiscard]] bool is_up() const { return std::filesystem::exists(can0_ / "up"); }
    [[nodiscard]] std::string setting(const char* name) const { return read_text(can0_ / name); }

    TempDir folder_;
    TempDir can0_;
};

TEST_F(CanSetup, SetsWhatTheBusNeedsThoughTheDriverCannotRestart) {
    can0_.write("cannot-restart", "");
    EXPECT_THAT(start("a",
                      "bitrate: 500k, data_bitrate: 2M, sample_point: 80%, data_sample_point: 0.75, sjw: 8, "
                      "data_sjw: 4, listen_only: true"),
                ends_with(0, "cannot restart"));
    EXPECT_THAT(setting("calls"), testing::HasSubstr("bitrate 500000 dbitrate 2000000 dsample-point 0.750 dsjw 4 fd on "
                                                     "sample-point 0.800 sjw 8 listen-only on"));
    EXPECT_TRUE(is_up());
}

TEST_F(CanSetup, GuessesNoDataRateForABusOnWhichOthersSendFd) {
    EXPECT_THAT(generate("a", "bitrate: 500k, dbc: fd.dbc"), ends_with(0, "add 'data_bitrate'"));
    EXPECT_THAT(start("a", "bitrate: 500k, dbc: fd.dbc"), ends_with(1, "its bus has CAN FD"));
    EXPECT_FALSE(is_up());
    can0_.write("fd", "on\n");
    can0_.write("dbitrate", "5000000\n");
    EXPECT_THAT(start("a", "bitrate: 500k, dbc: fd.dbc"), ends_with(0));
    EXPECT_EQ(setting("dbitrate"), "5000000\n");
    EXPECT_TRUE(is_up());
}

TEST_F(CanSetup, ASecondSystemDoesNotTakeTheInterfaceDown) {
    ASSERT_THAT(start("a", "bitrate: 500k, sjw: 2"), ends_with(0));
    const std::string calls = setting("calls");
    EXPECT_THAT(start("b", "bitrate: 500k, listen_only: true"), ends_with(0));
    EXPECT_THAT(start("c", "bitrate: 250k"), ends_with(1, "in use with other settings"));
    EXPECT_EQ(setting("calls"), calls);
    for (const char* system : {"a", "b"}) EXPECT_THAT(run(command(system, "stop")), ends_with(0));
    EXPECT_THAT(run(command("c", "start")), ends_with(0));
    EXPECT_EQ(setting("bitrate"), "250000\n");
}

TEST_F(CanSetup, ARefusedSystemLeavesTheInterfaceToThoseThatUseIt) {
    can0_.write("cannot-fd", "");
    ASSERT_THAT(start("a", "bitrate: 500k"), ends_with(0));
    EXPECT_THAT(start("b", "bitrate: 500k, data_bitrate: 2M"), ends_with(1, "its driver refuses"));
    EXPECT_TRUE(is_up());
}

TEST_F(CanSetup, ADataRateAloneKeepsTheInterfacesOwnRate) {
    EXPECT_THAT(start("a", "data_bitrate: 2M"), ends_with(1, "it has no rate"));
    can0_.write("bitrate", "250000\n");
    EXPECT_THAT(start("a", "data_bitrate: 2M"), ends_with(0));
    EXPECT_EQ(setting("bitrate") + setting("dbitrate"), "250000\n2000000\n");
    EXPECT_TRUE(is_up());
}

TEST_F(CanSetup, WaitsForItsDeviceAndFollowsAReplugAndABusOff) {
    can0_.write("cannot-restart", "");
    std::filesystem::remove(can0_ / "index");
    ASSERT_THAT(generate("a", "bitrate: 500k"), ends_with(0));
    Process starting{command("a", "start")};
    ASSERT_TRUE(starting.prints("waiting"));
    can0_.write("index", "3\n");
    EXPECT_THAT(starting.wait(), ends_with(0));
    EXPECT_TRUE(is_up());

    const Process following{command("a", "follow")};
    for (const char* name : {"index", "up", "bitrate"}) std::filesystem::remove(can0_ / name);
    can0_.write("index", "4\n");
    EXPECT_TRUE(eventually([&] { return is_up(); }));
    can0_.write("bus-off", "");
    EXPECT_TRUE(eventually([&] { return !std::filesystem::exists(can0_ / "bus-off") && is_up(); }));
}

}  // namespace
}  // namespace executor::test
