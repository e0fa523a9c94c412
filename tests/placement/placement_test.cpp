#include <cmath>
#include <map>

#include "tests/api/gpu.hpp"

namespace executor::test {
namespace {

/// A group of two.
class Placing : public testing::Test {
protected:
    Placing() {
        executor_.initialize({.max_threads = 1, .power_watts = 5});
        executor_.register_gpu_executor("left", {.backend = GpuBackend::HOST, .power_watts = 1e9});
        executor_.register_gpu_executor("right", {.backend = GpuBackend::HOST});
        executor_.register_gpu_group("pair", {"left", "right"});
    }

    /// Where it was sent, once it is done.
    template <class... Forms>
    std::string run(Forms... forms) {
        executor_.submit_auto(job_, std::move(forms)...).wait();
        return decision_.chosen;
    }

    static JobForm nap_on(const std::string& place) {
        const auto nap = [] { std::this_thread::sleep_for(200us); };
        return place == "cpu" ? JobForm::on_cpu(nap) : JobForm::on_gpu(place, nap);
    }

    Executor executor_;
    PlacementDecision decision_;
    AutoTaskConfig job_{.name = "job", .decision = &decision_};
    Gate gate_;
};

TEST_F(Placing, SharesABatchInTurnsUntilItKnowsBetter) {
    std::map<std::string, int> shares;
    for (int i = 0; i < 100; ++i) {
        executor_.submit_auto(job_, JobForm::on_gpu("pair", gate_.task()));
        ++shares[decision_.chosen];
    }
    EXPECT_THAT(shares, testing::ElementsAre(testing::Pair("left", 50), testing::Pair("right", 50)));
    EXPECT_EQ(decision_.reason, PlacementReason::Unmeasured);
}

TEST_F(Placing, StopsFeedingAMemberThatHangs) {
    for (int i = 0; i < 6; ++i) run(nap_on("pair"));
    executor_.submit_auto(job_, JobForm::on_gpu("left", gate_.task()));

    EXPECT_TRUE(eventually([&] {
        executor_.submit_auto(job_, nap_on("pair"));
        return decision_.chosen == "right" && decision_.options[0].queue > 10 * decision_.options[1].run;
    })) << decision_.explain();
}

TEST_F(Placing, MovesAwayFromWorkThatWasSubmittedDirectly) {
    for (const std::string busy : {"cpu", "left"}) {
        for (int i = 0; i < 6; ++i) run(nap_on("cpu"), nap_on("left"));
        const Gate gate;
        for (int i = 0; i < 900; ++i)
            busy == "cpu" ? executor_.submit(gate.task()) : executor_.submit_gpu(busy, gate.task());
        executor_.submit_auto(job_, nap_on("cpu"), nap_on("left"));
        EXPECT_NE(decision_.chosen, busy) << decision_.explain();
        gate.open();
        executor_.wait_for_completion();
    }
}

TEST_F(Placing, DropsAMemberThatStopsOrKeepsFailing) {
    executor_.get_gpu_executor("left")->stop();
    EXPECT_EQ(run(nap_on("pair")), "right");
    EXPECT_THAT(decision_.explain(),
                testing::StartsWith("right, since it is the only choice\n  left: it has stopped\n"));
    executor_.get_gpu_executor("left")->start();

    const auto fails_on_the_right = [](const JobContext& job) {
        if (job.executor()->get_name() == "right") throw std::runtime_error{"not here"};
    };
    for (int i = 0; i < 6; ++i) run(JobForm::on_gpu("pair", fails_on_the_right));
    for (int i = 0; i < 20; ++i) EXPECT_EQ(run(JobForm::on_gpu("pair", fails_on_the_right)), "left");
    EXPECT_THAT(decision_.explain(), testing::HasSubstr("right: this job keeps failing there"));

    executor_.shutdown();
    EXPECT_EQ(code_of(executor_.submit_auto(job_, nap_on("pair"))), Code::Stopped);
    EXPECT_EQ(decision_.chosen, "");
}

TEST_F(Placing, WeighsEnergyWhereThePowerIsKnown) {
    job_.beta = 1;
    for (int i = 0; i < 6; ++i) run(nap_on("left"), nap_on("cpu"));
    EXPECT_EQ(run(nap_on("left"), nap_on("cpu")), "cpu");
    const PlacementOption& cpu = decision_.options.at(1);
    EXPECT_NEAR(cpu.joules, 5 * std::chrono::duration<double>{cpu.run}.count(), 1e-9);
    EXPECT_THAT([&] { executor_.submit_auto(job_, nap_on("pair")).get(); },
                throws("the power of 'right' is not known"));
}

TEST_F(Placing, MovesResidentDataOnceTheGainHasAddedUp) {
    const CoherentBuffer buffer{1U << 20U, {.timeout = 60s, .map_shared_memory = false}};
    job_.buffers = {{buffer}};
    const auto move_to_left = [&] {
        std::vector<JobForm> forms;
        forms.push_back(JobForm::on_cpu([] {}));
        forms.push_back(nap_on("left"));
        executor_.submit_auto(job_, std::move(forms)).get();
        return decision_.options[1].move;
    };
    executor_.get_gpu_executor("left")->stop();  // so that nothing moves, and the estimate stays
    const Duration whole = move_to_left();
    for (int i = 0; i < 8; ++i) move_to_left();
    EXPECT_EQ(move_to_left(), whole / 10);
    static_cast<void>(buffer.read<char>());
    EXPECT_EQ(move_to_left(), 2 * whole) << "the host will want it back";
}

TEST_F(Placing, RunsOnTheCallerIfAsked) {
    job_.async = false;
    for (int i = 0; i < 2; ++i) {
        const auto report = [caller = std::this_thread::get_id()] {
            throw std::runtime_error{std::this_thread::get_id() == caller ? "here" : "not"};
        };
        auto done = executor_.submit_auto(job_, JobForm::on_cpu(report), JobForm::on_gpu("left", report));
        EXPECT_TRUE(is_ready(done));
        EXPECT_THAT([&] { done.get(); }, throws("here"));
    }
}

TEST_F(Placing, ExplainsEachMistake) {
    const auto group = [&](const std::string& name, const std::vector<std::string>& members) {
        return executor_.register_gpu_group_ex(name, members).error_code;
    };
    EXPECT_EQ(group("", {"left"}), Code::EmptyName);
    EXPECT_EQ(group("left", {"right"}), Code::DuplicateName);
    EXPECT_EQ(group("pair", {"right"}), Code::DuplicateName);
    EXPECT_EQ(group("a", {}), Code::InvalidArgument);
    EXPECT_EQ(group("a", {"left", "left"}), Code::InvalidArgument);
    EXPECT_EQ(group("a", {"pair"}), Code::NotFound);
    EXPECT_FALSE(executor_.register_gpu_executor("pair", {.backend = GpuBackend::HOST}));
    EXPECT_FALSE(executor_.register_gpu_executor("a", {.backend = GpuBackend::HOST, .power_watts = -1}));

    EXPECT_THAT([&] { executor_.submit_gpu("pair", [] {}); }, throws("is a group"));
    EXPECT_THAT([&] { run(nap_on("lefr")); }, throws("did you mean 'left'"));
    EXPECT_THAT([&] { executor_.submit_auto({}, JobForm::on_gpu("pair", [](CUstream_st*) {})).get(); },
                throws("type of stream"));
    EXPECT_EQ(code_of(executor_.submit_auto({}, std::vector<JobForm>{})), Code::InvalidArgument);
    for (const double alpha : {-1.0, 0.0, std::nan("")})
        EXPECT_EQ(code_of(executor_.submit_auto({.alpha = alpha}, nap_on("cpu"))), Code::InvalidArgument);
    EXPECT_THAT([] { CoherentBuffer{0}; }, throws("cannot have 0 bytes"));
    EXPECT_THAT([] { CoherentBuffer{SIZE_MAX}; }, throws("less than the host has"));
}

}  // namespace
}  // namespace executor::test
