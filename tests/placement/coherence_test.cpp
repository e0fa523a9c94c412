#include <map>
#include <random>
#include <set>

#include "gpu/executor/device_executor.hpp"
#include "tests/api/gpu.hpp"

namespace executor::test {
namespace {

/// Two devices of the backend, and a third of another. A place is one of their names, or "" for the host.
class Coherent : public GpuTest {
protected:
    static constexpr std::uint32_t word_count = 1000;
    static constexpr CoherentBufferConfig with_own_copies{.timeout = 60s, .map_shared_memory = false};

    void SetUp() override {
        GpuTest::SetUp();
        if (IsSkipped()) return;
        ASSERT_TRUE(executor_.register_gpu_executor("twin", config()));
        ASSERT_TRUE((GetParam() == GpuBackend::CUDA &&
                     executor_.register_gpu_executor("third", {.backend = GpuBackend::OPENCL})) ||
                    executor_.register_gpu_executor("third", {.backend = GpuBackend::HOST}));
        for (const std::string& name : executor_.get_gpu_executor_names()) {
            IGpuExecutor* const gpu = executor_.get_gpu_executor(name);
            if (gpu->get_status().backend == GpuBackend::OPENCL)
                programs_.emplace(gpu, gpu::OpenClProgram{*gpu, churn_source});
        }
    }
    void TearDown() override {
        gate_.open();
        executor_.wait_for_completion();
    }

    void launch(const JobContext& job, const Churn& churn) const {
        switch (job.executor() != nullptr ? job.executor()->get_status().backend : GpuBackend::HOST) {
#ifdef EXECUTOR_HAS_CUDA
            case GpuBackend::CUDA: return launch_on_cuda(job.stream(), churn);
#endif
#ifdef EXECUTOR_HAS_HIP
            case GpuBackend::HIP: return launch_on_hip(job.stream(), churn);
#endif
#ifdef EXECUTOR_HAS_SYCL
            case GpuBackend::SYCL: return launch_on_sycl(job.stream(), churn);
#endif
            case GpuBackend::OPENCL:
                return job.launch(programs_.at(job.executor()).kernel("churn", churn.from, churn.to, churn.rounds),
                                  {.grid_size = {churn.count, 1, 1}});
            default:
                std::transform(churn.from, churn.from + churn.count, churn.to,
                               [&](auto word) { return churn.of(word); });
        }
    }

    /// Churns its first buffer into its second.
    [[nodiscard]] JobForm form_on(const std::string& place, std::uint32_t rounds = 1) const {
        const auto form = [this, rounds](const JobContext& job) {
            launch(job, {job.data<std::uint32_t>(0), job.data<std::uint32_t>(1), word_count, rounds});
        };
        return place.empty() ? JobForm::on_cpu(form) : JobForm::on_gpu(place, form);
    }

    std::future<void> churn_on(const std::string& place, const CoherentBuffer& from, const CoherentBuffer& to,
                               int stream = 0) {
        return executor_.submit_auto({.gpu_config = {.stream_id = place == "third" ? 0 : stream},
                                      .buffers = {{from, BufferAccess::read}, {to, BufferAccess::overwrite}}},
                                     form_on(place));
    }

    static Words content_of(const CoherentBuffer& buffer) {
        const auto view = buffer.read<std::uint32_t>();
        return {view.begin(), view.end()};
    }

    static std::uint64_t copies_of(const CoherentBuffer& buffer) {
        const CoherentBufferStats stats = buffer.get_stats();
        return stats.uploads + stats.downloads + stats.peer_copies;
    }

    [[nodiscard]] gpu::Gpu& core_of(const std::string& name) const {
        return dynamic_cast<gpu::DeviceExecutor&>(*executor_.get_gpu_executor(name)).gpu();
    }

    /// A buffer beside what it should hold, where it should be valid, and the fewest copies that could have done that.
    struct Model {
        CoherentBuffer buffer;
        bool is_mapped;
        Words content = Words(word_count);
        std::set<std::string> valid{""};
        std::uint64_t copies = 0;
    };

    void expect_use(Model& model, std::string place, BufferAccess access) const {
        if (!place.empty() && model.is_mapped && core_of(place).traits().shares_memory) place = "";
        if (access != BufferAccess::overwrite && !model.valid.contains(place)) {
            const auto is_direct = [&](const std::string& source) {
                return source.empty() || place.empty() || core_of(place).device().reach(core_of(source).device());
            };
            const bool is_staged = std::ranges::none_of(model.valid, is_direct);
            model.copies += is_staged ? 2 : 1;
            if (is_staged) model.valid.insert("");
        }
        if (access != BufferAccess::read) model.valid.clear();
        model.valid.insert(place);
    }

    void take_random_step(std::mt19937& random, std::vector<Model>& models, std::vector<std::future<void>>& jobs) {
        const std::string place = std::array{"", "gpu", "twin", "third"}[random() % 4];
        Model& from = models[random() % models.size()];
        Model& to = models[random() % models.size()];
        const auto value = static_cast<std::uint32_t>(random());
        switch (random() % 10) {
            case 0:
                expect_use(to, "", BufferAccess::write);
                to.buffer.write<std::uint32_t>()[value % word_count] = to.content[value % word_count] = value;
                break;
            case 1:
                expect_use(to, "", BufferAccess::overwrite);
                std::iota(to.content.begin(), to.content.end(), value);
                std::ranges::copy(to.content, to.buffer.overwrite<std::uint32_t>().begin());
                break;
            case 2:
                expect_use(from, place, BufferAccess::read);
                jobs.push_back(executor_.prefetch(from.buffer, place));
                break;
            case 3:
            case 4:
                expect_use(from, "", BufferAccess::read);
                ASSERT_EQ(content_of(from.buffer), from.content);
                break;
            default:
                expect_use(from, place, BufferAccess::read);
                expect_use(to, place, BufferAccess::overwrite);
                to.content = churned(from.content, 1);
                jobs.push_back(churn_on(place, from.buffer, to.buffer, static_cast<int>(value % 2)));
        }
    }

    std::map<IGpuExecutor*, gpu::OpenClProgram> programs_;
};

TEST_P(Coherent, AlwaysShowsTheLastWriteAndMakesNoNeedlessCopy) {
    for (const unsigned seed : {1U, 2U, 3U}) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        std::mt19937 random{seed};
        std::vector<Model> models;
        for (const bool is_mapped : {false, false, true})
            models.push_back({CoherentBuffer{word_count * 4, {60s, is_mapped}}, is_mapped});
        for (int round = 0; round < 50 && !HasFailure(); ++round) {
            std::vector<std::future<void>> jobs;  // those of a round overlap
            for (auto steps = random() % 16; steps > 0; --steps) take_random_step(random, models, jobs);
            for (auto& job : jobs) job.get();
            for (const Model& model : models) {
                ASSERT_EQ(copies_of(model.buffer), model.copies);
                ASSERT_EQ(model.buffer.state() != CopyState::invalid, model.valid.contains(""));
            }
        }
        for (const Model& model : models) EXPECT_EQ(content_of(model.buffer), model.content);
    }
    EXPECT_THAT(failures_.entries(), testing::IsEmpty());
}

TEST_P(Coherent, GoesThroughItsFourStatesAndGivesItsMemoryBack) {
    using enum CopyState;
    const CoherentBuffer buffer{word_count * 4, with_own_copies};
    const auto states = [&] { return std::pair{buffer.state(), buffer.state("gpu")}; };
    EXPECT_EQ(states(), std::pair(exclusive, invalid));
    executor_.prefetch(buffer, "gpu").get();
    EXPECT_EQ(states(), std::pair(shared, shared));
    churn_on("gpu", buffer, buffer).get();
    EXPECT_EQ(states(), std::pair(invalid, modified));
    EXPECT_GE(gpu_->get_status().memory_used_bytes, buffer.size());

    executor_.shutdown();  // the content can still be had
    buffer.evict();
    EXPECT_EQ(states(), std::pair(exclusive, invalid));
    EXPECT_EQ(content_of(buffer), churned(Words(word_count), 1));
    EXPECT_EQ(copies_of(buffer), 2U);
    EXPECT_EQ(gpu_->get_status().memory_used_bytes, 0U);
}

TEST_P(Coherent, LosesNoWriteWhenThreadsShareBuffersAndPlacementMovesTheirJobs) {
    const CoherentBuffer first{word_count * 4, with_own_copies};
    const CoherentBuffer second{word_count * 4, with_own_copies};
    on_threads(4, [&](int thread) {
        const CoherentBuffer& own = thread % 2 == 0 ? first : second;
        const AutoTaskConfig job{.buffers = {{own}, {own}, {thread % 2 == 0 ? second : first, BufferAccess::read}}};
        for (int i = 0; i < 40; ++i) {
            auto done = executor_.submit_auto(job, form_on(""), form_on("gpu"), form_on(i % 2 == 0 ? "twin" : "third"));
            if (i % 3 == 0) done.get();
        }
    });
    EXPECT_EQ(content_of(first), churned(Words(word_count), 80));
    EXPECT_EQ(content_of(second), content_of(first));
    EXPECT_THAT(failures_.entries(), testing::IsEmpty());
}

TEST_P(Coherent, BoundsEveryWaitButLetsOneStreamQueueUp) {
    const CoherentBuffer buffer{word_count * 4};
    {
        const auto view = buffer.read<std::uint32_t>();
        EXPECT_EQ(code_of(executor_.prefetch(buffer, "gpu")), Code::Ok);
        EXPECT_EQ(code_of(churn_on("gpu", buffer, buffer)), Code::TimedOut);
    }
    gpu_->submit_kernel(gate_.task());
    churn_on("gpu", buffer, buffer);
    PlacementDecision decision;
    auto behind =
        executor_.submit_auto({.buffers = {{buffer}, {buffer}}, .decision = &decision}, form_on(""), form_on("gpu"));
    EXPECT_EQ(decision.reason, PlacementReason::FollowsBuffer);
    EXPECT_EQ(code_of(churn_on("gpu", buffer, buffer, 1)), Code::TimedOut);
    EXPECT_THAT([&] { content_of(buffer); }, throws("not free after 10 ms: a job on 'gpu' has it"));

    gate_.open();
    behind.get();
    EXPECT_EQ(content_of(buffer), churned(Words(word_count), 2));
    EXPECT_EQ(buffer.get_stats().timeouts, 3U);
}

TEST_P(Coherent, GoesElsewhereWhenADeviceHasNoRoom) {
    const CoherentBuffer large{2 * pool_size, with_own_copies};
    const AutoTaskConfig job{.buffers = {{large}, {large}}};
    for (int i = 0; i < 8; ++i) executor_.submit_auto(job, form_on("gpu"), form_on("")).get();
    EXPECT_EQ(large.read<std::uint32_t>()[0], churned({0}, 8)[0]);
    EXPECT_THAT([&] { executor_.submit_auto(job, form_on("gpu")).get(); }, throws("'gpu' has no room"));
}

TEST_P(Coherent, SaysSoWhenItsOnlyCopyWentWithAnExecutor) {
    const CoherentBuffer buffer{word_count * 4, with_own_copies};
    {
        Executor brief;
        ASSERT_TRUE(brief.register_gpu_executor("brief", config()));
        brief.submit_auto({.buffers = {{buffer}}}, JobForm::on_gpu("brief", [] {}));
    }
    EXPECT_THAT([&] { content_of(buffer); }, throws("'brief' has been destroyed"));
    EXPECT_EQ(code_of(churn_on("gpu", buffer, buffer)), Code::DeviceError);
    std::ranges::fill(buffer.overwrite<std::uint32_t>(), 7U);
    churn_on("gpu", buffer, buffer).get();
    EXPECT_EQ(content_of(buffer), churned(Words(word_count, 7), 1));
}

INSTANTIATE_TEST_SUITE_P(Backends, Coherent, every_backend, backend_of);

#ifdef EXECUTOR_HAS_CUDA

class LostDevice : public Coherent {};

TEST_P(LostDevice, IsDroppedAfterAnIllegalAddressAndTheWorkGoesOn) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");  // the error outlasts the test
    const auto provoke = [this] {
        const CoherentBuffer buffer{word_count * 4, with_own_copies};
        executor_.prefetch(buffer, "gpu").get();
        const auto fault = [](void* stream) { launch_on_cuda(stream, {nullptr, nullptr, 1, 1}); };
        const bool failed = code_of(executor_.submit_auto({}, JobForm::on_gpu("gpu", fault))) == Code::DeviceError;
        PlacementDecision decision;
        executor_.submit_auto({.buffers = {{buffer}, {buffer}}, .decision = &decision}, form_on("gpu"), form_on(""))
            .get();
        std::fputs(decision.explain().c_str(), stderr);
        ::_exit(failed && content_of(buffer) == churned(Words(word_count), 1) ? 0 : 1);
    };
    EXPECT_EXIT(provoke(), testing::ExitedWithCode(0), "gpu: its device is lost");
}

INSTANTIATE_TEST_SUITE_P(Backends, LostDevice, testing::Values(GpuBackend::CUDA), backend_of);

#endif

}  // namespace
}  // namespace executor::test
