#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tools/analysis/verdict.hpp"

namespace executor::analysis {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// With a DBC that has no cycle times.
class Rates : public testing::Test {
protected:
    Rates() { folder_.write("bus.dbc", "BO_ 1 In: 8 X\nBO_ 2 Out: 8 X\nBO_ 3 Unread: 8 X\n"); }

    /// Returns the diagnostics.
    std::string check(std::string_view top, std::string_view channel, std::string_view input = "") {
        const std::string yaml = fmt::format(
            "format: 1\nname: s\n{}\nchannels: {{bus: {{interface: can0, dbc: bus.dbc, bitrate: 500k, cpu: 0, {} "
            "receive: {{In: {{{}}}}}, transmit: {{Out: {{send: on_write}}}}}}}}\n"
            "tasks: {{t: {{class: X, runs_on: bus, trigger: bus.In, writes: bus.Out, budget: 1ms}}}}\n"
            "chains: {{c: {{path: [bus.In, t, bus.Out], deadline: 5ms}}}}",
            top, channel, input);
        model::Diagnostics diagnostics;
        const auto system =
            model::read_system(folder_.write("s.yaml", yaml), test::source_folder() / "targets", diagnostics);
        timing_ = system ? judge({&*system, 1}, diagnostics).timing : Timing{};
        return diagnostics.text();
    }

    /// 'In' every 10 ms with a silence, an id that the DBC lacks every 2 ms, and 'Out' as another node sent it.
    void record(std::string_view interface) const {
        std::string log;
        for (int ms = 0; ms < 3000; ++ms) {
            const auto add = [&](const char* id) {
                log += fmt::format("({}.{:03}000) {} {}#0000000000000000\n", 1 + ms / 1000, ms % 1000, interface, id);
            };
            if (ms % 10 == 0 && ms / 1000 != 1) add("001");
            if (ms % 2 == 0) add("002");
            if (ms % 2 == 1) add("123");
        }
        folder_.write("drive.log", log);
    }

    test::TempDir folder_;
    Timing timing_;
};

TEST_F(Rates, ADeadlineThatCannotBeCheckedIsAnErrorUnderProveAndNeverCalledMet) {
    EXPECT_THAT(check("", ""),
                AllOf(HasSubstr("warning: the deadline of chain 'c' could not"), Not(HasSubstr("error"))));
    EXPECT_THAT(summarise(timing_).text, HasSubstr("could not be checked: 1"));
    EXPECT_THAT(check("timing: prove", ""),
                AllOf(HasSubstr("error: the deadline of chain 'c'"), HasSubstr("'period'")));
}

TEST_F(Rates, APeriodGivesAMessageItsRate) {
    EXPECT_THAT(check("timing: prove", "", "period: 10ms"),
                AllOf(Not(HasSubstr("error")), HasSubstr("1 of the messages on 'bus' have no rate")));
    EXPECT_NEAR(timing_.buses.at(0).share(), 2 * 0.027, 1e-6);
    EXPECT_THAT(check("", "", "period: 500us"), HasSubstr("error: chain 'c' has no bound"));
    EXPECT_THAT(check("", "", "period: 10ns"), HasSubstr("no thread can keep a period of 10 ns"));
}

TEST_F(Rates, ARecordingGivesEveryIdOnTheBusItsRateUnlessOneIsStated) {
    record("can0");
    EXPECT_EQ(check("timing: prove", "cycles_from: drive.log,"), "");
    EXPECT_NEAR(timing_.buses.at(0).share(), 2 * 0.027 + 0.135, 1e-6);
    EXPECT_EQ(summarise(timing_).kind, Summary::Kind::met);
    check("", "cycles_from: drive.log,", "period: 20ms");
    EXPECT_NEAR(timing_.buses.at(0).share(), 0.027 + 0.135, 1e-6);
}

TEST_F(Rates, ARecordingThatSaysNothingOfTheBusIsRefused) {
    EXPECT_THAT(check("", "cycles_from: drive.log,"), HasSubstr("No such file"));
    record("can7");
    EXPECT_THAT(check("", "cycles_from: drive.log,"), AllOf(HasSubstr("no frame on 'can0'"), HasSubstr("it has can7")));
}

}  // namespace
}  // namespace executor::analysis
