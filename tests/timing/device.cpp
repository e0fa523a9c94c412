#include "tests/timing/device.hpp"

#include <list>

namespace executor::test {
namespace {

namespace mail = gpu::detail;

constexpr std::size_t pool_size = 8192;

class Queue final : public gpu::IQueue {
public:
    Queue(Machine& machine, const gpu::StagePlan& plan, const StageTiming& timing, bool signals)
        : machine_{machine},
          plan_{plan},
          timing_{timing},
          signals_{signals},
          thread_{machine.add_thread([this] { return step(); }, timing.placement)} {}

    Result<void> enqueue() override {
        machine_.spend(timing_.enqueueing);
        ++enqueued_;
        thread_.wake();
        return {};
    }
    Result<void> check() override { return {}; }
    void on_doorbell() noexcept override { thread_.wake(); }
    [[nodiscard]] bool sleeps() const noexcept override { return true; }

private:
    Time step() {
        const mail::Gate& gate = plan_.gate;
        mail::Pass& pass = *gate.pass;
        if (pass.retired == enqueued_) return never;
        if (gate_due_ == never) gate_due_ = machine_.now() + mail::gate_timeout;
        const std::uint32_t sequence = pass.served + 1;
        const std::size_t box = sequence % mail::max_in_flight;
        pass.live = mail::belongs_to(gate.mailbox->doorbells[box][mail::knock_word], sequence) ? 1 : 0;
        const bool gives_up = machine_.now() >= gate_due_;
        if (pass.live == 0 && !gives_up) return gate_due_;

        const bool is_resident = plan_.dispatch == gpu::Dispatch::resident;
        machine_.spend(pass.live != 0 ? timing_.pass() : is_resident ? Duration::zero() : timing_.empty_pass);
        if (pass.live != 0) std::fill_n(gate.mailbox->answers[box], gate.words_out, mail::mailbox_word(sequence, 0));
        if (gives_up || !is_resident) gate_due_ = never;
        complete(gate, pass, gate_due_ == never);
        if (pass.live != 0 && signals_) plan_.on_completion->wake();
        return machine_.now();
    }

    Machine& machine_;
    const gpu::StagePlan& plan_;
    const StageTiming& timing_;
    bool signals_;
    Machine::Thread& thread_;
    std::uint32_t enqueued_ = 0;
    Time gate_due_ = never;
};

class Device final : public gpu::IDevice {
public:
    Device(Machine& machine, gpu::GpuBackend backend, StageTiming timing)
        : machine_{machine}, backend_{backend}, timing_{std::move(timing)} {}

    [[nodiscard]] gpu::DeviceTraits traits() const override {
        return {.name = "timed",
                .pool_address = round_up(reinterpret_cast<std::uint64_t>(pool_.data()), 256),
                .can_arm = true,  // so that samples travel in the mailbox

                .signals_completion = backend_ != gpu::GpuBackend::CUDA};
    }
    [[nodiscard]] gpu::GpuDeviceInfo info() const override { return {}; }
    Result<std::unique_ptr<gpu::IQueue>> load(const gpu::StagePlan& plan, mail::MemoryPool& /*pool*/) override {
        return std::make_unique<Queue>(machine_, plan, timing_, traits().signals_completion);
    }
    Result<void*> allocate(gpu::MemoryKind /*kind*/, std::size_t bytes) override {
        return static_cast<void*>(blocks_.emplace_back(bytes).data());
    }
    void free(gpu::MemoryKind /*kind*/, void* /*memory*/) noexcept override {}
    Result<std::unique_ptr<gpu::IStream>> create_stream() override { return Error{"it runs only stages"}; }

private:
    Machine& machine_;
    gpu::GpuBackend backend_;
    StageTiming timing_;
    std::vector<std::byte> pool_ = std::vector<std::byte>(pool_size + 256);
    std::list<std::vector<std::byte>> blocks_;
};

struct NoCode final : mail::IStageCode {
    void record(gpu::Recorder& /*recorder*/) override {}
};

}  // namespace

std::unique_ptr<gpu::Gpu> make_gpu(Machine& machine, gpu::GpuBackend backend, StageTiming timing) {
    return std::make_unique<gpu::Gpu>(backend, std::make_unique<Device>(machine, backend, std::move(timing)),
                                      pool_size);
}

gpu::Stage& load_stage(gpu::Gpu& gpu, gpu::StagePlan plan, std::size_t inputs, std::size_t outputs) {
    plan.ports.resize(inputs, {1, gpu::PortShape::Role::input});
    plan.ports.resize(inputs + outputs, {1, gpu::PortShape::Role::output});
    mail::KernelStep kernel{"nothing"};
    std::ranges::fill(kernel.launch.size, 1);
    plan.steps.emplace_back(std::move(kernel));
    auto stage = gpu.add_stage(std::move(plan), [](gpu::Setup&) { return std::make_unique<NoCode>(); });
    if (!stage) throw std::runtime_error{stage.error().message};
    return **stage;
}

}  // namespace executor::test
