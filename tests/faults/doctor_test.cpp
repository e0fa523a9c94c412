#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "tests/hil/mirror.hpp"
#include "tests/support/threads.hpp"
#include "tools/ctl/doctor/finding.hpp"

namespace executor::test {
namespace {

TEST_F(MirrorLive, TheDoctorGivesAFixForEachProblem) {
    const std::string system = folder_.write("a.yaml",
                                             "format: 1\nname: a\nchannels:\n  a: {interface: absent0, cpu: 1000}\n  "
                                             "b: {interface: lo}\ngpus:\n  main: {backend: opencl, device: 200}\n");
    const auto without_rights = [] {
        const rlimit none{0, 0};
        for (const auto limit : {RLIMIT_RTPRIO, RLIMIT_MEMLOCK}) ::setrlimit(limit, &none);
        for (const int right : {CAP_SYS_NICE, CAP_IPC_LOCK}) ::prctl(PR_CAPBSET_DROP, right);
    };
    EXPECT_THAT(
        run({build_folder() / "bin/executor-ctl", "doctor", system}, without_rights),
        ends_with(1, "SCHED_FIFO 46 is refused", "rtprio 46", "cpu 1000, of a, is not available", "memlock unlimited",
                  "load its driver", "it is no CAN interface", "PROBLEM  gpu main", "6 problems"));
    EXPECT_THAT(run({build_folder() / "bin/executor-ctl", "doctor", system_}),
                ends_with(1, "there is room for", "uses host"));
}

TEST_F(Mirror, TheDoctorReadsTheKernelsSettings) {
    const auto findings_with = [&](const std::map<std::string, std::string>& files) {
        for (const auto& [path, text] : files) {
            std::filesystem::create_directories(std::filesystem::path{folder_ / path}.parent_path());
            folder_.write(path, text + "\n");
        }
        model::System system;
        system.target.realtime_period = {};
        system.threads.push_back({{"control"}, 40, 1});
        ctl::Findings findings;
        ctl::check_scheduling(system, folder_ / "", findings);
        std::string text;
        for (const ctl::Finding& finding : findings) {
            if (finding.weight != ctl::Finding::Weight::ok && finding.subject != "priority")
                text += finding.subject + " ";
        }
        return text;
    };
    if (findings_with({}).starts_with("cores")) GTEST_SKIP() << "there is no cpu 1";
    const std::string governor = "sys/devices/system/cpu/cpu1/cpufreq/scaling_governor";
    EXPECT_EQ(findings_with({{"proc/sys/kernel/sched_rt_runtime_us", "950000"},
                             {"proc/sys/vm/compact_unevictable_allowed", "1"},
                             {governor, "powersave"},
                             {"sys/devices/system/cpu/isolated", "2-3"}}),
              "isolation throttling kernel compaction governor ");
    EXPECT_EQ(findings_with({{"proc/sys/kernel/sched_rt_runtime_us", "-1"},
                             {"proc/sys/vm/compact_unevictable_allowed", "0"},
                             {governor, "performance"},
                             {"sys/devices/system/cpu/isolated", "1-3,7"},
                             {"proc/version", "Linux version 6.1 SMP PREEMPT_RT"}}),
              "");
}

TEST_F(MirrorLive, TheDoctorsMeasurementsMakeATargetFile) {
    const Finished measured =
        run({build_folder() / "bin/executor-ctl", "doctor", system_, "--measure", "--duration", "200ms"});
    if (measured.output.find("hint: grant") != std::string::npos) GTEST_SKIP() << "realtime rights are refused";
    ASSERT_THAT(measured, ends_with(0, "measured: true", "wake_up: "));
    folder_.write("target.yaml", "format: 1\narchitecture: x86_64\n" + measured.output);
    const std::string system = folder_.write("a.yaml", "format: 1\nname: a\ntarget: target.yaml\n");
    EXPECT_THAT(run({build_folder() / "bin/executor-gen", "check", system}), ends_with(0));
}

TEST_F(Mirror, EveryProgramTellsItsVersion) {
    for (const char* program : {"bin/executor-gen", "bin/executor-ctl", "bin/executor-hil", "tests/bin/mirror"})
        EXPECT_THAT(run({build_folder() / program, "--version"}), ends_with(0, "executor 0.")) << program;
}

TEST_F(Mirror, TheServiceHasTheSystemsLimitsAndKeepsNamesAsText) {
    const std::string system =
        folder_.write("a.yaml",
                      "format: 1\nname: a\ntarget: jetson-orin\ngroup: adas\nwatchdog: {action: "
                      "exit, stuck_after: 2500ms}\nchannels:\n"
                      "  a: {interface: can0, bitrate: 500k, data_bitrate: 2M, priority: 60}\n"
                      "  b: {interface: \"x$y%n;'\"}\n  c: {interface: vcan1, timestamps: hardware}\n"
                      "roudi: join\ngpus: {main: {require: cuda}}\n");
    ASSERT_THAT(run({build_folder() / "bin/executor-gen", "generate", system, "-o", folder_ / "out"}),
                ends_with(0, "only 2 CAN controllers"));
    EXPECT_THAT(read_text(folder_ / "out/deploy/a.service"),
                testing::AllOf(HasSubstr("LimitRTPRIO=61\n"), HasSubstr("WatchdogSec=5\n"),
                               HasSubstr("User=executor\nGroup=adas\n"), HasSubstr("PartOf=a-can.service\n"),
                               HasSubstr("=-+/usr/bin/nvidia-modprobe"), HasSubstr("=CAP_NET_ADMIN\n")));
    EXPECT_THAT(read_text(folder_ / "out/deploy/can-setup"),
                testing::AllOf(HasSubstr("can0 sends 100 'bitrate 500000' 'dbitrate 2000000' 'fd on'\n"),
                               HasSubstr(" 'x$y%n;'\\''' sends"), Not(HasSubstr("program=example"))));
    EXPECT_THAT(read_text(folder_ / "out/gen/tables.cpp"),
                testing::AllOf(HasSubstr("Action::exit"), HasSubstr(".group = \"adas\""),
                               HasSubstr(".only_joins_roudi = true"), HasSubstr(".required = ")));
}

}  // namespace
}  // namespace executor::test
