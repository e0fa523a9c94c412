#include "tests/ecu/ecu.hpp"
#include "tests/ecu/tasks.hpp"

namespace executor::test {
namespace {

TEST_F(Ecu, EachTriggerAndThePeriodGiveARunOfTheirOwn) {
    EXPECT_THAT(play({"expect: {field: fused.cause, is: 0, within: 1ms}", "wait: 10ms", command(number, 1),
                      "expect: {field: fused.cause, is: 2, within: 5ms}", "publish: {topic: camera}",
                      "expect: {field: fused.cause, is: 1, within: 5ms}", "expect: {counter: tasks.fuse.runs, is: 3}",
                      "wait: 90ms", "expect: {field: fused.cause, is: 0, within: 1ms}"}),
                ends_with(0, "1 passed"));
}

TEST_F(Ecu, AHistoryHasTheSampleNearestToATime) {
    Arguments steps;
    for (int distance = 1; distance <= 6; ++distance) {
        steps.push_back(fmt::format(
            "publish: {{topic: camera, fields: {{objects: [{{distance: {}}}, {{tags: [1]}}]}}}}", distance));
        steps.emplace_back(distance < 6 ? "wait: 21ms" : "expect: {field: fused.nearest, is: 4, within: 1ms}");
    }
    EXPECT_THAT(play(joined(steps, {"expect: {field: fused.kept, is: 4, within: 1ms}",
                                    "expect: {field: fused.objects, is: 2, within: 1ms}"})),
                ends_with(0, "1 passed"));
}

TEST_F(Ecu, ASampleIsInvalidPastItsGreatestAge) {
    static_cast<void>(answers(0, {"80 102#01", "150 102#01", "210 001#"}));
    EXPECT_EQ(stats()["tasks"]["fuse"]["runs"], 3);
    EXPECT_EQ(stats()["tasks"]["fuse"]["stale_reads"], 1);
}

TEST_F(Ecu, APublicationGoesOnUntilItsEndAndThenTimesOut) {
    const std::string log = drive({"publish: {topic: camera, every: 33ms, for: 1s, fields: {objects: [{distance: 7}]}}",
                                   "always: {field: 'camera.objects[0].distance', is: 7, for: 1080ms}",
                                   "expect: {field: camera.objects.count, is: invalid, within: 20ms}"});
    EXPECT_THAT(run(replay(log, {"--backend", "host"})), ends_with(0));
    EXPECT_EQ(stats()["tasks"]["fuse"]["runs"], 31 + 1 + 11);
}

TEST_F(Ecu, TheRigRefusesFieldsThatAreNotThereAndPassesNothingUnseen) {
    EXPECT_THAT(play({"publish: {topic: camera, fields: {objects: [{}, {}, {}, {}]}}"}),
                ends_with(1, "this has 3 elements"));
    EXPECT_THAT(play({"publish: {topic: camera, fields: {objects: [{tags: [256]}]}}"}), ends_with(1, "'256' is no u8"));
    EXPECT_THAT(play({"expect: {field: fused.caus, is: 1, within: 1s}"}), ends_with(1, "did you mean 'cause'"));
    EXPECT_THAT(play({command(number, 1), "wait: 1s", "always: {field: copied.value, is: 101, for: 1s}"}),
                ends_with(1, "no sample of copied"));
    EXPECT_THAT(
        play({"publish: {topic: camera}", "expect: {field: 'camera.objects[2].distance', below: 5, within: 9ms}"}),
        ends_with(1, "invalid"));
    EXPECT_THAT(play({"never: {field: fused.objects, is: 1}", "publish: {topic: camera, fields: {objects: [{}]}}",
                      "publish: {topic: camera}", "wait: 9ms"}),
                ends_with(1, "seen      1 at"));
    EXPECT_THAT(play({"never: {field: filtered.value, is: 1, for: 1s}"}), ends_with(1, "no sample of filtered"));
    EXPECT_THAT(play({"wait: 5ms", "switch: quiet", "always: {field: tuned.sum, is_not: 0, for: 1s}"}),
                ends_with(1, "invalid"));
}

TEST(BoundedList, StaysWithinItsItemsWhateverItsCount) {
    Objects sample{};
    for (const bool fits : {true, true, true, false}) EXPECT_EQ(sample.objects.push_back({}), fits);
    sample.objects.count = 1000;
    EXPECT_EQ(sample.objects.end() - sample.objects.begin(), 3);
}

TEST_F(EcuLive, ASampleWhoseListIsTooLongIsRefused) {
    start();
    {
        // The first word of each of its samples is that sample's number.
        const Process source{{build_folder() / "bin/executor-bench-source", "ecu", "camera",
                              std::to_string(sizeof(Objects)), "1", std::to_string(Objects_layout_hash), "2000"}};
        EXPECT_TRUE(ecu_->prints("a list's count is above its capacity"));
    }
    EXPECT_THAT(stop(), ends_with(0, " refused\n"));
}

TEST(Tester, KeepsAHistoryAndAges) {
    gen::fuse::Tester<ecu::Fuse> fuse;
    Objects sample{};
    for (const int age : {90, 70, 50, 30, 10}) {
        sample.objects = {1, {{static_cast<float>(age), {}}}};
        fuse.seen.set(sample, fuse.now - std::chrono::milliseconds{age});
    }
    fuse.run();
    EXPECT_EQ(fuse.fused.written()->nearest, 50);
    EXPECT_EQ(fuse.fused.written()->kept, 4U);
    EXPECT_EQ(fuse.fused.written()->cause, 1U);
    fuse.run();
    EXPECT_EQ(fuse.fused.written()->cause, 0U);
}

TEST(Tester, ShowsEachQueuedSend) {
    gen::obey::Tester<ecu::Obey> obey;
    obey.command.set({.code = ecu::Obey::burst, .value = 9});
    obey.run();
    EXPECT_EQ(obey.burst.all_sent().size(), 8U);
    EXPECT_EQ(obey.burst.sent().value().index, 7);
    EXPECT_FALSE(obey.state.sent() || obey.state.is_invalid());
}

}  // namespace
}  // namespace executor::test
