#include "tools/bench/networks/on_cuda.hpp"

#include <fmt/format.h>

#include <cstring>
#include <future>

#include <executor/runtime/detail/network.hpp>

#include "src/core/memory.hpp"
#include "tools/bench/networks/exam.hpp"
#include "tools/bench/networks/plain_networks.hpp"
#include "tools/bench/sides.hpp"
#include "tools/model/model.hpp"
#include "tools/network/trial.hpp"

namespace executor::bench {
namespace {

using namespace std::chrono_literals;
using runtime::detail::TaskConfig;

struct Subject {
    std::string name;
    Duration p50;
    Duration p99;
    bool has_state = false;
};

/// The last inputs and the first outputs of the LSTM are its state.
void set_exam(const Subject& subject, const network::Network& network) {
    network::Loaded on_cpu{network, {}};
    const auto size = [](const network::Terminal& tensor) { return network::count_of(tensor.shape); };
    exam = {std::vector<float>(static_cast<std::size_t>(size(network.inputs[0]))), {}};
    for (float phase = 0; float& number : exam.question) number = std::sin(phase += 0.7F);
    const auto state = std::ranges::copy(exam.question, on_cpu.inputs.begin()).out;
    // The state has settled by then.
    for (int i = 0; i < (subject.has_state ? 200 : 1); ++i) {
        on_cpu.run();
        const auto answer = on_cpu.outputs.end() - size(network.outputs.back());
        exam.answers.emplace_back(answer, on_cpu.outputs.end());
        std::copy(on_cpu.outputs.begin(), answer, state);
    }
}

std::vector<std::vector<float>> weights_in(const std::filesystem::path& file) {
    const auto constants = network::read_onnx(file).graph.constants;
    std::vector<std::vector<float>> weights;
    for (std::size_t i = 1; i <= constants.size(); ++i) {
        const network::Constant& constant = constants.at("c" + std::to_string(i));
        if (constant.element == network::Element::real && !constant.shape.empty()) weights.push_back(*constant.values);
    }
    return weights;
}

std::span<const std::byte> program_in_use;

/// As the generated one, but for its program.
template <std::int8_t... Ports>
std::unique_ptr<gpu::detail::IStageCode> make_in_use(gpu::Setup& setup, runtime::detail::Values /*values*/) {
    return network::detail::make_stage(setup, program_in_use, {Ports...});
}

Variant variant_of(const Subject& subject, const std::string& program, gpu::detail::Dispatch dispatch) {
    const auto pages = std::make_shared<Pages>(program.size());
    std::memcpy(pages->data(), program.data(), program.size());
    return {runtime::detail::generated_system, subject.name, [&subject, pages, dispatch](TaskConfig& stage) {
                program_in_use = pages->bytes();
                stage.make_stage = subject.has_state ? make_in_use<0, 1, 2, 3> : make_in_use<0, 1>;
                stage.dispatch = dispatch;
            }};
}

Result<void> report_subject(const Report& report, const std::string& note, const Subject& subject,
                            const network::Compiled& compiled) {
    using gpu::detail::Dispatch;
    const auto compile = [&](const char* architecture) {
        return network::with_cuda_kernel(compiled, {{"nvcc", architecture}});
    };
    auto compiling = std::async(compile, "-arch=native");
    const auto for_orin = compile("-arch=compute_87");
    const auto native = compiling.get();
    EXECUTOR_TRY(native);
    EXECUTOR_TRY(for_orin);
    const std::filesystem::path file = bench_networks() / (subject.name + ".onnx");
    const auto network = network::read_network(file, {});
    EXECUTOR_TRY(network);
    set_exam(subject, **network);
    const Bare plain{runtime::detail::generated_system,
                     [&, weights = weights_in(file)] { return make_plain_network(subject.name, weights); }};

    const Comparison resident = counted(alternate(1, variant_of(subject, *native, Dispatch::resident), plain));
    const auto row = [&](const char* way, const Comparison& comparison, const std::vector<Goal>& goals) {
        report_latency(report,
                       {.name = subject.name + way, .baseline_name = "plain kernels as a CUDA graph", .note = note},
                       comparison, goals);
    };
    const auto within = [](Duration LatencySummary::*percentile, Duration limit) {
        return Goal{percentile, fmt::format("at most {} us", limit / 1us),
                    [=](Duration ours, Duration) { return ours <= limit; }};
    };
    const auto beside = [&](const Variant& variant) { return counted({once(variant), resident.baseline}); };
    row(", resident", resident, {within(&LatencySummary::p50, subject.p50), within(&LatencySummary::p99, subject.p99)});
    row(", resident, against the graph", resident, {at_most(&LatencySummary::p50, 0.2)});
    row(", armed", beside(variant_of(subject, *native, Dispatch::armed)), {});
    row(", resident, the kernel for sm_87", beside(variant_of(subject, *for_orin, Dispatch::resident)), {});
    return {};
}

}  // namespace

Result<void> report_networks_on_cuda(const Report& report, const std::string& note) {
    model::Diagnostics diagnostics;
    const auto system =
        model::read_system(bench_networks() / "system.yaml", model::data_folder() / "targets", diagnostics);
    if (!system) return Error{diagnostics.text(), "build the whole project"};
    for (const Subject& subject :
         {Subject{"mlp", 7us, 14us}, {"lstm", 8us, 15us, true}, {"cnn", 20us, 30us}, {"attention", 30us, 45us}}) {
        const auto stage = std::ranges::find(system->tasks, subject.name + "_stage", &model::Task::name);
        EXECUTOR_TRY(report_subject(report, note, subject, *stage->network));
    }
    return {};
}

}  // namespace executor::bench
