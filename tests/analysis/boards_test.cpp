#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tools/analysis/verdict.hpp"

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// The system 'a' has the chain 'first', and 'b' the chain 'second', which follows it.
class Boards : public testing::Test {
protected:
    Boards() {
        folder_.write("bus.dbc", "BO_ 16 Mid: 8 X\nBO_ 32 Out: 8 X\n");
        folder_.write("Text.msg", "string[] lines");
        const auto board = [&](const std::string& name, std::string_view keys) {
            folder_.write(name + "_base.yaml",
                          fmt::format("format: 1\nname: {0}\nboard: {0}\nthreads: {{t: {{cpu: 0}}}}\n{1}", name, keys));
        };
        board(
            "can_a",
            R"(channels: {bus: {interface: can0, dbc: bus.dbc, bitrate: 500k, cpu: 1, transmit: {Mid: {send: on_write}}}}
tasks: {make: {class: X, runs_on: t, period: 10ms, budget: 1ms, writes: bus.Mid}}
chains: {first: {path: [make, bus.Mid]}})");
        board("can_b", R"(channels:
  bus: {interface: can7, dbc: bus.dbc, bitrate: 500k, cpu: 1, receive: {Mid: {}}, transmit: {Out: {send: on_write}}}
tasks: {use: {class: X, runs_on: t, trigger: bus.Mid, budget: 1ms, writes: bus.Out}}
chains: {second: {follows: can_a.first, path: [bus.Mid, use, bus.Out], deadline: 200ms}})");
        const std::string topic = "types: {T: {x: f32}}\ntopics: {x: {type: T}}\n";
        board("dds_a", topic + R"(dds: {interface: lo, publish: {x: {name: /x}}}
tasks: {make: {class: X, runs_on: t, period: 10ms, budget: 1ms, writes: x}}
chains: {first: {path: [make]}})");
        board("dds_b",
              topic + R"(dds: {interface: lo, network_delay: 2ms, subscribe: {x: {name: /x, period: 10ms, cpu: 1}}}
tasks: {use: {class: X, runs_on: t, trigger: x, budget: 1ms}}
chains: {second: {follows: dds_a.first, path: [x, use], deadline: 200ms}})");
    }

    /// Each is the name of a base, and what is changed in it. Returns the diagnostics.
    std::string check(std::initializer_list<std::pair<std::string, std::string>> variants) {
        model::Diagnostics diagnostics;
        std::vector<model::System> systems;
        for (const auto& [base, keys] : variants) {
            const std::string file = folder_.write(fmt::format("{}.yaml", systems.size()),
                                                   fmt::format("extends: {}_base.yaml\n{}", base, keys));
            auto system = model::read_system(file, test::source_folder() / "targets", diagnostics);
            if (!system) throw std::runtime_error{diagnostics.text()};
            systems.push_back(std::move(*system));
        }
        boards_ = judge_boards(systems, diagnostics);
        return diagnostics.text();
    }
    std::string over_can(const std::string& a = "", const std::string& b = "") {
        return check({{"can_a", a}, {"can_b", b}});
    }
    std::string over_dds(const std::string& a = "", const std::string& b = "") {
        return check({{"dds_a", a}, {"dds_b", b}});
    }

    [[nodiscard]] const Bound& first() const { return boards_.front().timing.bounds.back(); }
    [[nodiscard]] const Bound& second() const { return boards_.back().timing.bounds.back(); }
    [[nodiscard]] Duration part(std::string_view what) const {
        const auto found = std::ranges::find(second().parts, what, &Part::what);
        return found != second().parts.end() ? found->time : 0ns;
    }

    /// What a run's time of 'second' is held against.
    [[nodiscard]] Duration measured_limit() const {
        const nlohmann::json times{{"count", 1}, {"p99_us", 1}, {"max_us", 1}};
        const nlohmann::json stats{{"system", boards_.back().whole.name},
                                   {"virtual_time", false},
                                   {"realtime", true},
                                   {"gpus", nlohmann::json::object()},
                                   {"tasks", {{"use", {{"run_time", times}, {"budget_overruns", 0}}}}},
                                   {"chains", {{"second", times}}}};
        std::vector<std::string> command{test::build_folder() / "bin/executor-gen", "check", "--json", "--measured",
                                         folder_.write("stats.json", stats.dump())};
        for (std::size_t i = 0; i < boards_.size(); ++i) command.push_back(folder_ / fmt::format("{}.yaml", i));
        const auto all = nlohmann::json::parse(test::run(command).output);
        const auto& board = boards_.size() > 1 ? all.at("boards").at(boards_.back().whole.board) : all;
        const auto& limit = board.at("measured").at("chains").at("second").at("limit_us");
        return limit.is_null() ? 0ns : Duration{std::llround(limit.get<double>() * 1000)};
    }

    test::TempDir folder_;
    std::vector<Verdict> boards_;
};

TEST_F(Boards, AChainOverABusCountsFromTheStartOfTheOneItFollows) {
    EXPECT_EQ(over_can(), "");
    EXPECT_EQ(part("the chain can_a.first"), first().time);
    EXPECT_EQ(measured_limit(), *second().time - *first().time);
    EXPECT_NEAR(boards_[0].timing.buses.at(0).share(), 2 * 0.027, 1e-6);
    EXPECT_THAT(over_can("", "chains: {second: {deadline: 3ms}}"), HasSubstr("error: chain 'second' can take"));
}

TEST_F(Boards, WhatOneFileSaysOfABusHoldsForEachBoardOnIt) {
    const auto own_part = [&](const std::string& keys) {
        EXPECT_EQ(over_can("channels: {bus: {" + keys + "}}"), "");
        return second().time.value() - first().time.value();
    };
    folder_.write("more.dbc", "BO_ 1 Busy: 8 X\n");
    const Duration plain = own_part("cpu: 1");
    EXPECT_EQ(own_part("bitrate: null"), plain);
    EXPECT_GT(own_part("bus_errors: {every: 5ms}"), plain);
    EXPECT_GT(own_part("dbc: [bus.dbc, more.dbc], receive: {Busy: {period: 1ms}}"), plain);
}

TEST_F(Boards, AMessageThatAnotherBoardMayLeaveOutReleasesNothingInTime) {
    const std::string reader = R"(types: {T: {x: u8}}
topics: {x: {type: T}}
tasks: {own: {class: Y, runs_on: t, period: 10ms, budget: 10us, writes: x}, use: {reads: x}}
chains: {second: {follows: null, path: [own, use]}})";
    EXPECT_THAT(over_can("", reader), HasSubstr("nothing bounds the time between two releases of 'use'"));
    EXPECT_EQ(over_can("tasks: {make: {always_writes: true}}", reader), "");
    EXPECT_GT(part("the next release of use"), 10ms);
}

TEST_F(Boards, NameEachMistakeOnABusOrInAFollows) {
    for (const auto& [keys, message] : std::initializer_list<std::pair<const char*, const char*>>{
             {"channels: {bus: {bitrate: 250k}}", "with another 'bitrate'"},
             {"channels: {bus: {receive: null, transmit: {Mid: {period: 1s}, Out: null}}}\ntasks: null\nchains: null",
              "sends the id 0x10"},
             {"channels: {bus: {bus: other}}", "does not end where this one begins"},
             {"chains: {second: {follows: can_a.frist}}", "did you mean 'can_a.first'"},
             {"chains: {second: {follows: cna_a.first}}", "none of these files has the chain"}}) {
        EXPECT_THAT(over_can("", keys), HasSubstr(message));
    }
    EXPECT_THAT(check({{"dds_a", ""}, {"dds_a", "board: twin"}, {"dds_b", ""}}), HasSubstr("several systems have"));
}

TEST_F(Boards, AChainOverDdsHasTheStatedDelayOrNoBound) {
    EXPECT_EQ(over_dds(), "");
    EXPECT_EQ(part("the chain dds_a.first"), first().time);
    EXPECT_EQ(part("the network, as stated"), 2ms);
    EXPECT_EQ(measured_limit(), second().time);
    EXPECT_THAT(over_dds("", "dds: {network_delay: null}"), HasSubstr("nothing says how long /x takes"));
    EXPECT_THAT(over_dds("", "dds: {network_delay: 40ms, subscribe: {x: {timeout: 30ms, depth: 100}}}"),
                HasSubstr("older than its timeout"));

    EXPECT_EQ(check({{"dds_b", ""}}), "");
    EXPECT_THAT(boards_[0].timing.assumptions, testing::Contains(HasSubstr("counts from its own input")));
    EXPECT_EQ(measured_limit(), 0ns);
}

TEST_F(Boards, EveryPublisherCountsTowardsTheWaitOfASample) {
    over_dds();
    EXPECT_EQ(part("earlier samples of /x"), 0ns);
    EXPECT_THAT(over_dds("tasks: {make: {period: 4ms}}"), HasSubstr("can come faster than it is taken in"));
    check({{"dds_a", ""}, {"dds_a", "name: c\nboard: c\ntasks: {make: {period: 100ms}}"}, {"dds_b", ""}});
    EXPECT_GE(part("earlier samples of /x"), 5ms);
}

TEST_F(Boards, APublisherThatIsSlowerThanStatedLengthensTheWaitForARelease) {
    EXPECT_EQ(over_dds("tasks: {make: {period: 100ms}}", R"(topics: {y: {type: T}}
tasks: {own: {class: Y, runs_on: t, period: 10ms, budget: 10us, writes: y}, use: {reads: y}}
chains: {second: {follows: null, path: [own, use]}})"),
              "");
    EXPECT_GT(part("the next release of use"), 102ms);
}

TEST_F(Boards, AFallbackOnOneBoardCountsInTheChainOfTheNext) {
    EXPECT_THAT(over_dds(R"(gpus: {g: {backend: cuda, cpu: 1}}
topics: {y: {type: T}}
tasks:
  make: {period: 1s, writes: y}
  stage: {class: S, runs_on: g, trigger: y, writes: x, budget: {cuda: 1ms, host: 300ms}, fallback: host, deadline: 900ms}
chains: {first: {path: [make, stage]}})"),
                AllOf(HasSubstr("once a fallback stands in for its GPU, chain 'second'"), Not(HasSubstr("error"))));
}

TEST_F(Boards, NameWhyASubscriptionWouldGetNothing) {
    for (const auto& [keys, message] : std::initializer_list<std::pair<const char*, const char*>>{
             {"dds: {domain: 3}", "is in domain 3"},
             {"dds: {package: mine}", "has the type mine/msg/TStamped, and not executor_interfaces/msg/TStamped"},
             {"types: {T: {x: f64}}", "'float32 x' here, and 'float64 x' there"},
             {"dds: {publish: {x: {reliability: best_effort}}}", "is best_effort"}}) {
        EXPECT_THAT(over_dds(keys), AllOf(HasSubstr("error: the publication of /x"), HasSubstr(message)));
    }
    EXPECT_THAT(over_dds("", "dds: {subscribe: {x: {durability: transient_local}}}"), HasSubstr("is volatile"));
    EXPECT_EQ(check({{"dds_a", ""}, {"dds_a", "name: c\nboard: c\ndds: {domain: 3}"}, {"dds_b", ""}}), "");
}

TEST_F(Boards, WarnOfASubscriptionWithSmallerBounds) {
    const auto type = [](int lines, int bytes) {
        return fmt::format(R"(types: {{T: {{x: null, ros: p/Text, search: ., bounds: {{lines: {}, "lines[]": {}}}}}}})",
                           lines, bytes);
    };
    EXPECT_EQ(over_dds(type(2, 8), type(3, 8)), "");
    EXPECT_THAT(over_dds(type(3, 8), type(2, 8)), HasSubstr("can have more in 'lines' than"));
    EXPECT_THAT(over_dds(type(2, 9), type(2, 8)), HasSubstr("can have more in 'lines[]' than"));
}

}  // namespace
}  // namespace executor::analysis
