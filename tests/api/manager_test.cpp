#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <set>

#include "tests/api/gpu.hpp"

namespace executor::test {
namespace {

using testing::ElementsAre;

const gpu::GpuExecutorConfig on_host{.name = "own", .backend = GpuBackend::HOST};

TEST(Registration, RefusesEachMistakeWithItsOwnCodeAndMessage) {
    Executor executor;
    ASSERT_TRUE(executor.register_gpu_executor("taken", on_host));
    const auto host = GpuBackend::HOST;
    const std::vector results{executor.register_gpu_executor_ex("", on_host),
                              executor.register_gpu_executor_ex("a", {.backend = host, .device_id = -1}),
                              executor.register_gpu_executor_ex("a", {.backend = host, .max_queue_size = 0}),
                              executor.register_gpu_executor_ex("a", {.backend = host, .default_stream_count = 0}),
                              executor.register_gpu_executor_ex("taken", on_host),
                              executor.register_gpu_executor_ex("a", {.backend = static_cast<GpuBackend>(99)})};
    std::vector<Code> codes;
    std::set<std::string> messages;
    for (const ExecutorResult& result : results) {
        codes.push_back(result ? Code::Ok : result.error_code);
        messages.insert(result.message);
    }

    EXPECT_THAT(codes, ElementsAre(Code::EmptyName, Code::InvalidDevice, Code::InvalidQueueSize,
                                   Code::InvalidStreamCount, Code::DuplicateName, Code::BackendUnavailable));
    EXPECT_EQ(messages.size(), results.size());
    EXPECT_THAT(executor.get_gpu_executor_names(), ElementsAre("taken"));
    EXPECT_EQ(executor.get_all_gpu_executor_status().at("taken").name, "taken");
    EXPECT_EQ(executor.get_gpu_executor("a"), nullptr);
    EXPECT_EQ(Executor{}.get_gpu_executor("taken"), nullptr);
    EXPECT_THAT([&] { executor.submit_gpu("takn", [] {}); }, throws("did you mean 'taken'"));
}

TEST(Registration, FreesTheNamesAtAShutdown) {
    Executor executor;
    const RealtimeThreadConfig cycle{.cycle_period_ns = 1'000'000};
    for (int round = 0; round < 2; ++round) {
        ASSERT_TRUE(executor.register_gpu_executor("gpu", on_host));
        ASSERT_TRUE(executor.register_realtime_task("cycle", cycle) && executor.start_realtime_task("cycle"));
        EXPECT_EQ(code_of(executor.submit_gpu("gpu", [] {})), Code::Ok);
        executor.shutdown();
        EXPECT_EQ(code_of(executor.submit_gpu("gpu", [] {})), Code::Stopped);
        EXPECT_FALSE(executor.get_realtime_executor_status("cycle").is_running);
    }
}

TEST(Manager, OpensEveryDeviceThatIsListed) {
    ExecutorManager manager;
    const auto devices = gpu::enumerate_all_devices();
    ASSERT_EQ(devices.back().backend, GpuBackend::HOST);
    for (const gpu::GpuDeviceInfo& device : devices) {
        auto created =
            manager.create_gpu_executor({.name = "own", .backend = device.backend, .device_id = device.device_id});
        ASSERT_NE(created, nullptr);
        EXPECT_EQ(created->get_device_info().name, device.name);
        EXPECT_EQ(created->get_status().memory_total_bytes, device.total_memory_bytes);
        EXPECT_GT(device.max_threads_per_block, 0);
        EXPECT_EQ(manager.get_gpu_executor("own"), nullptr);
    }
    ExecutorResult why;
    EXPECT_EQ(manager.create_gpu_executor({.backend = GpuBackend::HOST}, &why), nullptr);
    EXPECT_EQ(why.error_code, Code::EmptyName);
    EXPECT_TRUE(manager.register_gpu_executor("one", manager.create_gpu_executor(on_host)));
    EXPECT_FALSE(manager.register_gpu_executor("one", manager.create_gpu_executor(on_host)));
    EXPECT_FALSE(manager.register_gpu_executor("two", nullptr));
    EXPECT_EQ(manager.get_default_async_executor()->submit([] { return 3; }).get(), 3);
}

/// The least that a user's executor needs.
class InlineExecutor final : public IGpuExecutor {
public:
    void synchronize() override {}
    void* allocate_device_memory(std::size_t bytes) override { return std::aligned_alloc(256, bytes); }
    void free_device_memory(void* memory) override { std::free(memory); }
    bool copy_to_device(void* dst, const void* src, std::size_t bytes, bool, int) override {
        return copy(dst, src, bytes);
    }
    bool copy_to_host(void* dst, const void* src, std::size_t bytes, bool, int) override {
        return copy(dst, src, bytes);
    }
    bool copy_device_to_device(void* dst, const void* src, std::size_t bytes, bool, int) override {
        return copy(dst, src, bytes);
    }
    int create_stream() override { return -1; }
    void destroy_stream(int) override {}
    void synchronize_stream(int) override {}
    [[nodiscard]] std::string get_name() const override { return "inline"; }
    [[nodiscard]] gpu::GpuDeviceInfo get_device_info() const override { return {}; }
    [[nodiscard]] gpu::GpuExecutorStatus get_status() const override { return {}; }
    bool start() override { return true; }
    void stop() override {}

private:
    static bool copy(void* dst, const void* src, std::size_t bytes) { return std::memcpy(dst, src, bytes) == dst; }
    std::future<void> submit_kernel_impl(std::function<void(void*)> kernel, const gpu::GpuTaskConfig&) override {
        return std::async(std::launch::deferred, std::move(kernel), this);
    }
};

TEST(Manager, SharesAUsersOwnExecutorWithTheSharedInstance) {
    ASSERT_TRUE(ExecutorManager::instance().register_gpu_executor("inline", std::make_unique<InlineExecutor>()));
    IGpuExecutor* own = Executor::instance().get_gpu_executor("inline");
    gpu::GpuMemoryManager memory{own, 1024};
    auto* number = static_cast<int*>(memory.allocate(sizeof(int)));

    Executor::instance()
        .submit_gpu("inline",
                    [=, value = std::make_unique<int>(7)](void* stream) { *number = stream == own ? *value : 0; })
        .get();

    const auto peer = ExecutorManager::instance().create_gpu_executor(on_host);
    auto* copy = static_cast<int*>(peer->allocate_device_memory(sizeof(int)));
    ASSERT_TRUE(peer->copy_from_peer(own, number, copy, sizeof(int)));
    EXPECT_EQ(*copy, 7);
    EXPECT_TRUE(memory.free(number));
}

TEST(SharedInstanceDeathTest, FinishesItsWorkAtExitWithNoShutdown) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto leave = [] {
        Executor& executor = Executor::instance();
        const auto device = gpu::enumerate_all_devices().front();
        executor.submit_periodic(1, [] {});
        executor.register_realtime_task("cycle", {.cycle_period_ns = 100'000});
        executor.start_realtime_task("cycle");
        executor.register_gpu_executor("gpu", {.backend = device.backend, .memory_pool_size = 4096});
        executor.submit([&executor] {
            std::this_thread::sleep_for(50ms);
            executor.submit_gpu("gpu", [](void*) {}).get();
            std::fputs("finished", stderr);
        });
        std::exit(0);  // NOLINT(*-mt-unsafe)
    };
    EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "finished");
}

TEST(SharedInstanceDeathTest, LetsOpenClCompileItsKernelAtExit) {
    if (!Executor{}.register_gpu_executor("cl", {.backend = GpuBackend::OPENCL})) GTEST_SKIP() << "there is no OpenCL";
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto leave = [] {
        Executor::instance().register_gpu_executor("cl", {.backend = GpuBackend::OPENCL});
        IGpuExecutor& gpu = *Executor::instance().get_gpu_executor("cl");
        // A new text each time, which no driver has in its cache.
        const auto number = std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
        const gpu::OpenClProgram program{gpu, "__kernel void k(__global long* out) { *out = " + number + "; }"};
        gpu.submit_kernel(program.kernel("k", gpu.allocate_device_memory(8)));
        std::exit(0);  // NOLINT(*-mt-unsafe)
    };
    EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "");
}

TEST(SubmitAuto, RunsOneFormAndLearnsToAvoidTheOneThatFails) {
    Executor executor;
    Journal<char> forms;
    const auto run = [&](std::size_t size) {
        const auto form = [&forms, size](char name, std::size_t failing_size) {
            return [=, &forms] {
                forms.add(name);
                if (size == failing_size) throw ExecutorError{Code::DeviceError, "not here"};
            };
        };
        return code_of(executor.submit_auto({.name = "job", .size_bytes = size}, form('c', 4096), form('g', 16)));
    };
    EXPECT_EQ(run(16), Code::Ok);
    EXPECT_THAT(forms.entries(), ElementsAre('c'));

    ASSERT_TRUE(executor.register_gpu_executor("gpu", on_host));
    for (int i = 0; i < 6; ++i) EXPECT_NE(run(16), run(4096));
    for (int i = 0; i < 20; ++i) EXPECT_TRUE(run(16) == Code::Ok && run(4096) == Code::Ok);
    EXPECT_EQ(forms.entries().size(), 53U);
    EXPECT_THAT(
        [&] {
            executor.submit_auto(
                {.gpu_executor = "none"}, [] {}, [] {});
        },
        throws("no GPU executor"));
}

TEST(CudaLoader, PrefersCudaPathAndForgetsOnUnload) {
    gpu::CudaLoader& loader = gpu::CudaLoader::instance();
    EXPECT_FALSE(loader.is_available());
    if (!loader.load()) GTEST_SKIP() << "this machine has no libcudart.so";
    EXPECT_STREQ(loader.get_functions().cudaGetErrorString(0), "no error");
    const TempDir root;
    std::filesystem::create_directory(root / "lib64");
    std::filesystem::create_symlink(loader.get_dll_path(), root / "lib64/libcudart.so.99");

    loader.unload();
    EXPECT_EQ(loader.get_dll_path(), "");
    EXPECT_EQ(loader.get_functions().cudaMalloc, nullptr);
    ::setenv("CUDA_PATH", (root / "").c_str(), 1);  // NOLINT(*-mt-unsafe)
    ASSERT_TRUE(loader.load());
    EXPECT_THAT(loader.get_dll_path(), testing::EndsWith("libcudart.so.99"));
}

}  // namespace
}  // namespace executor::test
