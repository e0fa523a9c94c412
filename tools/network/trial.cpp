#include "tools/network/trial.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <thread>

#include <executor/runtime/detail/network.hpp>

#include "gpu/backends.hpp"
#include "gpu/gpu.hpp"
#include "src/core/clock.hpp"
#include "src/network/cpu_network.hpp"
#include "tools/network/lower.hpp"
#include "tools/network/refusal.hpp"

namespace executor::network {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

template <class T>
T taken_from(Result<T>&& result) {
    if (!result) throw Refusal{result.error()};
    if constexpr (!std::is_void_v<T>) return std::move(*result);
}

std::size_t numbers_in(const std::vector<Terminal>& terminals) {
    std::size_t count = 0;
    for (const Terminal& terminal : terminals) count += static_cast<std::size_t>(count_of(terminal.shape));
    return count;
}

std::vector<Binding> in_one_port(const std::vector<Terminal>& terminals, std::size_t port) {
    std::vector<Binding> bindings;
    std::size_t offset = 0;
    for (const Terminal& terminal : terminals)
        bindings.push_back({port, std::exchange(offset, offset + static_cast<std::size_t>(count_of(terminal.shape)))});
    return bindings;
}

std::vector<fs::path> data_sets_in(const fs::path& folder) {
    std::vector<fs::path> found;
    std::error_code code;
    for (const auto& entry : fs::directory_iterator{folder, code}) {
        if (entry.path().filename().string().starts_with("test_data_set_")) found.push_back(entry);
    }
    if (found.empty()) {
        refuse(fmt::format("'{}': {}", excerpt(folder.string(), 300),
                           code ? code.message() : "it has no test_data_set_* folder"),
               "give the folder that holds test_data_set_0/input_0.pb and output_0.pb");
    }
    std::ranges::sort(found);
    return found;
}

std::vector<Constant> tensors_in(const fs::path& folder, const char* kind, std::size_t count) {
    std::vector<Constant> tensors;
    while (tensors.size() < count)
        tensors.push_back(read_tensor(folder / fmt::format("{}_{}.pb", kind, tensors.size())));
    return tensors;
}

void compare(Trial& trial, const Loaded& loaded, const fs::path& folder, bool halves_weights) {
    const std::vector<Terminal>& outputs = trial.network->outputs;
    const std::vector<Constant> expected = tensors_in(folder, "output", outputs.size());
    const std::vector<Binding> places = in_one_port(outputs, 1);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        const std::string name = fmt::format("'{}' of {}", excerpt(outputs[i].name), folder.filename().string());
        if (outputs[i].shape != expected[i].shape) {
            refuse(fmt::format("{} is {}, where the network gives {}", name, text_of(expected[i].shape),
                               text_of(outputs[i].shape)),
                   "give the data that belongs to this network");
        }
        trial.deviation.add(name, loaded.outputs.subspan(places[i].offset, expected[i].values->size()),
                            *expected[i].values, halves_weights);
    }
}

}  // namespace

struct Loaded::Parts {
    Parts(const Compiled& compiled, std::size_t port_size) : program{compiled.program.size()}, ports{2 * port_size} {
        std::memcpy(program.data(), compiled.program.data(), compiled.program.size());
    }

    Pages program;
    Pages ports;
    std::array<std::byte*, 2> payloads{};
    std::optional<CpuNetwork> on_cpu;
    std::string source;
    WakerRelay no_one;
    std::unique_ptr<gpu::Gpu> gpu;
    gpu::Stage* stage = nullptr;
};

Loaded::Loaded(const Network& network, const Way& way) {
    Compiled compiled = compile_alone(network, way.halves_weights);
    if (way.backend == gpu::GpuBackend::CUDA && !way.cuda_architecture.empty()) {
        taken_from(gpu::count_devices(way.backend));
        compiled.program = taken_from(with_cuda_kernel(compiled, {{"nvcc", "-arch=" + way.cuda_architecture}}));
    }
    const std::size_t in = numbers_in(network.inputs);
    const std::size_t out = numbers_in(network.outputs);
    const auto bytes_for = [](std::size_t count) { return std::max<std::size_t>(count, 1) * sizeof(float); };
    const std::size_t port_size = round_up(bytes_for(std::max(in, out)), page_size());
    parts_ = std::make_unique<Parts>(compiled, port_size);
    Parts& parts = *parts_;
    parts.payloads = {parts.ports.data(), parts.ports.data() + port_size};
    inputs = {reinterpret_cast<float*>(parts.payloads[0]), in};
    outputs = {reinterpret_cast<float*>(parts.payloads[1]), out};
    if (way.backend == gpu::GpuBackend::HOST) {
        const int lanes = way.lanes > 0 ? way.lanes : cpu_lanes();
        parts.on_cpu.emplace(Program::in(parts.program.bytes()), lanes);
        device = fmt::format("one CPU core, {} numbers at a time", lanes);
        return;
    }
    parts.source = steps_source();
    const std::size_t pool_size =
        round_up(compiled.program.size() + compiled.memory + 2 * port_size + (1U << 20U), 1U << 20U);
    parts.gpu = taken_from(gpu::Gpu::open(way.backend, {.pool_size = pool_size, .opencl_source = parts.source}));
    static_cast<void>(parts.gpu->map(parts.ports.bytes()));  // or else the stage copies
    parts.stage = taken_from(parts.gpu->add_stage(
        {.name = "network",
         .ports = {{bytes_for(in), gpu::PortShape::Role::input, 4}, {bytes_for(out), gpu::PortShape::Role::output, 4}},
         .dispatch = way.dispatch,
         .on_completion = &parts.no_one},
        [&](gpu::Setup& setup) {
            return detail::make_stage(setup, parts.program.bytes(), {0, 1});
        }));
    taken_from(parts.stage->top_up());
    device = parts.gpu->traits().name;
    caveat = parts.stage->caveat();
}

Loaded::~Loaded() = default;

Duration Loaded::run() {
    const Time began = monotonic_now();
    if (parts_->on_cpu) {
        parts_->on_cpu->run(std::array<void*, 2>{parts_->payloads[0], parts_->payloads[1]});
        return monotonic_now() - began;
    }
    gpu::Stage& stage = *parts_->stage;
    const auto [sequence, is_awaited] = stage.ring(parts_->payloads);
    if (!is_awaited) taken_from(stage.top_up());
    while (!stage.done(sequence)) {
        const Duration waited = monotonic_now() - began;
        if (waited < 10ms) continue;
        taken_from(stage.check());
        taken_from(stage.top_up());
        if (waited > 60s) refuse("the device gave no answer in a minute", "see whether another program holds it");
        std::this_thread::sleep_for(100us);
    }
    stage.collect(sequence, parts_->payloads);
    const Duration taken = monotonic_now() - began;
    taken_from(stage.top_up());
    return taken;
}

void Deviation::add(const std::string& name, std::span<const float> got, std::span<const float> expected,
                    bool halves_weights) {
    float scale = 1;
    for (const float number : expected) scale = std::isfinite(number) ? std::max(scale, std::abs(number)) : scale;
    for (std::size_t i = 0; i < expected.size(); ++i) {
        if (got[i] == expected[i] || (std::isnan(got[i]) && std::isnan(expected[i]))) continue;
        const bool are_finite = std::isfinite(got[i]) && std::isfinite(expected[i]);
        const float error = are_finite ? std::abs(got[i] - expected[i]) : INFINITY;
        largest_error = std::max(largest_error, static_cast<double>(error));
        const bool is_near =
            are_finite && error <= 1e-3F * std::abs(expected[i]) + (halves_weights ? 1e-2F : 1e-5F) * scale;
        if (!is_near && mismatch.empty())
            mismatch = fmt::format("number {} in {} is {}, and should be {}", i, name, got[i], expected[i]);
    }
}

Trial try_network(const OnnxFile& file, const fs::path& folder, const Way& way, std::size_t samples) {
    Trial trial;
    std::optional<Loaded> loaded;
    for (const fs::path& data_set : data_sets_in(folder)) {
        const std::vector<Constant> examples = tensors_in(data_set, "input", file.graph.inputs.size());
        trial.network = lower(file, {}, examples);
        loaded.emplace(*trial.network, way);
        auto next = loaded->inputs.begin();
        for (const Constant& example : examples) {
            if (example.element == Element::real) next = std::ranges::copy(*example.values, next).out;
        }
        // Twice, since a run must leave nothing behind that changes the next.
        for (int run = 0; run < 2; ++run) {
            loaded->run();
            compare(trial, *loaded, data_set, way.halves_weights);
        }
        ++trial.data_sets;
    }
    trial.device = loaded->device;
    trial.caveat = loaded->caveat;
    for (const Time end = monotonic_now() + 10s; trial.times.size() < samples && monotonic_now() < end;) {
        std::this_thread::sleep_for(1ms);
        trial.times.push_back(loaded->run());
    }
    std::ranges::sort(trial.times);
    return trial;
}

Compiled compile_alone(const Network& network, bool halves_weights) {
    OutputBindings outputs;
    for (const Binding& binding : in_one_port(network.outputs, 1)) outputs.emplace_back(outputs.size(), binding);
    return taken_from(network.compile(in_one_port(network.inputs, 0), outputs, halves_weights));
}

}  // namespace executor::network
