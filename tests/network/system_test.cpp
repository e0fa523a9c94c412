#include "tests/hil/mirror.hpp"
#include "tests/network/ways.hpp"
#include "tools/bench/graph_writer.hpp"
#include "tools/model/model.hpp"
#include "tools/plan/plan.hpp"

namespace executor::test {
namespace {

std::string charge_network() { return source_folder() / "config/charge/charge.onnx"; }

/// Runs the system 'networks' beside the same network alone, whose state this test carries.
class NetworkTasks : public Mirror, public testing::WithParamInterface<gpu::GpuBackend> {
protected:
    NetworkTasks() {
        system_ = source_folder() / "tests/network/system.yaml";
        program_ = build_folder() / "tests/bin/networks";
    }

    void SetUp() override {
        if (const auto devices = gpu::count_devices(GetParam()); !devices) GTEST_SKIP() << devices.error().message;
    }

    void send(int code, int amps) {
        steps_.push_back(fmt::format("set: {{bus.Command.Code: {}, bus.Command.Value: {}}}", code, amps));
        steps_.emplace_back("wait: 600ms");
    }

    void send_and_expect(int amps) {
        send(0, amps);
        std::ranges::copy(std::array{3.7F, 3.9F, static_cast<float>(amps), 20.0F}, alone_.inputs.begin());
        alone_.run();
        std::ranges::copy(alone_.outputs.subspan(2), alone_.inputs.begin() + 4);
        steps_.push_back(fmt::format(
            R"(expect: {{field: "hidden.h_next[0][1]", is: {}, tolerance: 1e-5, within: 1ms}})", alone_.outputs[3]));
        for (const char* field : {"cpu.percent[1]", "armed.percent[1]", "resident.percent[1]", "follower.percent[1]"})
            steps_.push_back(fmt::format(R"(expect: {{field: "{}", is: {}, tolerance: 0.001, within: 1ms}})", field,
                                         alone_.outputs[1]));
        steps_.push_back(
            fmt::format("expect: {{field: halved.second, is: {}, tolerance: 0.2, within: 1ms}}", alone_.outputs[1]));
    }

    [[nodiscard]] Finished play_it() const { return play(steps_, {"--backend", std::string{name_of(GetParam())}}); }

    Arguments steps_;
    network::Loaded alone_{*must(network::read_network(charge_network(), {{"cells", 2}})), {}};
};

TEST_P(NetworkTasks, CarryTheirStateEverywhereAndToTheFallback) {
    send_and_expect(0);
    send_and_expect(100);
    steps_.emplace_back("fail: {stage: as_armed}");
    send_and_expect(100);
    steps_.emplace_back("expect: {counter: tasks.as_armed.fallbacks, is: 1}");
    EXPECT_THAT(play_it(), ends_with(0, "1 passed"));
}

TEST_P(NetworkTasks, KeepTheirStateThroughANanWhichTheyCountAndThroughAnInvalidSample) {
    send_and_expect(50);
    send(1, 0);
    send(2, 0);
    send_and_expect(20);
    for (const char* task : {"on_cpu", "with_halves", "as_armed", "as_resident", "copy"})
        steps_.push_back(fmt::format("expect: {{counter: tasks.{}.nan_sends, is: 1}}", task));
    EXPECT_THAT(play_it(), ends_with(0, "1 passed"));
}

INSTANTIATE_TEST_SUITE_P(Backends, NetworkTasks, testing::ValuesIn(gpu::stage_backends),
                         [](const auto& backend) { return std::string{name_of(backend.param)}; });

class NetworkKeys : public Mirror {
protected:
    /// With one part of the system 'networks' replaced.
    [[nodiscard]] Finished check_with(const std::string& part, const std::string& other) const {
        std::string text = replaced(read_text(source_folder() / "tests/network/system.yaml"), part, other);
        text = replaced(text, "../ecu", source_folder() / "tests/ecu");
        text = replaced(text, "../../config", source_folder() / "config");
        return run({build_folder() / "bin/executor-gen", "check", folder_.write("system.yaml", text)});
    }
};

TEST_F(NetworkKeys, ShowBothSidesOfWhatDoesNotMatch) {
    EXPECT_THAT(
        check_with("cells: 2", "cells: 3"),
        ends_with(1, "the network's 'volts' [3] does not fit readings.volts, which is f32[2]", "it needs 3 f32"));
    EXPECT_THAT(check_with("amps: f32", "amps: i32"),
                ends_with(1, "'amps' [1] does not fit readings.amps, which is i32"));
    EXPECT_THAT(
        check_with("amps: f32", "current: f32"),
        ends_with(1, "nothing gives the network its input 'amps' [1]", "the network has 'volts' [2], 'amps' [1]",
                  "readings.current: f32", "write 'inputs: {amps: TOPIC.FIELD}'"));
    EXPECT_THAT(check_with("f32[2][32]", "f32[32][2]"), ends_with(1, "it needs f32[2][32] or f32[64]"));
    EXPECT_THAT(check_with(", c: c_next", ""), ends_with(1, "its input 'c' [1, 2, 32]", "carry it in 'state'"));
    EXPECT_THAT(check_with("c: c_next", "c: percent"), ends_with(1, "'percent' [2] cannot be the next 'c' [1, 2, 32]"));
    EXPECT_THAT(check_with("c: c_next", "c: cnext"), ends_with(1, "the network's outputs have no 'cnext'"));
    EXPECT_THAT(check_with(R"({percent: "f32[2]"})", R"({percent: "f32[2]", age: f32})"),
                ends_with(1, "no output of the network writes cpu.age"));
    EXPECT_THAT(check_with("{percent: halved}", "{percent: halved.third}"),
                ends_with(1, "outputs have no 'halved.third'"));
}

TEST_F(NetworkKeys, AreRefusedWhereTheyMeanNothing) {
    EXPECT_THAT(check_with("writes: [cpu, hidden]", "writes: [cpu], class: A"),
                ends_with(1, "a 'network' has no 'class'"));
    EXPECT_THAT(check_with("writes: [cpu, hidden]", "writes: [cpu], reads: [bus.Command]"),
                ends_with(1, "works on topics"));
    EXPECT_THAT(check_with("writes: [readings]", "writes: [readings], weights: fp16"),
                ends_with(1, "only a task with a 'network' has 'weights'"));
    EXPECT_THAT(check_with("host]}", "host], memory_pool: 64KiB}"), ends_with(1, "a larger 'memory_pool'"));
    EXPECT_THAT(check_with("writes: [copied]", "writes: [copied], dispatch: resident"),
                ends_with(1, "cannot be resident"));
    EXPECT_THAT(check_with("charge.onnx", "gone.onnx"), ends_with(1, "system.yaml:24:", "gone.onnx"));
}

TEST_F(NetworkKeys, LinkNoReaderIntoTheProgramAndNoNetworkIntoAnother) {
    const std::string program = read_text(build_folder() / "tests/bin/networks");
    EXPECT_THAT(program.find("executor_network_step"), testing::Ne(std::string::npos));
    EXPECT_EQ(program.find("protobuf"), std::string::npos);
    EXPECT_EQ(read_text(build_folder() / "examples/gateway").find("executor_network_step"), std::string::npos);
}

TEST_F(NetworkKeys, LetNoNetworkRingAStageAheadSinceItsOutputMayBeWithheld) {
    bench::GraphWriter graph;
    graph.output("y", graph.weights({1}, 1));
    graph.save(folder_ / "net.onnx");
    const auto has_feeder = [&](const char* writer) {
        const std::string system = folder_.write("system.yaml", fmt::format(R"(
format: 1
name: fed
threads: {{control: {{priority: 40}}}}
gpus: {{main: {{backend: host}}}}
types: {{One: {{y: f32}}}}
topics: {{one: {{type: One}}, two: {{type: One}}}}
tasks:
  writer: {{{}, runs_on: control, period: 1s, writes: [one]}}
  stage: {{class: Stage, runs_on: main, dispatch: armed, trigger: one, writes: [two]}}
)",
                                                                            writer));
        model::Diagnostics diagnostics;
        const auto read = model::read_system(system, source_folder() / "targets", diagnostics);
        return plan::make_plan(read.value()).tasks[1].stage->feeder.has_value();
    };
    EXPECT_TRUE(has_feeder("class: Writer"));
    EXPECT_FALSE(has_feeder("network: net.onnx"));
}

TEST_F(NetworkKeys, PutEveryWeightIntoTheHash) {
    const std::string system = folder_.write("system.yaml", R"(
format: 1
name: hashed
types: {One: {y: f32}}
topics: {one: {type: One}}
tasks: {net: {network: net.onnx, runs_on: pool, period: 1s, writes: [one]}}
)");
    // They differ in a byte that a text's hash would take for a blank.
    const auto hash_with = [&](std::uint32_t bits) {
        bench::GraphWriter graph;
        graph.output("y", graph.weights({1}, 0, std::bit_cast<float>(bits)));
        graph.save(folder_ / "net.onnx");
        model::Diagnostics diagnostics;
        return model::read_system(system, source_folder() / "targets", diagnostics).value().hash;
    };
    EXPECT_NE(hash_with(0x3F800001), hash_with(0x3F800002));
}

}  // namespace
}  // namespace executor::test
