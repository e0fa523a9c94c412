#include <executor/gpu/tester.hpp>

#include "gpu/memory/memory_pool.hpp"
#include "src/core/memory.hpp"

namespace executor::gpu::detail {

struct StageBench::Parts {
    explicit Parts(std::size_t pool_size) : memory{pool_size}, pool{address_of(memory.data()), pool_size} {}

    Pages memory;
    MemoryPool pool;
    Setup setup = Access::setup(pool, GpuBackend::HOST, [](std::uint64_t address, std::span<const std::byte> bytes) {
        std::memcpy(pointer_to(address), bytes.data(), bytes.size());
    });
    Steps steps;
    Pass pass{};
};

StageBench::StageBench(std::size_t pool_size) : parts_{std::make_unique<Parts>(pool_size)} {}

StageBench::~StageBench() = default;

Setup& StageBench::setup() noexcept { return parts_->setup; }

void StageBench::record(IStageCode& code) {
    Recorder recorder = Access::recorder(parts_->setup, parts_->steps, &parts_->pass);
    code.record(recorder);
    Access::end_stage(recorder);
}

void StageBench::run(std::span<void* const> ports) {
    parts_->pass.live = 1;
    std::ranges::copy(ports, parts_->pass.ports);
    for (const auto& step : parts_->steps) {
        if (const auto* kernel = std::get_if<KernelStep>(&step)) kernel->run_on_host(kernel->launch);
        const auto* native = std::get_if<NativeStep>(&step);
        if (native != nullptr && native->backend != GpuBackend::HOST)
            throw std::logic_error{"a Tester runs on the host; record CUDA work only where Setup::backend() is CUDA"};
        if (native != nullptr) native->run(nullptr);
    }
}

}  // namespace executor::gpu::detail
