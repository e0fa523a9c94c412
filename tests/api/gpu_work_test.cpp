#include <unistd.h>

#include "src/support/file.hpp"
#include "src/support/output_file.hpp"
#include "tests/api/gpu.hpp"

namespace executor::test {
namespace {

using testing::ElementsAre;

class GpuWork : public GpuTest {};

TEST_P(GpuWork, RunsCopiesAndKernelsOfAStreamInOrder) {
    const Words input = counting(8);
    Words output(input.size());
    auto* data = static_cast<std::uint32_t*>(gpu_->allocate_device_memory(32));
    for (const int stream : {0, 1, gpu_->create_stream_with_priority(3)}) {
        ASSERT_TRUE(gpu_->copy_to_device(data, input.data(), 32, true, stream));
        churn(data, 8, long_run / 8, {.stream_id = stream, .priority = 0});
        for (int job = 0; job < 100; ++job)
            churn(data, 8, 1, {.stream_id = stream, .async = job != 70, .priority = job % 4});
        ASSERT_TRUE(gpu_->copy_to_host(output.data(), data, 32, true, stream));
        gpu_->synchronize_stream(stream);
        EXPECT_EQ(output, churned(input, long_run / 8 + 100));
    }
    EXPECT_EQ(gpu_->get_status().completed_kernels, 303U);
}

TEST_P(GpuWork, MakesTheFutureReadyWhenTheDeviceHasFinishedAndTimesIt) {
    std::uint32_t* data = upload(*gpu_, {1});
    const auto began = std::chrono::steady_clock::now();
    churn(data, 1, long_run).get();
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - began;

    const gpu::GpuExecutorStatus status = executor_.get_gpu_executor_status("gpu");
    EXPECT_EQ(download(*gpu_, data, 1, 1), churned({1}, long_run));  // on another stream, which does not wait
    EXPECT_EQ(status.completed_kernels, 1U);
    EXPECT_EQ(status.active_kernels + status.queue_size, 0U);
    EXPECT_GT(status.avg_kernel_time_ms, 1);
    EXPECT_LT(status.avg_kernel_time_ms, taken.count());
}

TEST_P(GpuWork, RunsASynchronousJobOnItsCallerAfterThoseBefore) {
    executor_.submit_gpu("gpu", [this, hold = gate_.task()] {
        hold();
        order_.add(1);
    });
    const std::jthread opener{[this] {
        EXPECT_TRUE(eventually([&] { return gpu_->get_status().queue_size == 1; }));
        executor_.submit_gpu("gpu", [this] { order_.add(3); });
        gate_.open();
    }};
    pid_t ran_on = 0;
    const auto job = [&](void* stream) {
        ran_on = stream != nullptr ? ::gettid() : 0;
        order_.add(2);
    };

    EXPECT_TRUE(is_ready(executor_.submit_gpu("gpu", job, {.async = false})));
    executor_.wait_for_completion();
    EXPECT_EQ(ran_on, ::gettid());
    EXPECT_THAT(order_.entries(), ElementsAre(1, 2, 3));
}

TEST_P(GpuWork, CarriesTheExceptionOfAMoveOnlyCallableAndGoesOn) {
    for (const bool async : {true, false}) {
        auto failed = gpu_->submit_kernel(
            [text = std::make_unique<std::string>("no luck")] { throw std::runtime_error{*text}; }, {.async = async});
        EXPECT_THAT([&] { failed.get(); }, throws("no luck"));
    }
    EXPECT_EQ(code_of(gpu_->submit_kernel([] {})), Code::Ok);
    EXPECT_EQ(gpu_->get_status().failed_kernels, 2U);
    EXPECT_TRUE(last_error_has("no luck"));
    EXPECT_THAT(failures_.entries(),
                testing::AllOf(testing::SizeIs(2), testing::Each(failure(FailureKind::GpuFailure, "no luck"))));
}

TEST_P(GpuWork, FailsTheFutureAtOnceForAFullQueueABadStreamOrAStop) {
    IGpuExecutor& gpu = another({.backend = GetParam(), .max_queue_size = 2});
    const auto refusal = [&](const gpu::GpuTaskConfig& task, auto callable) {
        auto future = gpu.submit_kernel(callable, task);
        return is_ready(future) ? code_of(std::move(future)) : Code::Ok;
    };
    const auto nothing = [] {};
    const int destroyed = gpu.create_stream();
    gpu.destroy_stream(destroyed);
    gpu.submit_kernel(gate_.task());
    EXPECT_EQ(refusal({}, nothing), Code::Ok);
    auto last = gpu.submit_kernel(nothing);

    EXPECT_EQ(refusal({}, nothing), Code::QueueFull);
    EXPECT_EQ(refusal({.stream_id = destroyed}, nothing), Code::InvalidStream);
    EXPECT_EQ(refusal({.stream_id = gpu_->create_stream()}, nothing), Code::InvalidStream);
    EXPECT_EQ(refusal({.priority = 4}, nothing), Code::InvalidArgument);
    EXPECT_EQ(
        GetParam() != GpuBackend::OPENCL ? refusal({}, [](_cl_command_queue*) {}) : refusal({}, [](CUstream_st*) {}),
        Code::InvalidArgument);
    EXPECT_EQ(gpu.get_status().queue_size, 2U);
    EXPECT_EQ(gpu.get_status().active_kernels, 1U);

    gate_.open();
    gpu.stop();
    EXPECT_TRUE(is_ready(last));
    EXPECT_EQ(refusal({}, nothing), Code::Stopped);
    EXPECT_EQ(gpu.get_status().rejected_kernels, 6U);
    ASSERT_TRUE(gpu.start());
    EXPECT_EQ(code_of(gpu.submit_kernel(nothing)), Code::Ok);
}

TEST_P(GpuWork, KeepsStreamsAndExecutorsApart) {
    auto held = gpu_->submit_kernel(gate_.task());
    IGpuExecutor& other = another(config());
    other.submit_kernel([] {});
    other.synchronize();
    const int stream = gpu_->create_stream();
    auto beside = gpu_->submit_kernel([] {}, {.stream_id = stream});
    gpu_->destroy_stream(stream);

    EXPECT_TRUE(is_ready(beside));
    EXPECT_FALSE(is_ready(held));
}

TEST_P(GpuWork, MakesAFutureReadyWhileALaterCallableBlocks) {
    auto earlier = churn(upload(*gpu_, {1}), 1, long_run);
    gpu_->submit_kernel([hold = gate_.task()](void*) { hold(); });
    EXPECT_TRUE(eventually([&] { return is_ready(earlier); }));
}

TEST_P(GpuWork, KeepsOrderAndMemoryForWhatACallableSubmits) {
    std::uint32_t* data = upload(*gpu_, {1});
    Words before(1);
    Words after(1);
    const auto inner = [&] { EXPECT_TRUE(gpu_->copy_to_host(before.data(), data, 4)); };
    gpu_->submit_kernel([&] {
            gpu_->submit_kernel(inner, {.stream_id = 1, .async = false});
            churn(data, 1, 1);
            gpu_->copy_to_host(after.data(), data, 4, true);
        })
        .get();
    gpu_->synchronize();
    EXPECT_EQ(before, Words{1});
    EXPECT_EQ(after, churned({1}, 1));

    gpu_->submit_kernel(gate_.task());
    auto late = gpu_->submit_kernel(inner);
    gpu_->free_device_memory(data);
    gate_.open();
    late.get();
    EXPECT_EQ(before, after);
}

TEST_P(GpuWork, FailsASynchronousCopyThatWaitedBehindDiscardedWork) {
    std::uint32_t* data = upload(*gpu_, {1});
    gpu_->submit_kernel(gate_.task());
    ASSERT_TRUE(gate_.is_reached());
    auto discarded = gpu_->submit_kernel([] {});
    std::uint32_t result = 0;
    auto copied = std::async(std::launch::async, [&] { return gpu_->copy_to_host(&result, data, 4); });
    EXPECT_TRUE(eventually([&] { return gpu_->get_status().queue_size == 2; }));
    const std::jthread stopper{[this] { executor_.shutdown(false); }};

    EXPECT_EQ(code_of(std::move(discarded)), Code::Stopped);
    gate_.open();
    EXPECT_FALSE(copied.get());
}

TEST_P(GpuWork, LetsACallableUseItsOwnExecutor) {
    for (const bool async : {true, false}) {
        Words result;
        const int stream = gpu_->create_stream();
        const auto job = [&] {
            std::uint32_t* data = upload(*gpu_, {5});
            churn(data, 1, 3, {.stream_id = stream, .async = false}).get();
            gpu_->synchronize();
            result = download(*gpu_, data, 1, stream);
            gpu_->free_device_memory(data);
            gpu_->destroy_stream(stream);
        };
        gpu_->submit_kernel(job, {.stream_id = stream, .async = async}).get();
        EXPECT_EQ(result, churned({5}, 3));
    }
    EXPECT_EQ(code_of(gpu_->submit_kernel([this] { executor_.shutdown(); })), Code::Ok);
    EXPECT_FALSE(gpu_->get_status().is_running);
    EXPECT_THAT(failures_.entries(), testing::IsEmpty());
}

TEST_P(GpuWork, SetsEveryFutureWhenShutDownUnderLoad) {
    for (int round = 0; round < 12; ++round) {
        std::atomic<std::size_t> ran{0};
        std::atomic<std::size_t> succeeded{0};
        IGpuExecutor& gpu = another(
            {.backend = GetParam(), .max_queue_size = 8, .memory_pool_size = pool_size, .default_stream_count = 2});
        on_threads(5, [&](int producer) {
            std::vector<std::future<void>> futures;
            const int own = gpu.create_stream();
            for (int i = 0; i < 100; ++i) {
                void* block = gpu.allocate_device_memory(256);
                futures.push_back(
                    gpu.submit_kernel([&] { ++ran; }, {.stream_id = i % 3 == 2 ? own : i % 3, .async = i % 7 != 0}));
                gpu.free_device_memory(block);
                if (i == 60) gpu.destroy_stream(own);
                if (producer < 2 && i == round * 9) executor_.shutdown(round % 2 == 0);
            }
            for (auto& future : futures) succeeded += code_of(std::move(future)) == Code::Ok ? 1 : 0;
        });
        gpu.synchronize();
        const gpu::GpuExecutorStatus status = gpu.get_status();
        ASSERT_EQ(succeeded, ran);
        ASSERT_EQ(status.completed_kernels, ran);
        ASSERT_EQ(status.completed_kernels + status.failed_kernels + status.rejected_kernels, 500U);
        ASSERT_EQ(status.queue_size + status.memory_used_bytes, 0U);
        ASSERT_NE(gpu.allocate_device_memory(pool_size), nullptr);
    }
}

INSTANTIATE_TEST_SUITE_P(Backends, GpuWork, every_backend, backend_of);

class OpenClWork : public GpuTest {};

TEST_P(OpenClWork, ExplainsEachMistakeInAProgramOrALaunch) {
    EXPECT_THAT([&] { gpu::OpenClProgram(*gpu_, "__kernel void k() { missing = 1; }"); }, throws("missing"));
    EXPECT_THAT([&] { gpu::OpenClProgram(another({.backend = GpuBackend::HOST}), ""); }, throws("no OpenCL executor"));
    const gpu::OpenClProgram program{*gpu_,
                                     "__kernel void k(__global float* out, float value) { if (out) *out = value; }"};
    auto* data = static_cast<float*>(gpu_->allocate_device_memory(4096));
    const auto run = [this](const gpu::OpenClKernel& kernel, const gpu::GpuTaskConfig& task = {}) {
        return [=, this] { gpu_->submit_kernel(kernel, task).get(); };
    };
    float on_host = 0;

    EXPECT_THAT([&] { static_cast<void>(program.kernel("k", &on_host, 1.0F)); }, throws("in no block"));
    EXPECT_THAT(run(program.kernel("l", data, 1.0F)), throws("no kernel 'l'"));
    EXPECT_THAT(run(program.kernel("k", data)), throws("takes 2 arguments"));
    EXPECT_THAT(run(program.kernel("k", data, 1.0)), throws("argument 2 of 'k'"));
    EXPECT_THAT(run(program.kernel("k", data, 1.0F), {.grid_size = {0, 1, 1}}), throws("empty"));
    EXPECT_THAT(run(program.kernel("k", data, 1.0F), {.block_size = {1U << 20U, 1, 1}}), throws("too large"));

    run(program.kernel("k", nullptr, 1.0F))();
    run(program.kernel("k", data + 512, 2.5F))();
    ASSERT_TRUE(gpu_->copy_to_host(&on_host, data + 512, sizeof on_host));
    EXPECT_EQ(on_host, 2.5F);
}

/// A program whose kernel `k` stores that number.
std::string source_storing(int number) {
    return "__kernel void k(__global uint* out) { *out = " + std::to_string(number) + "; }";
}

std::uint32_t stored_by(IGpuExecutor& gpu, const gpu::OpenClProgram& program) {
    std::uint32_t number = 0;
    void* out = gpu.allocate_device_memory(sizeof number);
    gpu.submit_kernel(program.kernel("k", out)).get();
    gpu.copy_to_host(&number, out, sizeof number);
    return number;
}

TEST_P(OpenClWork, ChoosesADeviceByTypeVendorOrName) {
    const gpu::GpuDeviceInfo info = gpu_->get_device_info();
    std::string shouted = info.vendor.substr(1);
    std::ranges::transform(shouted, shouted.begin(),
                           [](char letter) { return static_cast<char>(std::toupper(letter)); });
    const gpu::DeviceFilter filter{info.type, shouted, info.name};
    const auto refusal = [&](const gpu::DeviceFilter& wanted, int device) {
        const auto result = executor_.register_gpu_executor_ex(
            "x", {.backend = GetParam(), .device_id = device, .device_filter = wanted});
        return result.error_code == Code::InvalidDevice ? result.message : "another code";
    };

    EXPECT_EQ(another({.backend = GetParam(), .device_filter = filter}).get_device_info().name, info.name);
    EXPECT_THAT(refusal({.vendor = "Acme"}, 0),
                testing::AllOf(testing::HasSubstr("vendor 'Acme'"), testing::HasSubstr(info.name)));
    EXPECT_THAT(refusal({gpu::DeviceType::Accelerator, "", info.name}, 0),
                testing::HasSubstr("no device has type accelerator"));
    EXPECT_THAT(refusal(filter, 99), testing::HasSubstr("among those that match"));
}

TEST_P(OpenClWork, LoadsABinaryAndTakesProgramsFromItsCache) {
    namespace fs = std::filesystem;
    const TempDir folder;
    IGpuExecutor& gpu = another({.backend = GetParam(), .program_cache = folder / "cache"});
    const auto file_ending = [&](const char* extension) {
        for (const auto& entry : fs::directory_iterator{folder / "cache"}) {
            if (entry.path().extension() == extension) return entry.path();
        }
        return fs::path{};
    };
    const auto run = [&] { return stored_by(gpu, {gpu, source_storing(1)}); };
    const std::string two = gpu::OpenClProgram{gpu, source_storing(2)}.binary();
    const std::string entry_of_two = read_text(file_ending(".built"));
    fs::remove_all(folder / "cache");
    EXPECT_EQ(stored_by(*gpu_, gpu::OpenClProgram::from_binary(*gpu_, two)), 2U);
    EXPECT_THAT([&] { static_cast<void>(gpu::OpenClProgram::from_binary(*gpu_, std::string(99, 'x'))); },
                throws("build it again"));

    EXPECT_EQ(run(), 1U);
    must(write_file(file_ending(".built"), entry_of_two));
    EXPECT_EQ(run(), 2U) << "it was compiled again";
    fs::resize_file(file_ending(".built"), entry_of_two.size() / 2);
    EXPECT_EQ(run(), 1U) << "a torn entry is built anew";
    EXPECT_THAT(read_text(file_ending(".cl")), testing::StartsWith(source_storing(1)));
    must(write_file(file_ending(".cl").replace_extension(".bin"), two));
    EXPECT_EQ(run(), 2U) << "what a toolchain made comes first";

    IGpuExecutor& blocked = another({.backend = GetParam(), .program_cache = folder.write("file", "") + "/cache"});
    EXPECT_THAT([&] { gpu::OpenClProgram(blocked, source_storing(1)); }, throws("cache is not usable"));
}

INSTANTIATE_TEST_SUITE_P(Backends, OpenClWork, testing::Values(GpuBackend::OPENCL), backend_of);

#ifdef EXECUTOR_HAS_CUDA

class CudaWork : public GpuTest {};

TEST_P(CudaWork, OrdersAndAwaitsWorkOnTheDefaultStream) {
    for (const bool async : {true, false}) {
        std::uint32_t* data = upload(*gpu_, {1});
        churn_on_cuda(*gpu_, data, 1, long_run, {}, CudaForm::void_pointer);
        churn_on_cuda(*gpu_, data, 1, long_run, {.async = async}, CudaForm::default_stream);
        churn(data, 1, 1);
        churn_on_cuda(*gpu_, data, 1, long_run, {.async = async}, CudaForm::default_stream).get();
        EXPECT_EQ(download(*gpu_, data, 1, 1), churned({1}, 3 * long_run + 1));
    }
}

TEST_P(CudaWork, GivesStreamsAndJobsTheirPriorities) {
    const int urgent = gpu_->create_stream_with_priority(3);
    EXPECT_LT(cuda_priority_of(*gpu_, {.stream_id = urgent}), cuda_priority_of(*gpu_, {}));
    EXPECT_EQ(cuda_priority_of(*gpu_, {.priority = 3}), cuda_priority_of(*gpu_, {.stream_id = urgent}));
}

TEST_P(CudaWork, CopiesBesideARunningKernel) {
    auto* flag = static_cast<std::uint32_t*>(gpu_->allocate_host_memory(4));
    *flag = 0;
    const Words words = counting(1U << 16U);
    std::uint32_t* data = upload(*gpu_, words);
    Words behind(words.size());
    auto kernel = await_flag_on_cuda(*gpu_, flag);
    ASSERT_TRUE(gpu_->copy_to_host(behind.data(), data, words.size() * 4, true));  // pageable, so the driver blocks

    EXPECT_EQ(download(*gpu_, data, words.size(), 1), words);
    EXPECT_FALSE(is_ready(kernel));
    std::atomic_ref{*flag}.store(1);
    gpu_->synchronize();
    EXPECT_EQ(behind, words);
}

TEST_P(CudaWork, CarriesALaunchErrorAndGoesOn) {
    std::uint32_t* data = upload(*gpu_, {1});
    EXPECT_EQ(code_of(churn_on_cuda(*gpu_, data, 1, 1, {}, CudaForm::oversized_block)), Code::DeviceError);
    EXPECT_EQ(code_of(churn(data, 1, 1)), Code::Ok);
}

TEST_P(CudaWork, CarriesAnIllegalAddressToEveryFutureAndStillStops) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");  // the error outlasts the test
    const auto provoke = [this] {
        auto fault = churn(reinterpret_cast<std::uint32_t*>(256), 1, 1);  // NOLINT(*-no-int-to-ptr)
        auto next = gpu_->submit_kernel([](void*) {});
        const bool reported =
            code_of(std::move(fault)) == Code::DeviceError && code_of(std::move(next)) == Code::DeviceError;
        executor_.shutdown();
        std::fputs(gpu_->get_status().last_error_message.c_str(), stderr);
        ::_exit(reported ? 0 : 1);
    };
    EXPECT_EXIT(provoke(), testing::ExitedWithCode(0), "illegal");
}

INSTANTIATE_TEST_SUITE_P(Backends, CudaWork, testing::Values(GpuBackend::CUDA), backend_of);

#endif

}  // namespace
}  // namespace executor::test
