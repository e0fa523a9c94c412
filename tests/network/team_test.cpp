#include <gmock/gmock.h>

#include <cstring>
#include <thread>

#include <executor/runtime/detail/network.hpp>

#include "gpu/gpu.hpp"
#include "tests/network/ways.hpp"
#include "tests/support/process.hpp"
#include "tools/bench/graph_writer.hpp"
#include "tools/network/cuda/schedule.hpp"

namespace executor::network {
namespace {

using gpu::Dispatch;
using testing::HasSubstr;

constexpr std::int64_t cells = 192;

/// An LSTM that is worth several blocks, with the ports x, the state, y and the next state.
Compiled wide_lstm(std::int64_t inputs) {
    bench::GraphWriter g;
    const std::string layer = g.node(
        "LSTM",
        {g.input("x", {1, 1, inputs}), g.weights({1, 4 * cells, inputs}, 0.07F),
         g.weights({1, 4 * cells, cells}, 0.07F), "", "", g.input("h", {1, 1, cells}), g.input("c", {1, 1, cells})},
        {{"hidden_size", int{cells}}}, 3);
    g.output("y", g.linear(layer + "+", cells, 2));
    g.output("next_h", layer + "+");
    g.output("next_c", layer + "++");
    const test::TempDir folder;
    return test::must(test::must(read_network(g.save(folder / "lstm"), {}))
                          ->compile({{0, 0}, {1, 0, true}, {1, cells, true}},
                                    {{0, {2, 0}}, {1, {3, 0, true}}, {2, {3, cells, true}}}, false));
}

TEST(TeamSchedule, WeighsTheStateBeforeTheInputComesAndKeepsToItsRoom) {
    const Jobs jobs{*wide_lstm(100).flow};
    ASSERT_EQ(jobs.announcement, 1U);
    EXPECT_EQ(jobs.all[0].step.size[EXECUTOR_AXES - 1], cells);
    for (const Room room : {Room{32, 50'000, true}, Room{6, 10'000}, Room{1, 3000}}) {
        const Schedule found = schedule(jobs, room).value();
        EXPECT_LE(found.blocks, room.blocks);
        EXPECT_EQ(found.blocks > 1, room.blocks > 1);
        EXPECT_LE(found.local_size, room.numbers);
    }
    EXPECT_FALSE(schedule(jobs, {8, 500}));
}

TEST(TeamSchedule, FetchesNoInputThatIsUnusedOrTooLarge) {
    const auto source_with = [](bool is_used) {
        bench::GraphWriter g;
        const std::string small = g.input("small", {1});
        const std::string large = g.input("large", {1 << 20});
        g.output("y", g.node("Neg", {is_used ? g.node("Slice", {large, g.integers({0}), g.integers({8})}) : small}));
        const test::TempDir folder;
        return cuda_source(compile_alone(*test::must(read_network(g.save(folder / "net"), {})), false), 0);
    };
    EXPECT_THAT(source_with(false),
                testing::AllOf(HasSubstr("executor_team"), testing::Not(HasSubstr("told_address"))));
    EXPECT_EQ(source_with(true), "");
}

/// A stage beside the same network on the CPU.
class Twin {
public:
    Twin(const std::string& bytes, std::size_t inputs)
        : sizes_{inputs, 2 * cells, 2, 2 * cells}, program_{bytes.size()} {
        std::memcpy(program_.data(), bytes.data(), bytes.size());
    }

    Result<void> load(gpu::Gpu& gpu, gpu::StagePlan plan) {
        EXECUTOR_TRY(gpu.map(ports_.bytes()));
        for (const std::size_t size : sizes_)
            plan.ports.push_back({size * sizeof(float),
                                  plan.ports.size() < 2 ? gpu::PortShape::Role::input : gpu::PortShape::Role::output});
        const auto added = gpu.add_stage(plan, [&](gpu::Setup& setup) {
            return detail::make_stage(setup, program_.bytes(), {0, 1, 2, 3});
        });
        EXECUTOR_TRY(added);
        stage = *added;
        return {};
    }

    /// If the state does not go on, as after a NaN or a late run, the device has worked ahead with a wrong one.
    void expect_the_same(bool carries_state) {
        for (float& number : port(0)) number = std::sin(phase_ += 0.7F);
        const auto at = [&](std::size_t i) { return reinterpret_cast<std::byte*>(port(i).data()); };
        const std::array payloads{at(0), at(1), at(2), at(3)};
        const std::uint32_t sequence = stage->ring(payloads).sequence;
        ASSERT_TRUE(test::eventually([&] { return stage->top_up() && stage->done(sequence); }));
        stage->collect(sequence, payloads);
        CpuNetwork{Program::in(program_.bytes())}.run(std::array<void*, 4>{at(0), at(1), at(6), at(7)});
        Deviation deviation;
        deviation.add("y", port(2), port(6), false);
        deviation.add("the state", port(3), port(7), false);
        EXPECT_EQ(deviation.mismatch, "");
        if (carries_state) std::ranges::copy(port(3), port(1).begin());
    }

    gpu::Stage* stage = nullptr;

private:
    static constexpr std::size_t port_size = 4096;
    std::span<float> port(std::size_t i) {
        return {reinterpret_cast<float*>(ports_.data() + i * port_size), sizes_.at(i % 4)};
    }

    std::array<std::size_t, 4> sizes_;
    Pages program_;
    Pages ports_{8 * port_size};
    float phase_ = 0;
};

class Teams : public testing::TestWithParam<const char*> {
protected:
    void SetUp() override {
        auto opened = gpu::Gpu::open(gpu::GpuBackend::CUDA, {.pool_size = 64U << 20U});
        if (!opened) GTEST_SKIP() << opened.error().message;
        gpu_ = std::move(*opened);
    }

    [[nodiscard]] static std::string program_of(std::int64_t inputs, unsigned most_sms = 0) {
        return test::must(
            with_cuda_kernel(wide_lstm(inputs), {{"nvcc", std::string{"-arch="} + GetParam()}, most_sms}));
    }

    std::deque<Twin> twins_;
    std::unique_ptr<gpu::Gpu> gpu_;
};

TEST_P(Teams, ShareAGpuAndFollowTheHostsStateAlsoAfterTheirGatesTimeOut) {
    // The doorbell carries the first input, and the blocks fetch the second.
    for (const std::int64_t inputs : {100, 600}) {
        const std::string program = program_of(inputs, 8);
        for (const Dispatch dispatch : {Dispatch::launch, Dispatch::armed, Dispatch::resident}) {
            test::must(twins_.emplace_back(program, inputs).load(*gpu_, {.dispatch = dispatch}));
            if (!twins_.back().stage->caveat().empty()) GTEST_SKIP() << twins_.back().stage->caveat();
        }
    }
    for (int sample = 0; sample < 30; ++sample) {
        if (sample == 20) std::this_thread::sleep_for(gpu::detail::gate_timeout * 3);
        for (Twin& twin : twins_) twin.expect_the_same(sample % 7 != 3);
    }
}

TEST_P(Teams, TakeOnlyTheSmsThatAreFreeAndSaySoOtherwise) {
    if (!gpu_->traits().can_partition) GTEST_SKIP() << "this is for green contexts";
    const unsigned reserved = test::must(gpu_->device().partition(std::array{8U}))[1];
    const std::string program = program_of(100, reserved);
    do {
        ASSERT_LE(twins_.size(), reserved);
        test::must(twins_.emplace_back(program, 100).load(*gpu_, {.dispatch = Dispatch::launch, .partition = 1}));
        twins_.back().expect_the_same(true);
        twins_.back().expect_the_same(true);
    } while (twins_.back().stage->caveat().empty());
    EXPECT_GT(twins_.size(), 1U);
    EXPECT_THAT(twins_.back().stage->caveat(), HasSubstr("SMs, and 0 are free"));
}

INSTANTIATE_TEST_SUITE_P(Cuda, Teams, testing::Values("native", "compute_87"),
                         [](const auto& row) { return std::string{row.param}; });

}  // namespace
}  // namespace executor::network
