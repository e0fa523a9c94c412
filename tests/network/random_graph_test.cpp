#include <gmock/gmock.h>

#include <cstring>
#include <thread>

#include "tests/network/ways.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/ends_with.hpp"
#include "tools/bench/graph_writer.hpp"

namespace executor::network {
namespace {

using bench::GraphWriter;
using test::must;

/// Adds random layers, each to the result of the last. It asks the compiler for their shapes; ONNX Runtime refuses a
/// graph for which it was wrong.
class RandomGraph : GraphWriter {
public:
    RandomGraph(unsigned seed, std::string path) : GraphWriter{seed, 13 + seed % 9}, path_{std::move(path)} {
        shape_ = {pick(1, 2)};
        for (std::int64_t axes = pick(1, 3); axes > 0; --axes) shape_.push_back(pick(3, axes == 1 ? 40 : 12));
        x_ = input("x", shape_);
        constexpr std::array layers{&RandomGraph::activate, &RandomGraph::combine,   &RandomGraph::multiply,
                                    &RandomGraph::convolve, &RandomGraph::pool,      &RandomGraph::normalise,
                                    &RandomGraph::reduce,   &RandomGraph::transpose, &RandomGraph::reshape,
                                    &RandomGraph::cut,      &RandomGraph::extend,    &RandomGraph::recur,
                                    &RandomGraph::attend};
        for (std::int64_t count = pick(3, 12); count > 0 && count_of(shape_) < 20'000; --count) {
            earlier_.emplace_back(x_, shape_);
            (this->*one_of(layers))();
            if (pick(0, 5) == 0) output("side" + std::to_string(count), x_);
            measure();
        }
        output("y", x_);
        save(path_);
    }

private:
    std::int64_t pick(std::int64_t first, std::int64_t last) {
        return first + static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(last - first + 1));
    }
    template <class List>
    auto one_of(const List& list) -> std::ranges::range_value_t<List> {
        return list[random() % list.size()];
    }
    std::string any(const std::vector<std::string>& names) { return one_of(names); }
    int flag() { return static_cast<int>(pick(0, 1)); }
    int any_axis() { return static_cast<int>(pick(0, std::ssize(shape_) - 1)); }
    [[nodiscard]] std::int64_t size(int axis) const { return shape_[static_cast<std::size_t>(axis)]; }
    [[nodiscard]] std::int64_t opset() const { return model.opset_import(0).version(); }

    void measure() {
        GraphWriter probe = *this;
        probe.output("probe", x_);
        shape_ = must(read_network(probe.save(path_), {}))->outputs.back().shape;
    }

    void activate() {
        std::vector<std::string> names{"Relu",      "Tanh",     "Sigmoid",  "Erf",         "Elu", "Selu",
                                       "LeakyRelu", "Softplus", "Softsign", "HardSigmoid", "Abs", "Neg"};
        if (opset() >= 18) names.insert(names.end(), {"HardSwish", "Mish"});
        x_ = opset() >= 20 && flag() == 0 ? node("Gelu", {x_}, {{"approximate", any({"none", "tanh"})}})
                                          : node(any(names), {x_});
    }

    /// With an earlier tensor, or with weights that are broadcast.
    void combine() {
        const auto [earlier, its_shape] = one_of(earlier_);
        Shape shape{shape_.begin() + any_axis(), shape_.end()};
        for (std::int64_t& each : shape) each = flag() == 0 ? 1 : each;
        const std::string other = its_shape == shape_ ? earlier : weights(shape, 1);
        const std::string operation = any({"Add", "Sub", "Mul", "Max", "Min", "Div"});
        std::vector operands{x_, other};
        if (flag() == 0) std::swap(operands[0], operands[1]);
        if (operation == "Div") operands[1] = node("Add", {node("Abs", {operands[1]}), weights({}, 0, 1)});
        x_ = node(operation, operands);
    }

    void multiply() { x_ = linear(x_, shape_.back(), one_of(std::array{1, 5, 16, 33, 64, 192, 256})); }

    void attend() {
        if (shape_.size() < 2 || shape_[shape_.size() - 2] > 64) return;
        Shape order(shape_.size());
        std::iota(order.begin(), order.end(), 0);
        std::swap(order.back(), order[order.size() - 2]);
        const std::string bounded = node("Tanh", {x_});
        const std::string scores = flag() == 0
                                       ? node("Einsum", {bounded, bounded}, {{"equation", "...ik, ...jk -> ...ij"}})
                                       : node("MatMul", {bounded, node("Transpose", {bounded}, {{"perm", order}})});
        x_ = node("MatMul", {node("Softmax", {node("Mul", {scores, weights({}, 0, 0.1F)})}), x_});
    }

    Attributes window(bool dilates) {
        Shape kernel;
        Shape strides;
        Shape dilations;
        Shape pads(2 * (shape_.size() - 2));
        for (std::size_t axis = 2; axis < shape_.size(); ++axis) {
            kernel.push_back(pick(1, std::min<std::int64_t>(shape_[axis], 4)));
            strides.push_back(pick(1, 3));
            dilations.push_back(dilates && 2 * kernel.back() <= shape_[axis] ? pick(1, 2) : 1);
            pads[axis - 2] = pick(0, kernel.back() / 2);
            pads[axis - 2 + pads.size() / 2] = pick(0, kernel.back() / 2);
        }
        Attributes attributes{{"kernel_shape", kernel}, {"strides", strides}, {"pads", pads}};
        if (dilates) attributes["dilations"] = dilations;
        return attributes;
    }

    void convolve() {
        if (shape_.size() < 3) return;
        Attributes attributes = window(true);
        const std::int64_t groups = one_of(std::array<std::int64_t, 3>{1, shape_[1] % 2 == 0 ? 2 : 1, shape_[1]});
        attributes["group"] = static_cast<int>(groups);
        Shape shape = std::get<Shape>(attributes["kernel_shape"]);
        shape.insert(shape.begin(), {groups * (groups > 2 ? pick(1, 2) : pick(1, 20)), shape_[1] / groups});
        const float spread = 1 / std::sqrt(static_cast<float>(count_of(shape)) / static_cast<float>(shape[0]));
        x_ = node("Conv", {x_, weights(shape, spread), flag() == 0 ? "" : weights({shape[0]}, 1)}, attributes);
        if (flag() == 0) return;
        // As most networks go on.
        measure();
        Shape tile{shape_.begin() + 2, shape_.end()};
        for (std::int64_t& each : tile) each = each % 3 == 0 ? 3 : std::min<std::int64_t>(each, 2);
        x_ = node("MaxPool", {node(any({"Relu", "Relu", "Neg"}), {x_})}, {{"kernel_shape", tile}, {"strides", tile}});
    }

    void pool() {
        if (shape_.size() < 3) return;
        const bool averages = flag() == 0;
        Attributes attributes = window(!averages || opset() >= 19);
        // If rounding up adds a window that starts beyond the input, ONNX Runtime drops it but has inferred it.
        const Shape& pads = std::get<Shape>(attributes["pads"]);
        bool may_round_up = true;
        for (std::size_t i = 0; i < pads.size() / 2; ++i) {
            may_round_up = may_round_up && std::get<Shape>(attributes["strides"])[i] + pads[pads.size() / 2 + i] <=
                                               std::get<Shape>(attributes["kernel_shape"])[i];
        }
        attributes["ceil_mode"] = may_round_up ? flag() : 0;
        // It also miscounts padding: before opset 19 when it rounds up, and from then on with two axes.
        if (averages && (opset() >= 19 ? shape_.size() == 3 : std::get<int>(attributes["ceil_mode"]) == 0))
            attributes["count_include_pad"] = flag();
        x_ = node(averages ? "AveragePool" : "MaxPool", {x_}, attributes);
    }

    void normalise() {
        const int axis = any_axis();
        const Shape rest{shape_.begin() + axis, shape_.end()};
        const auto for_channels = [&](float middle) { return weights({shape_[1]}, 0.5F, middle); };
        const std::int64_t kind = pick(0, 3);
        if (kind == 0 && opset() >= 17) {
            x_ = node("LayerNormalization", {x_, weights(rest, 1), weights(rest, 1)},
                      {{"axis", axis}, {"epsilon", 0.1F}});
        } else if (kind == 1 && shape_.size() > 2) {
            x_ = node("InstanceNormalization", {x_, for_channels(1), for_channels(0)}, {{"epsilon", 0.1F}});
        } else if (kind == 2 && shape_.size() > 1) {
            x_ = node("BatchNormalization", {x_, for_channels(1), for_channels(0), for_channels(0), for_channels(1)});
        } else {
            x_ = node(any({"Softmax", "LogSoftmax"}), {x_}, {{"axis", axis}});
        }
    }

    void reduce() {
        const std::string operation = any({"ReduceMean", "ReduceMax", "ReduceMin", "ReduceL2", "ReduceLogSumExp"});
        const Shape axes{any_axis()};
        const int keeps = shape_.size() == 1 ? 1 : flag();
        x_ = opset() >= 18 ? node(operation, {x_, integers(axes)}, {{"keepdims", keeps}})
                           : node(operation, {x_}, {{"keepdims", keeps}, {"axes", axes}});
    }

    void transpose() {
        Shape order(shape_.size());
        std::iota(order.begin(), order.end(), 0);
        for (std::int64_t& axis : order) std::swap(axis, order[static_cast<std::size_t>(any_axis())]);
        x_ = node("Transpose", {x_}, {{"perm", order}});
    }

    void reshape() {
        Shape shape(static_cast<std::size_t>(pick(2, 4)), 1);
        std::int64_t left = count_of(shape_);
        for (std::int64_t factor = 2; left > 1; factor += left % factor == 0 ? 0 : 1) {
            if (left % factor != 0) continue;
            shape[random() % shape.size()] *= factor;
            left /= factor;
        }
        x_ = node("Reshape", {x_, integers(shape)});
    }

    void cut() {
        const int axis = any_axis();
        const std::int64_t step = one_of(std::array{-2, -1, 1, 3});
        Shape indices(static_cast<std::size_t>(pick(1, 6)));
        for (std::int64_t& index : indices) index = pick(-size(axis), size(axis) - 1);
        x_ = flag() == 0 ? node("Gather", {x_, integers(indices)}, {{"axis", axis}})
                         : node("Slice", {x_, integers({indices[0]}), integers({step < 0 ? INT64_MIN : INT64_MAX}),
                                          integers({axis}), integers({step})});
    }

    void extend() {
        Shape pads(2 * shape_.size());
        for (std::size_t i = 0; i < pads.size(); ++i)
            pads[i] = pick(0, std::min<std::int64_t>(shape_[i % shape_.size()] - 1, 2));
        x_ = flag() == 0
                 ? node("Concat", {node("Sigmoid", {x_}), x_, weights(shape_, 1)}, {{"axis", any_axis()}})
                 : node("Pad", {x_, integers(pads), weights({}, 1)}, {{"mode", any({"constant", "reflect", "edge"})}});
    }

    void recur() {
        if (shape_.size() != 3 || shape_[0] > 16) return;
        const std::string kind = any({"LSTM", "GRU", "RNN"});
        const std::string direction = any({"forward", "reverse", "bidirectional"});
        const std::int64_t ways = direction == "bidirectional" ? 2 : 1;
        const std::int64_t hidden = pick(1, 40);
        const std::int64_t rows = hidden * (kind == "LSTM" ? 4 : (kind == "GRU" ? 3 : 1));
        Attributes attributes{{"hidden_size", static_cast<int>(hidden)}, {"direction", direction}};
        if (kind == "GRU") attributes["linear_before_reset"] = flag();
        const std::string layer = node(kind,
                                       {x_, weights({ways, rows, shape_[2]}, 0.2F), weights({ways, rows, hidden}, 0.2F),
                                        weights({ways, 2 * rows}, 0.5F), "", weights({ways, shape_[1], hidden}, 1)},
                                       attributes, 2);
        x_ = layer + (flag() == 0 ? "" : "+");
    }

    std::string path_;
    std::string x_;
    Shape shape_;
    std::vector<std::pair<std::string, Shape>> earlier_;
};

std::vector<float> floats_of(const std::string& path) {
    const std::string bytes = test::read_text(path);
    std::vector<float> floats(bytes.size() / sizeof(float));
    std::memcpy(floats.data(), bytes.data(), bytes.size());
    return floats;
}

std::string layers_of(const std::string& path) {
    std::string text;
    for (const GraphNode& node : read_onnx(path).graph.nodes) text += node.operation + " ";
    return text;
}

TEST_P(EveryWay, AgreesWithOnnxRuntimeOnRandomGraphs) {
    std::vector<std::string> command{test::build_folder() / "bin/executor-bench-onnxruntime", "0"};
    if (!std::filesystem::exists(command[0])) GTEST_SKIP() << "ONNX Runtime is not installed";
    const unsigned graphs = random_graphs() / thinning();
    const test::TempDir folder;
    for (unsigned i = 0; i < graphs; ++i) {
        const unsigned seed = 100'000 * static_cast<unsigned>(GetParam().lanes) + i;
        const RandomGraph written{seed, command.emplace_back(folder / std::to_string(seed))};
    }
    ASSERT_THAT(test::run(command), test::ends_with(0));
    for (const std::string& path : std::span{command}.subspan(2)) {
        Way way = GetParam();
        way.halves_weights = path.ends_with('7');
        Loaded loaded{*must(read_network(path, {})), way};
        const std::vector<float> expected = floats_of(path + ".out");
        ASSERT_EQ(loaded.outputs.size(), expected.size()) << path;
        loaded.run();
        std::ranges::copy(floats_of(path + ".in"), loaded.inputs.begin());
        loaded.run();
        Deviation deviation;
        deviation.add(path, loaded.outputs, expected, way.halves_weights);
        EXPECT_EQ(deviation.mismatch, "") << layers_of(path);
    }
}

/// Unlike most random graphs, these are worth many blocks on CUDA.
TEST_P(EveryWay, AgreesWithTheNarrowestVectorsOnTheBenchmarksNetworks) {
    if (GetParam().lanes == 4 || GetParam().backend == gpu::GpuBackend::OPENCL)
        GTEST_SKIP() << "this is for wider vectors and CUDA";
    for (const char* name : {"mlp.onnx", "lstm.onnx", "cnn.onnx", "attention.onnx"}) {
        const auto network = must(read_network(test::build_folder() / "tools/bench/networks" / name, {}));
        Loaded loaded{*network, GetParam()};
        Loaded plain{*network, {.lanes = 4}};
        Deviation deviation;
        float phase = 0;
        for (int sample = 0; sample < 5; ++sample) {
            for (float& number : plain.inputs) number = std::sin(phase += 0.7F);
            std::ranges::copy(plain.inputs, loaded.inputs.begin());
            loaded.run();
            plain.run();
            deviation.add(name, loaded.outputs, plain.outputs, false);
        }
        EXPECT_EQ(deviation.mismatch, "");
    }
}

TEST(Network, AllocatesNothingWhileItRunsOnTheCpu) {
    if (!test::AllocationWatch::is_possible()) GTEST_SKIP() << "a sanitizer has replaced the allocator";
    const test::TempDir folder;
    std::thread{[&] {
        ::pthread_setname_np(::pthread_self(), "network");
        for (unsigned seed = 0; seed < 20; ++seed) {
            const RandomGraph written{seed, folder / "graph"};
            Loaded loaded{*must(read_network(folder / "graph", {})), {}};
            const test::AllocationWatch watch{{"network"}};
            loaded.run();
            EXPECT_THAT(watch.counts(), testing::IsEmpty());
        }
    }}.join();
}

}  // namespace
}  // namespace executor::network
