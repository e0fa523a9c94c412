#include <linux/capability.h>
#include <net/if.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "tests/reference/reference.hpp"
#include "tests/support/threads.hpp"

namespace executor::test {
namespace {

/// For a child: takes a right away, from root too.
std::function<void()> without(unsigned long capability, __rlimit_resource limit) {
    return [=] {
        const rlimit none{0, 0};
        ::setrlimit(limit, &none);
        ::prctl(PR_CAPBSET_DROP, capability);
    };
}

TEST_F(Reference, RefusesWrongUsageWithStatusTwo) {
    EXPECT_THAT(run(command({"--help"})), ends_with(0, "--replay LOG"));
    EXPECT_THAT(run(command({"--repaly", drive_})), ends_with(2, "--repaly", "hint: --help"));
    EXPECT_THAT(run(command({"--speed", "2"})), ends_with(2, "hint: add --replay"));
    EXPECT_THAT(run(light_replay({"--speed", "0"})), ends_with(2, "--speed cannot be 0"));
    EXPECT_THAT(run(light_replay({"--duration", "10"})), ends_with(2, "has no unit"));
    EXPECT_THAT(run(light_replay({"--set", "predict.future=1"})), ends_with(2, "did you mean 'futures'?"));
    EXPECT_THAT(run(light_replay({"--set", "predict.futures=-1"})), ends_with(2, "a whole number from 0"));
    EXPECT_THAT(run(light_replay({"--interface", "radr=can5"})), ends_with(2, "did you mean 'radar'?"));
    EXPECT_THAT(run(command({"--backend", "metal"})), ends_with(2, "choose cuda, opencl or host"));
}

TEST_F(Reference, NamesAMissingOrUselessLog) {
    EXPECT_THAT(run(command({"--replay", folder_ / "gone.log"})), ends_with(1, "gone.log': No such file", "hint: "));
    EXPECT_THAT(run(command({"--replay", folder_.write("empty.log", "")})), ends_with(1, "has no frames"));
    EXPECT_THAT(run(command({"--replay", folder_.write("other.log", "(1.0) vcan0 001#00\n")})),
                ends_with(1, "has frames on vcan0, but this system listens on can0, can1", "--interface"));
    EXPECT_THAT(run(command({"--replay", folder_.write("jump.log", "(1.0) can0 001#00\n(1700000000.0) can0 001#00\n"),
                             "--backend", "host"})),
                ends_with(1, "jump.log:2: the time jumps"));
}

TEST_F(Reference, ReplaysEverythingBeforeTheDamageInALog) {
    folder_.write("drive.log", read_text(drive_) + "(0000001008.000000) can1 21");
    EXPECT_THAT(run(light_replay({})), ends_with(1, "drive.log:2895: cannot read"));
    EXPECT_EQ(stats()["chains"]["warning"]["count"], 160);
}

TEST_F(Reference, NamesAMissingInterface) {
    EXPECT_THAT(run(command({"--interface", "vehicle=nosuchcan"})),
                ends_with(1, "no CAN interface 'nosuchcan'", "--replay LOG"));
}

TEST_F(Reference, LeavesTheUsersFilesAloneWhenItCannotStart) {
    const std::string drive = read_text(drive_);
    folder_.write("sent.log", "(1.000000) can0 123#\n");

    EXPECT_THAT(run(light_replay({"--record", folder_ / "./drive.log"})), ends_with(2, "would overwrite"));
    EXPECT_THAT(run(light_replay({"--record", folder_ / "no/such.log"})), ends_with(1, "cannot write"));
    EXPECT_THAT(run(light_replay({"--set", "predict.futures=0"})),
                ends_with(1, "task 'predict' cannot start: set futures"));

    EXPECT_EQ(read_text(drive_), drive);
    EXPECT_EQ(read_text(sent_), "(1.000000) can0 123#\n");
}

TEST_F(Reference, ReportsARecordingThatMetAFullDisk) {
    EXPECT_THAT(run(light_replay({"--record", "/dev/full"})), ends_with(1, "No space left"));
    EXPECT_EQ(read_frames(sent_).size(), 162U);
}

TEST_F(ReferenceLive, StopsAtARefusedPriorityUnlessToldToDoItsBest) {
    const auto unprivileged = without(CAP_SYS_NICE, RLIMIT_RTPRIO);
    EXPECT_THAT(run(light_replay({"--speed", "1"}), unprivileged),
                ends_with(1, "cannot run 'vehicle' at SCHED_FIFO priority 45", "ulimit -r", "--best-effort"));
    EXPECT_THAT(run(light_replay({"--speed", "1", "--duration", "200ms", "--best-effort"}), unprivileged),
                ends_with(0, "best effort: cannot run"));
    EXPECT_EQ(stats()["realtime"], false);
}

TEST_F(ReferenceLive, StopsAtARefusedMemoryLock) {
    if (!may_use_fifo()) GTEST_SKIP() << "SCHED_FIFO is refused first";
    EXPECT_THAT(run(light_replay({"--speed", "1"}), without(CAP_IPC_LOCK, RLIMIT_MEMLOCK)),
                ends_with(1, "cannot lock memory", "ulimit -l"));
}

TEST_F(ReferenceLive, NamesASharedMemoryThatIsTooSmall) {
    Arguments arguments{"unshare", "-Urm", "sh", "-c", "mount -t tmpfs -o size=63m tmpfs /dev/shm && exec \"$@\"",
                        "sh",      "true"};
    if (run(arguments).status != 0) GTEST_SKIP() << "this user cannot make a mount namespace";
    arguments.pop_back();
    std::ranges::copy(light_replay({"--export"}), std::back_inserter(arguments));

    EXPECT_THAT(run(arguments),
                ends_with(1, "/dev/shm is too small for iceoryx", "63 MiB is free", "mount -o remount"));
    arguments.pop_back();
    EXPECT_THAT(run(arguments), ends_with(0));
}

}  // namespace
}  // namespace executor::test
