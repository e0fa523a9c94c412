#pragma once

#include <gmock/gmock.h>

#include <executor/runtime/detail/config.hpp>

#include "gpu/gpu.hpp"
#include "src/core/clock.hpp"
#include "src/support/backend_names.hpp"
#include "testbed_kernels.h"
#include "tests/gpu/native_work.hpp"
#include "tests/gpu/unmapping_device.hpp"
#include "tests/support/process.hpp"

namespace executor::gpu {

using namespace std::chrono_literals;
using test::eventually;
using test::must;

/// `record` takes the recorder, a buffer of one number, the input and the output.
template <class In, class Out, class Record>
Result<Stage*> load_stage(Gpu& gpu, StagePlan plan, Record record) {
    struct Code final : detail::IStageCode {
        Code(gpu::Setup& setup, Record function) : buffer{setup.scratch<std::uint32_t>(1)}, body{function} {}
        void record(Recorder& recorder) override {
            body(recorder, buffer, detail::Access::port<const In>(0), detail::Access::port<Out>(1));
        }
        Buffer<std::uint32_t> buffer;
        Record body;
    };
    static WakerRelay nobody;
    plan.name = "test";
    plan.on_completion = &nobody;
    if (plan.ports.empty()) plan.ports = {{sizeof(In), PortShape::Role::input}, {sizeof(Out), PortShape::Role::output}};
    return gpu.add_stage(std::move(plan), [&](gpu::Setup& setup) { return std::make_unique<Code>(setup, record); });
}

using StageWay = std::tuple<GpuBackend, Dispatch>;

/// With this thread as both the trigger and the GPU's thread.
class Stages : public testing::TestWithParam<StageWay> {
protected:
    void SetUp() override { open(false); }

    void open(bool refuse_mapping) {
        const DeviceOptions options{.pool_size = 1U << 20U,
                                    .opencl_source = runtime::detail::generated_system.opencl_source};
        auto device = (refuse_mapping ? test::UnmappingDevice::open : open_device)(backend_, options);
        if (!device) GTEST_SKIP() << device.error().message;
        gpu_ = std::make_shared<Gpu>(backend_, std::move(*device), options.pool_size);
        ASSERT_NE(static_cast<bool>(gpu_->map(memory_.bytes())), refuse_mapping);
    }

    template <class In, class Out, class Record>
    Result<Stage*> load(Record record) {
        auto stage = load_stage<In, Out>(*gpu_, {.dispatch = dispatch_}, record);
        if (stage) must((*stage)->top_up());
        return stage;
    }

    /// The samples go round a few slots, as a topic's do.
    template <class In>
    void ring(Stage& stage, const In& input) {
        std::byte* slot = memory_.data() + (rounds_++ % 3) * slot_size;
        payloads_ = {reinterpret_cast<std::byte*>(new (slot) In{input}), slot + slot_size / 2};
        ticket_ = stage.ring(payloads_);
    }

    template <class Out, class In>
    Out run(Stage& stage, const In& input) {
        ring(stage, input);
        EXPECT_TRUE(eventually([&] { return stage.top_up() && stage.done(ticket_.sequence); }));
        stage.collect(ticket_.sequence, payloads_);
        must(stage.top_up());
        return *reinterpret_cast<const Out*>(payloads_[1]);
    }

    static constexpr std::size_t slot_size = 2 * sizeof(Block);
    GpuBackend backend_ = std::get<GpuBackend>(GetParam());
    Dispatch dispatch_ = std::get<Dispatch>(GetParam());
    Pages memory_{3 * slot_size};
    std::shared_ptr<Gpu> gpu_;
    std::size_t rounds_ = 0;
    std::array<std::byte*, 2> payloads_{};
    Stage::Ticket ticket_;
};

inline auto every_way() {
    using enum GpuBackend;
    using enum Dispatch;
    return testing::Values(StageWay{HOST, launch}, StageWay{HOST, armed}, StageWay{HOST, resident},
                           StageWay{OPENCL, armed}, StageWay{CUDA, launch}, StageWay{CUDA, armed},
                           StageWay{CUDA, resident});
}

inline std::string name_of_way(const testing::TestParamInfo<StageWay>& row) {
    return std::string{name_of(std::get<GpuBackend>(row.param))} + "_" +
           std::string{name_of(std::get<Dispatch>(row.param))};
}

}  // namespace executor::gpu
