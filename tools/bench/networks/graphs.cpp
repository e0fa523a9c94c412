// Writes the four networks of executor-bench into the folder that it is given.
#include <numbers>

#include "tools/bench/graph_writer.hpp"

namespace {

using executor::bench::GraphWriter;
using executor::network::Shape;

/// 100, 256, 256, 256, 4.
void write_mlp(GraphWriter& g) {
    std::string x = g.node("Relu", {g.linear(g.input("x", {1, 100}), 100, 256)});
    x = g.node("Relu", {g.linear(x, 256, 256)});
    g.output("y", g.linear(g.node("Tanh", {g.linear(x, 256, 256)}), 256, 4));
}

/// One time step of two layers of 192.
void write_lstm(GraphWriter& g) {
    std::string x = g.input("x", {1, 1, 100});
    for (const std::int64_t width : {100, 192}) {
        const std::string h = g.input("h_" + std::to_string(width), {1, 1, 192});
        const std::string c = g.input("c_" + std::to_string(width), {1, 1, 192});
        const std::string layer = g.node("LSTM",
                                         {x, g.weights({1, 768, width}, 0.07F), g.weights({1, 768, 192}, 0.07F),
                                          g.weights({1, 1536}, 0.07F), "", h, c},
                                         {{"hidden_size", 192}}, 3);
        g.output(h + "_next", x = layer + "+");
        g.output(c + "_next", layer + "++");
    }
    g.output("y", g.node("Sigmoid", {g.linear(x, 192, 2)}));
}

/// Three convolutions of 3 x 3 on 128 x 64.
void write_cnn(GraphWriter& g) {
    const auto convolve = [&](const std::string& x, std::int64_t from, std::int64_t to, std::int64_t stride) {
        return g.node("Relu", {g.node("Conv", {x, g.weights({to, from, 3, 3}, 0.15F), g.weights({to}, 0.1F)},
                                      {{"pads", Shape(4, 1)}, {"strides", Shape(2, stride)}})});
    };
    std::string x = convolve(g.input("x", {1, 1, 128, 64}), 1, 16, 1);
    x = g.node("MaxPool", {x}, {{"kernel_shape", Shape{2, 2}}, {"strides", Shape{2, 2}}});
    x = g.node("GlobalAveragePool", {convolve(convolve(x, 16, 32, 2), 32, 64, 2)});
    g.output("y", g.node("Softmax", {g.linear(g.node("Flatten", {x}), 64, 5)}));
}

/// Three encoder layers, 96 wide with 4 heads, on 16 tokens.
void write_attention(GraphWriter& g) {
    const auto normalised = [&](const std::string& x) {
        return g.node("LayerNormalization", {x, g.weights({96}, 0.1F, 1), g.weights({96}, 0.1F)});
    };
    const auto times = [&](const std::string& x, float factor) { return g.node("Mul", {x, g.weights({}, 0, factor)}); };
    std::string x = g.linear(g.input("x", {1, 16, 8}), 8, 96);
    for (int layer = 0; layer < 3; ++layer) {
        const std::string all = g.node("Split", {g.linear(normalised(x), 96, 288)}, {{"axis", 2}}, 3);
        const auto heads = [&](const char* part, const Shape& order) {
            return g.node("Transpose", {g.node("Reshape", {all + part, g.integers({1, 16, 4, 24})})},
                          {{"perm", order}});
        };
        const std::string scores = times(g.node("MatMul", {heads("", {0, 2, 1, 3}), heads("+", {0, 2, 3, 1})}), 0.2F);
        std::string mixed = g.node("MatMul", {g.node("Softmax", {scores}), heads("++", {0, 2, 1, 3})});
        mixed =
            g.node("Reshape", {g.node("Transpose", {mixed}, {{"perm", Shape{0, 2, 1, 3}}}), g.integers({1, 16, 96})});
        x = g.node("Add", {x, g.linear(mixed, 96, 96)});
        const std::string wide = g.linear(normalised(x), 96, 192);
        const std::string curve =
            g.node("Erf", {g.node("Div", {wide, g.weights({}, 0, std::numbers::sqrt2_v<float>)})});
        const std::string gelu = times(g.node("Mul", {wide, g.node("Add", {curve, g.weights({}, 0, 1)})}), 0.5F);
        x = g.node("Add", {x, g.linear(gelu, 192, 96)});
    }
    g.output("y", g.linear(x, 96, 12));
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 2) return 2;
    for (const auto& [name, write] : {std::pair<const char*, void (*)(GraphWriter&)>{"mlp.onnx", write_mlp},
                                      {"lstm.onnx", write_lstm},
                                      {"cnn.onnx", write_cnn},
                                      {"attention.onnx", write_attention}}) {
        GraphWriter graph;
        write(graph);
        graph.save(std::filesystem::path{argv[1]} / name);
    }
} catch (const std::exception&) {
    return 1;
}
