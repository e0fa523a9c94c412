#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "tests/network/ways.hpp"
#include "tests/support/process.hpp"
#include "tools/network/lower.hpp"
#include "tools/network/refusal.hpp"

namespace executor::network {
namespace {

namespace fs = std::filesystem;

/// Nothing if it has an operator, an opset or a type that the manual does not claim.
std::optional<OnnxFile> read_if_claimed(const fs::path& folder) {
    const auto file = unless_refused(folder, [&] { return read_onnx(folder / "model.onnx"); });
    if (!file || file->opset > 21) return std::nullopt;
    static const std::vector<std::string> operators = supported_operators();
    const auto is_claimed = [](const GraphNode& node) { return std::ranges::count(operators, node.operation) > 0; };
    const auto is_float = [](const Declaration& tensor) { return tensor.type == "float32"; };
    const auto is_read = [&](const Declaration& tensor) {
        return is_float(tensor) || tensor.type == "int64" || tensor.type == "int32" || tensor.type == "bool";
    };
    const Graph& graph = file->graph;
    return std::ranges::all_of(graph.nodes, is_claimed) && std::ranges::all_of(graph.inputs, is_read) &&
                   std::ranges::all_of(graph.outputs, is_float)
               ? std::optional{*file}
               : std::nullopt;
}

TEST_P(EveryWay, PassesOnnxsOwnTests) {
    if (!fs::exists(onnx_suite())) GTEST_SKIP() << "libonnx-testdata is not installed";
    unsigned cases = 0;
    for (const fs::path& folder : std::set<fs::path>{fs::directory_iterator{onnx_suite()}, {}}) {
        const auto file = read_if_claimed(folder);
        if (!file || cases++ % thinning() != 0) continue;
        const auto trial = unless_refused(folder, [&] { return try_network(*file, folder, GetParam(), 0); });
        if (trial) {
            EXPECT_EQ(trial->deviation.mismatch, "") << folder;
        } else {
            EXPECT_THAT(trial.error().message,
                        testing::ContainsRegex("set to train|batch_dims|its 'reduction'|the If node .* operator is not "
                                               "supported|it has opset ([1-9]|1[0-2])$"));
        }
    }
    EXPECT_GT(cases, 350U);
    RecordProperty("cases", static_cast<int>(cases));
}

INSTANTIATE_TEST_SUITE_P(Networks, EveryWay,
                         testing::Values(Way{.lanes = 4}, Way{.lanes = 8}, Way{.lanes = 16},
                                         Way{gpu::GpuBackend::OPENCL}, Way{gpu::GpuBackend::CUDA},
                                         Way{.backend = gpu::GpuBackend::CUDA, .cuda_architecture = "compute_87"},
                                         Way{.backend = gpu::GpuBackend::CUDA, .cuda_architecture = ""}),
                         testing::PrintToStringParamName());

TEST(NetworkManual, ListsEveryOperator) {
    const std::string page = test::read_text(test::source_folder() / "docs/networks.md");
    for (const std::string& name : supported_operators()) EXPECT_THAT(page, testing::HasSubstr("`" + name + "`"));
}

TEST(NetworkArithmetic, IsAsNearAsItsCommentSays) {
    for (int i = -90'000; i < 88'720; i += 7) {
        const float x = static_cast<float>(i) / 1000;
        const auto near = [](float ours, double exact) { return std::abs(static_cast<double>(ours) - exact); };
        const auto wide = static_cast<double>(x);
        ASSERT_LE(near(executor_exp_of(x), std::exp(wide)), 3e-7 * std::exp(wide) + 3e-38) << x;
        ASSERT_LE(near(executor_tanh_of(x / 8), std::tanh(wide / 8)), 3e-7) << x;
        ASSERT_LE(near(executor_erf_of(x / 16), std::erf(wide / 16)), 5e-7) << x;
    }
    EXPECT_EQ(executor_exp_of(-INFINITY), 0);
    EXPECT_EQ(executor_exp_of(INFINITY), INFINITY);
    EXPECT_EQ(executor_tanh_of(-INFINITY), -1);
    EXPECT_EQ(executor_erf_of(INFINITY), 1);
}

TEST(NetworkArithmetic, HidesNoNan) {
    for (int operation = executor_add; operation < executor_store; ++operation) {
        if (operation >= executor_less && operation <= executor_keep_if) continue;
        EXPECT_TRUE(std::isnan(executor_apply(operation, NAN, 2))) << operation;
        EXPECT_TRUE(operation > executor_minimum || std::isnan(executor_apply(operation, 2, NAN))) << operation;
    }
}

}  // namespace
}  // namespace executor::network
