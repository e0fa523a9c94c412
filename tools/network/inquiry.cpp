#include <cmath>

#include "src/support/backend_names.hpp"
#include "src/support/exit_status.hpp"
#include "src/support/table.hpp"
#include "tools/network/lower.hpp"
#include "tools/network/refusal.hpp"
#include "tools/network/trial.hpp"

namespace executor::network {
namespace {

Dimensions dimensions_of(const std::vector<std::string>& assignments) {
    Dimensions dimensions;
    for (std::string_view size : assignments) {
        const std::string name{take_until(size, '=')};
        dimensions[name] = parse_number<std::int64_t>(size).value_or(0);
        if (dimensions[name] <= 0)
            refuse(fmt::format("the axis '{}' gets no size", excerpt(name)), "write --dimension batch=4");
    }
    return dimensions;
}

Duration percentile(const Trial& trial, std::size_t percent) {
    return trial.times[(trial.times.size() - 1) * percent / 100];
}

std::string in_words(const Trial& trial, const Compiled& compiled) {
    const Network& network = *trial.network;
    Table tensors{"tensor", "is an", "shape"};
    for (const auto& [name, shape] : network.inputs) tensors.add(excerpt(name), "input", text_of(shape));
    for (const auto& [name, shape] : network.outputs) tensors.add(excerpt(name), "output", text_of(shape));
    std::vector<std::string> operators;
    for (const auto& [name, count] : network.operators) operators.push_back(fmt::format("{} {}", count, name));
    std::string text = fmt::format(
        "opset {}: {}\n{}\n{} weights; the program takes {}, and {} of memory\n{} steps with {} operations for a "
        "sample\n",
        network.opset, fmt::join(operators, ", "), tensors.text(), compiled.weights,
        format_size(compiled.program.size()), format_size(compiled.memory), compiled.steps, compiled.operations);
    if (trial.data_sets == 0) return text;
    return text + fmt::format(
                      "\non {}:\nthe largest error in {} data sets is {:.2g}\na sample a millisecond takes {} at p50, "
                      "{} at p99, and {} at most\n",
                      trial.device, trial.data_sets, trial.deviation.largest_error,
                      format_duration(percentile(trial, 50)), format_duration(percentile(trial, 99)),
                      format_duration(percentile(trial, 100)));
}

std::string json_of(const Trial& trial, const Compiled& compiled) {
    const Network& network = *trial.network;
    const auto shapes = [](const std::vector<Terminal>& terminals) {
        std::vector<std::string> members;
        for (const auto& [name, shape] : terminals) members.push_back(json_quoted(name) + ": " + text_of(shape));
        return fmt::to_string(fmt::join(members, ", "));
    };
    std::vector<std::string> operators;
    for (const auto& [name, count] : network.operators) operators.push_back(fmt::format("\"{}\": {}", name, count));
    std::string text = fmt::format(
        R"({{"opset": {}, "inputs": {{{}}}, "outputs": {{{}}}, "operators": {{{}}}, "weights": {}, "program_bytes": {}, )"
        R"("memory_bytes": {}, "steps": {}, "operations": {})",
        network.opset, shapes(network.inputs), shapes(network.outputs), fmt::join(operators, ", "), compiled.weights,
        compiled.program.size(), compiled.memory, compiled.steps, compiled.operations);
    if (trial.data_sets == 0) return text + "}\n";
    const double error = trial.deviation.largest_error;
    return text +
           fmt::format(
               R"(, "device": {}, "data_sets": {}, "matches": {}, "largest_error": {}, "p50_us": {}, "p99_us": {}, "max_us": {}}})"
               "\n",
               json_quoted(trial.device), trial.data_sets, trial.deviation.mismatch.empty(),
               std::isfinite(error) ? fmt::to_string(error) : "null",
               percentile(trial, 50) / std::chrono::duration<double, std::micro>{1},
               percentile(trial, 99) / std::chrono::duration<double, std::micro>{1},
               percentile(trial, 100) / std::chrono::duration<double, std::micro>{1});
}

}  // namespace

int answer(const Inquiry& inquiry) {
    const Result<int> status = unless_refused(inquiry.file, [&] {
        const Way way{gpu::backend_named(inquiry.backend).value(),
                      value_in(gpu::dispatch_names, inquiry.dispatch).value(), inquiry.weights == "fp16"};
        const OnnxFile file = read_onnx(inquiry.file);
        const Trial trial = inquiry.data_sets.empty() ? Trial{lower(file, dimensions_of(inquiry.dimensions))}
                                                      : try_network(file, inquiry.data_sets, way, inquiry.samples);
        const Compiled compiled = compile_alone(*trial.network, way.halves_weights);
        fmt::print("{}", inquiry.json ? json_of(trial, compiled) : in_words(trial, compiled));
        std::fflush(stdout);
        if (!trial.caveat.empty()) fmt::print(stderr, "note: {}\n", trial.caveat);
        if (trial.deviation.mismatch.empty()) return exit_fine;
        return complain({trial.deviation.mismatch, way.halves_weights
                                                       ? "try it with fp32 weights"
                                                       : "check that this data is from this network, in eval() mode"});
    });
    return status ? *status : complain(status.error());
}

}  // namespace executor::network
