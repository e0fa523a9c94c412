#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <thread>

#include "src/support/file.hpp"
#include "src/support/scratch.hpp"
#include "tools/bench/child.hpp"
#include "tools/bench/comparison.hpp"
#include "tools/bench/networks/on_cuda.hpp"
#include "tools/bench/stats_file.hpp"
#include "tools/network/trial.hpp"

namespace executor::bench {
namespace {

#ifdef EXECUTOR_HAS_ONNX_RUNTIME

Result<std::vector<float>> floats_in(const std::string& path) {
    const auto bytes = read_file(path, std::size_t{1} << 28U);
    EXECUTOR_TRY(bytes);
    std::vector<float> floats(bytes->size() / sizeof(float));
    std::memcpy(floats.data(), bytes->data(), floats.size() * sizeof(float));
    return floats;
}

Result<void> report_network(const Report& report, const std::string& name, const std::string& path) {
    constexpr int block = 300;
    const auto read = network::read_network(path, {});
    EXECUTOR_TRY(read);
    network::Loaded ours{**read, {}};
    const auto baseline = [&](Samples& samples) {
        if (!Child{{"bin/executor-bench-onnxruntime", std::to_string(block), path}}.succeeds())
            throw std::runtime_error{"ONNX Runtime cannot run " + name};
        std::ifstream times{path + ".times"};
        for (std::int64_t time = 0; times >> time;) samples.emplace_back(time);
    };
    Samples unused;
    baseline(unused);
    const auto inputs = floats_in(path + ".in");
    const auto expected = floats_in(path + ".out");
    EXECUTOR_TRY(inputs);
    EXECUTOR_TRY(expected);
    std::ranges::copy(*inputs, ours.inputs.begin());
    const auto our_block = [&](Samples& samples) {
        for (int i = 0; i < block; ++i) {
            std::this_thread::sleep_for(std::chrono::milliseconds{1});
            samples.push_back(ours.run());
        }
    };
    Comparison comparison = alternate(5, our_block, baseline);
    comparison.our_cpu = comparison.baseline_cpu = 0;  // the baseline is another process, and neither spins
    network::Deviation deviation;
    deviation.add(name, ours.outputs, *expected, false);
    if (!deviation.mismatch.empty()) return Error{deviation.mismatch};
    report_latency(report,
                   {.name = name + " on one core",
                    .baseline_name = "ONNX Runtime from C++",
                    .note = fmt::format("a sample every 1 ms, fp32; {}; {}", ours.device, describe_cpu())},
                   comparison, {at_most(&LatencySummary::p50, 1)});
    return {};
}

Result<void> report_on_cpu(const Settings& settings, const Report& report) {
    const Scratch folder;
    const auto report_file = [&](const std::string& name, const std::filesystem::path& file) {
        // The baseline writes beside it.
        std::filesystem::remove(folder / "own.onnx");
        std::filesystem::copy_file(file, folder / "own.onnx");
        return report_network(report, name, folder / "own.onnx");
    };
    for (const std::filesystem::path& file : settings.networks) EXECUTOR_TRY(report_file(file, file));
    if (!settings.networks.empty()) return {};
    for (const std::string name : {"mlp", "lstm", "cnn", "attention"})
        EXECUTOR_TRY(report_file(name, bench_networks() / (name + ".onnx")));
    return {};
}

#else

Result<void> report_on_cpu(const Settings& /*settings*/, const Report& report) {
    report({.name = "networks on one core", .note = "needs ONNX and ONNX Runtime: run tools/test, and build again"});
    return {};
}

#endif

/// The example, as a user runs it. The baseline is its network's stage alone.
[[maybe_unused]] Comparison measure_charge(Duration length) {
    using namespace std::chrono_literals;
    const Scratch folder;
    std::ofstream log{folder / "pack.log"};
    for (Duration cycle = 100ms; cycle < length; cycle += 100ms) {
        // The pack's message and the three of its cells, back to back.
        for (int i = 0; i < 4; ++i)
            log << fmt::format("({:.6f}) can0 20{}#{}\n", 1 + (cycle + i * 250us) / 1.0s, i,
                               i == 0 ? "000041" : "D80ED80ED80ED80E");
    }
    log.close();
    if (!Child{{"examples/charge", "--replay", folder / "pack.log", "--speed", "1", "--best-effort", "--backend",
                "cuda", "--stats", folder / "stats.json"}}
             .succeeds())
        throw std::runtime_error{"the example 'charge' failed"};
    const auto stats = nlohmann::json::parse(std::ifstream{folder / "stats.json"});
    return chain_beside_stage(stats, "charge", "estimate");
}

}  // namespace

Result<void> run_networks_suite(const Settings& settings, const Report& report) {
    EXECUTOR_TRY(report_on_cpu(settings, report));
    if (!settings.networks.empty()) return {};
    const auto machine = describe_cuda();
#ifdef EXECUTOR_HAS_NETWORKS_ON_CUDA
    if (machine) {
        report_latency(report,
                       {.name = "charge, frame to frame",
                        .baseline_name = "its GPU stage alone",
                        .note = "a scan every 100 ms; " + *machine},
                       measure_charge(settings.length / 3), {});
        return report_networks_on_cuda(report, "a sample every 1 ms, fp32; " + *machine);
    }
#endif
    report({.name = "networks on CUDA", .note = machine ? "needs ONNX" : machine.error().message});
    return {};
}

}  // namespace executor::bench
