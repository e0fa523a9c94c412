#include "can/codec/protection.hpp"
#include "tests/faults/survivor.hpp"
#include "tools/model/model.hpp"

namespace executor::test {
namespace {

class CrashLive : public SurvivorLive {
protected:
    /// The last answer is the substitute, and follows the good ones with no flaw in its counter or checksum.
    void expect_safe_and_recorded() const {
        model::Diagnostics diagnostics;
        const auto system = model::read_system(system_, source_folder() / "targets", diagnostics).value();
        can::ProtectionChecker checker{system.channels[0].outputs[0].protection.value().config};
        const auto answers = frames_of(sent_, answer_id);
        ASSERT_GT(answers.size(), 5U);
        for (const can::Frame& answer : answers) EXPECT_EQ(checker.check(answer), can::Verdict{});
        EXPECT_EQ(answers[answers.size() - 2].data[0], 1);
        EXPECT_EQ(answers.back().data[0], no_answer);
        EXPECT_EQ(frames_of(sent_, 513).size(), 2U);
        EXPECT_EQ(stats()["channels"]["bus"]["outputs"]["Answer"]["sent"], answers.size());
    }
};

TEST_F(CrashLive, SendsTheSubstitutesNamesTheTaskAndFinishesTheRecordings) {
    for (const auto& [flaw, status, words] : {std::tuple{"answer.crash_at=2", -SIGABRT, "crashed with signal SIGABRT"},
                                              {"answer.overflow_at=2", -SIGSEGV, "crashed with signal SIGSEGV"},
                                              {"answer.exit_at=2", 3, "called exit()"}}) {
        for (const Arguments& way : {Arguments{}, {"--speed", "1", "--best-effort"}}) {
            SCOPED_TRACE(fmt::format("{} with {} flags", flaw, way.size()));
            EXPECT_THAT(run(replay(requests(10ms, 200ms), joined(way, {"--set", flaw, "--record-sent", sent_, "--trace",
                                                                       folder_ / "trace.json"}))),
                        ends_with(status, fmt::format("error: task 'answer' {}", words)));
            expect_safe_and_recorded();
            EXPECT_TRUE(nlohmann::json::accept(read_text(folder_ / "trace.json")));
        }
    }
}

TEST_F(CrashLive, SendsTheSubstitutesUnderStrictToo) {
    for (const auto& [flaw, status] : {std::pair{"answer.crash_at=2", -SIGABRT}, {"answer.stall_at=2", 1}}) {
        start({"--strict", "--set", flaw});
        EXPECT_THAT(mirror_->wait(), ends_with(status, "error: "));
        expect_safe_and_recorded();
    }
}

TEST_F(CrashLive, SendsTheSubstitutesAtAnySignalThatEndsTheProcess) {
    for (const int number : {SIGUSR1, SIGALRM, SIGRTMIN + 1}) {
        start({});
        mirror_->signal(number);
        ASSERT_THAT(mirror_->wait(), ends_with(-number, "the substitutes were sent"));
        EXPECT_EQ(frames_of(sent_, answer_id).back().data[0], no_answer);
    }
}

TEST_F(CrashLive, SigtermSaysThatItCutADestructorOff) {
    start({"--set", "answer.lingers=30s"});
    mirror_->signal(SIGTERM);
    EXPECT_THAT(mirror_->wait(), ends_with(1, "cut off the destructor of task 'answer'"));
}

}  // namespace
}  // namespace executor::test
