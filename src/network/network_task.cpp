#include <algorithm>
#include <array>
#include <optional>

#include <executor/runtime/detail/network.hpp>

#include "src/network/cpu_network.hpp"

namespace executor::network {

#ifdef EXECUTOR_HAS_CUDA
extern const bool has_cuda_steps;
#else
constexpr bool has_cuda_steps = false;
#endif

namespace {

using gpu::detail::Access;
using runtime::detail::Cells;

class CpuTask final : public runtime::detail::ITaskCode {
public:
    explicit CpuTask(const Program& program) : network_{program} {}

    void run(const Cells& cells) override {
        if (!std::ranges::all_of(cells.inputs, &runtime::detail::InputCell::valid)) return;
        std::array<void*, most_ports> ports{};
        auto* next = ports.data();
        for (const auto& input : cells.inputs) *next++ = const_cast<void*>(input.payload);
        for (auto& output : cells.outputs) {
            *next++ = output.payload;
            output.written = runtime::detail::Written::value;
        }
        network_.run(ports);
    }

    void warm_up() const noexcept override {}

private:
    CpuNetwork network_;
};

class HostStage final : public gpu::detail::IStageCode {
public:
    HostStage(const Program& program, std::vector<std::int8_t> ports) : network_{program}, ports_{std::move(ports)} {}

    void record(gpu::Recorder& recorder) override {
        std::vector<std::byte* const*> samples;
        for (const std::int8_t port : ports_) samples.push_back(recorder.current(Access::port<std::byte>(port)));
        recorder.native([this, samples] {
            std::array<void*, most_ports> ports{};
            std::ranges::transform(samples, ports.begin(), [](std::byte* const* sample) { return *sample; });
            network_.run(ports);
        });
    }

private:
    CpuNetwork network_;
    std::vector<std::int8_t> ports_;
};

/// A portable kernel for each step; and on CUDA, a team for them all.
class DeviceStage final : public gpu::detail::IStageCode {
public:
    DeviceStage(gpu::Setup& setup, const Program& program, std::vector<std::int8_t> ports)
        : program_{program},
          is_on_cuda_{setup.backend() == gpu::GpuBackend::CUDA},
          ports_{std::move(ports)},
          steps_{setup.constant(program.steps)},
          instructions_{setup.constant(program.instructions)},
          half_weights_{setup.constant(program.half_weights)},
          weights_{Access::writable(setup.constant(program.weights))} {
        if (is_on_cuda_ && !has_cuda_steps) throw std::logic_error{"there is no CUDA"};
        std::vector<float> memory(program.memory);
        program.prepare_memory(memory.data());
        memory_ = Access::writable(setup.constant(memory));
        ports_.resize(most_ports, ports_[0]);
    }

    void record(gpu::Recorder& recorder) override {
        record(recorder, std::make_index_sequence<most_ports>{});
        if (is_on_cuda_) Access::offer(recorder, {program_.steps.size(), program_.cuda_image});
    }

private:
    template <std::size_t... Port>
    void record(gpu::Recorder& recorder, std::index_sequence<Port...> /*ports*/) const {
        for (std::size_t i = 0; i < program_.steps.size(); ++i) {
            // With fewer different sizes, OpenCL compiles less.
            const auto items =
                static_cast<std::uint32_t>(round_up(static_cast<std::size_t>(program_.steps[i].items), 64));
            recorder.launch(kernels::executor_network_step, {items}, i, steps_, instructions_, half_weights_, weights_,
                            memory_, Access::port<float>(ports_[Port])...);
        }
    }

    Program program_;
    bool is_on_cuda_;
    std::vector<std::int8_t> ports_;
    gpu::Buffer<const ExecutorStep> steps_;
    gpu::Buffer<const ExecutorInstruction> instructions_;
    gpu::Buffer<const unsigned short> half_weights_;
    gpu::Buffer<float> weights_;
    gpu::Buffer<float> memory_;
};

}  // namespace

std::unique_ptr<runtime::detail::ITaskCode> detail::make_task(std::span<const std::byte> program) {
    return std::make_unique<CpuTask>(Program::in(program));
}

std::unique_ptr<gpu::detail::IStageCode> detail::make_stage(gpu::Setup& setup, std::span<const std::byte> program,
                                                            std::initializer_list<std::int8_t> ports) {
    if (setup.backend() == gpu::GpuBackend::HOST) return std::make_unique<HostStage>(Program::in(program), ports);
    return std::make_unique<DeviceStage>(setup, Program::in(program), ports);
}

}  // namespace executor::network
