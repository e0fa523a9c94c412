#include "gpu/backends.hpp"
#include "src/support/backend_names.hpp"
#include "tests/ecu/ecu.hpp"
#include "tests/ecu/tasks.hpp"

namespace executor::test {
namespace {

class EcuStage : public Ecu, public testing::WithParamInterface<gpu::GpuBackend> {
protected:
    void SetUp() override {
        if (const auto devices = gpu::count_devices(GetParam()); !devices) GTEST_SKIP() << devices.error().message;
    }

    [[nodiscard]] Finished play_on_it(const Arguments& steps) const {
        return play(steps, {"--backend", std::string{name_of(GetParam())}});
    }
    [[nodiscard]] static Arguments adds(int value, int sum) {
        return {command(number, value), fmt::format("expect: {{field: filtered.value, is: {}, within: 600ms}}", sum)};
    }
};

TEST_P(EcuStage, HasItsConstantsAndItsLiveParameters) {
    EXPECT_THAT(play_on_it(joined(joined(adds(1, 10), {"tune: {filter.gain: 0.5}"}), adds(4, 30))),
                ends_with(0, "1 passed"));
}

TEST_P(EcuStage, CarriesItsStateToTheFallbackAndBack) {
    Arguments steps = joined(adds(1, 10), {"slow: {stage: filter, takes: 550ms}"});
    steps = joined(joined(steps, adds(2, 30)), {"slow: {stage: filter, takes: 1ms, for: 1ms}", "wait: 200ms"});
    steps = joined(joined(steps, adds(3, 60)),
                   {"expect: {counter: tasks.filter.fallbacks, is: 1}", "fail: {stage: filter}"});
    EXPECT_THAT(play_on_it(joined(joined(steps, adds(4, 100)), {"expect: {counter: tasks.filter.fallbacks, is: 2}"})),
                ends_with(0, "1 passed"));
}

TEST_P(EcuStage, WorksAtFixedAddresses) {
    EXPECT_THAT(play_on_it({command(number, 1), "expect: {field: copied.value, is: 101, within: 50ms}",
                            command(number, 2), "expect: {field: copied.value, is: 102, within: 50ms}"}),
                ends_with(0, "1 passed"));
}

INSTANTIATE_TEST_SUITE_P(Backends, EcuStage, testing::ValuesIn(gpu::stage_backends),
                         [](const auto& backend) { return std::string{name_of(backend.param)}; });

TEST(Tester, RunsAStageWithItsStateAndItsLiveParameters) {
    gen::filter::Tester<ecu::Filter> filter;
    filter.number.set({2});
    filter.run();
    filter.parameters.gain = 2;
    filter.run();
    EXPECT_EQ(filter.filtered->value, 60);
    EXPECT_EQ(filter.state->value, 60);

    gen::copy::Tester<ecu::Copy> copy;
    copy.number->value = 5;
    copy.run();
    EXPECT_EQ(copy.copied->value, 105);
}

}  // namespace
}  // namespace executor::test
