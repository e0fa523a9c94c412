#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/support/process.hpp"
#include "tools/model/keys.hpp"

namespace executor::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Commands : public testing::Test {
protected:
    static Finished gen(std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(), build_folder() / "bin/executor-gen");
        return run(arguments);
    }

    /// The diagnostics come after it.
    static json json_in(const Finished& finished) {
        return json::parse(finished.output.substr(0, finished.output.find("\n}\n") + 2));
    }

    static std::string reference(const std::string& name) { return source_folder() / "config" / name / "system.yaml"; }

    TempDir folder_;
};

TEST_F(Commands, PassTheReferenceSystemsWithEveryChainBounded) {
    for (const char* name : {"collision_warning", "radar_cube"}) {
        const Finished finished = gen({"check", reference(name), "--json"});
        ASSERT_EQ(finished.status, 0) << finished.output;
        const json chain = json::parse(finished.output)["chains"].front();
        EXPECT_EQ(chain["met"], true);
        EXPECT_LT(chain["backends_us"]["cuda"], chain["bound_us"]);
    }
}

TEST_F(Commands, BoundTheReferenceOnCudaWithoutItsMinimumGap) {
    const json bounds = json::parse(gen({"check", reference("collision_warning"), "--json"}).output);
    EXPECT_LT(bounds["chains"]["warning"]["backends_us"]["cuda"], 2000);
}

TEST_F(Commands, StillTakeASystemFileAsItWasFirstReleased) {
    const Finished finished =
        gen({"generate", source_folder() / "tests/analysis/format_1.yaml", "-o", folder_ / "out"});
    EXPECT_EQ(finished.status, 0);
    EXPECT_EQ(finished.output, "");
}

TEST_F(Commands, FailTheBuildForAMissButStillGiveTheFigures) {
    const std::string file =
        folder_.write("late.yaml",
                      "format: 1\nname: late\nthreads: {t: {cpu: 0}}\n"
                      "tasks: {slow: {class: X, runs_on: t, period: 10ms, budget: 2ms, deadline: 1ms}}");
    const Finished checked = gen({"check", file, "--json"});
    EXPECT_EQ(checked.status, 1);
    EXPECT_GE(json_in(checked)["tasks"]["slow"]["response_us"], 2000);
    EXPECT_EQ(gen({"generate", file, "-o", folder_ / "out"}).status, 1);
    EXPECT_FALSE(std::filesystem::exists(folder_ / "out"));
    EXPECT_EQ(gen({"report", file, "-o", folder_ / "late.html"}).status, 1);
    EXPECT_THAT(read_text(folder_ / "late.html"), HasSubstr("can be missed: 1"));
}

TEST_F(Commands, ReportEveryKindOfMistakeInOneRun) {
    const std::string file = folder_.write("bad.yaml", R"(format: 1
name: bad
target: qemu-rt
threads: {t: {cpu: 7, priority: 1, priority: 2}}
types: {T: {x: u8}}
topics: {a: {type: T}, b: {type: T}, unwritten: {type: T}}
tasks:
  p: {class: X, runs_on: t, trigger: b, writes: a, budget: 5}
  q: {class: X, runs_on: tt, trigger: a, writes: b, budgte: 5us}
  r: {class: X, runs_on: t, trigger: aa, writes: b}
)");
    EXPECT_THAT(gen({"check", file}).output,
                AllOf(HasSubstr("has no cpu 7"), HasSubstr("given twice"), HasSubstr("has no unit"),
                      HasSubstr("did you mean 'budget'"), HasSubstr("did you mean 't'"), HasSubstr("did you mean 'a'"),
                      HasSubstr("also written by"), HasSubstr("no task writes the topic 'unwritten'"),
                      HasSubstr("wait for each other")));
}

TEST_F(Commands, SetMeasuredTimesAgainstTheBudgetsOfTheBackendThatRan) {
    json stats{{"system", "radar_cube"}, {"realtime", true}, {"virtual_time", false}};
    const auto latency = [](double max) { return json{{"count", 9}, {"p99_us", 1}, {"max_us", max}}; };
    stats["tasks"]["detect"] = {{"run_time", latency(300)}, {"budget_overruns", 1}};
    stats["tasks"]["report"] = {{"run_time", latency(5)}, {"budget_overruns", 0}};
    stats["chains"]["detections"] = latency(320);
    const auto measured = [&] {
        return gen({"check", reference("radar_cube"), "--measured", folder_.write("stats.json", stats.dump())});
    };

    stats["gpus"]["main"]["backend"] = "host";
    EXPECT_EQ(measured().status, 0);
    stats["gpus"]["main"]["backend"] = "cuda";
    EXPECT_EQ(measured().status, 1);
    EXPECT_THAT(measured().output, HasSubstr("task 'detect' took 300 us, but its budget is 200 us"));
    stats["chains"]["detections"].update({{"lost", 3}, {"dropped", 2}, {"abandoned", 1}});
    EXPECT_THAT(measured().output, HasSubstr("'detections' lost samples: 0 superseded, 2 dropped and 1 abandoned"));
    stats["tasks"].erase("report");
    EXPECT_THAT(measured().output, HasSubstr("does not fit"));
    stats["virtual_time"] = true;
    EXPECT_THAT(measured().output, HasSubstr("is from virtual time"));
}

TEST_F(Commands, KeepNamesAsTextInAReportAndNeverWriteOverAnInput) {
    folder_.write("target.yaml", "format: 1\narchitecture: x86_64\nname: \"<script>alert(1)</script>\"");
    const std::string file = folder_.write("system.yaml", "format: 1\nname: plain\ntarget: ./");

    ASSERT_EQ(gen({"report", file, "-o", folder_ / "a.html"}).status, 0);

    EXPECT_THAT(read_text(folder_ / "a.html"),
                AllOf(HasSubstr("&#60;script&#62;"), Not(HasSubstr("<script")), Not(HasSubstr("http"))));
    EXPECT_EQ(gen({"report", file, "-o", file}).status, 1);
    EXPECT_EQ(gen({"new", folder_ / ""}).status, 1);
    EXPECT_THAT(read_text(file), testing::StartsWith("format"));
}

TEST_F(Commands, GiveASchemaWithEveryKeyThatTheManualHas) {
    const std::string schemas = gen({"schema"}).output + gen({"schema", "--target"}).output;
    std::string manual;
    for (const auto& page : std::filesystem::directory_iterator{source_folder() / "docs"}) {
        if (page.path().extension() == ".md") manual += read_text(page);
    }
    std::vector<const model::Section*> sections{&model::all_keys().system, &model::all_keys().target};
    for (std::size_t i = 0; i < sections.size(); ++i) {
        for (const model::Key& key : *sections[i]) {
            EXPECT_THAT(schemas, HasSubstr(fmt::format("\"{}\": {{", key.name)));
            const auto has = [&](const std::string& text) { return manual.find(text) != std::string::npos; };
            EXPECT_TRUE(has('`' + key.name + '`') || has(key.name + ": ")) << key.name << " is not in the manual";
            if (key.section != nullptr) sections.push_back(key.section);
        }
    }
}

TEST_F(Commands, GiveASchemaThatRequiresNothingOfAVariant) {
    const auto schema = nlohmann::json::parse(gen({"schema"}).output);
    EXPECT_EQ(schema.at("if").dump(), R"({"required":["extends"]})");
    EXPECT_THAT(schema.at("then").dump(), testing::Not(HasSubstr("\"required\":")));
    EXPECT_THAT(schema.at("else").at("required").dump(), HasSubstr("name"));
}

using CommandsLive = Commands;

TEST_F(CommandsLive, WriteAConfigurationWithWhichTwoSystemsShareARouDi) {
    SKIP_IF(iceoryx_obstacle());
    if (run({"sh", "-c", "command -v iox-roudi"}).status != 0) GTEST_SKIP() << "iox-roudi is not installed";
    gen({"check", reference("collision_warning"), reference("radar_cube"), "--roudi", folder_ / "roudi.toml"});
    Process roudi{{"iox-roudi", "-m", "off", "-c", folder_ / "roudi.toml"}};
    ASSERT_TRUE(roudi.prints("ready for clients"));
    const std::string log = folder_.write("quiet.log", "(1.0) can0 000#\n(100.0) can0 000#\n");
    const auto command = [&](const char* program) {
        return std::vector<std::string>{build_folder() / "examples" / program,
                                        "--replay",
                                        log,
                                        "--speed",
                                        "1",
                                        "--best-effort",
                                        "--backend",
                                        "host"};
    };
    auto radar = command("radar_cube");
    radar.insert(radar.end(), {"--receive", "cube=wait"});
    Process first{command("collision_warning")};
    Process second{radar};
    for (Process* system : {&first, &second})
        EXPECT_TRUE(system->prints("joined the running RouDi") && system->prints("is running"));
    for (Process* system : {&first, &second}) {
        system->signal(SIGINT);
        EXPECT_EQ(system->wait().status, 0);
    }
    roudi.signal(SIGINT);
    roudi.wait();
}

}  // namespace
}  // namespace executor::test
