#include "tools/network/refusal.hpp"
#include "tests/network/ways.hpp"
#include "tests/support/ends_with.hpp"
#include "tools/bench/graph_writer.hpp"

namespace executor::network {
namespace {

using bench::GraphWriter;
using test::ends_with;

class NetworkFile : public testing::Test {
protected:
    [[nodiscard]] static test::Finished describe(const std::string& path, std::vector<std::string> flags = {}) {
        flags.insert(flags.begin(), {test::build_folder() / "bin/executor-gen", "network", path});
        return test::run(flags);
    }
    [[nodiscard]] test::Finished with_output(const std::string& tensor, const std::vector<std::string>& flags = {}) {
        GraphWriter whole = g_;
        whole.output("y", tensor);
        return describe(whole.save(folder_ / "net.onnx"), flags);
    }

    void write_tensor(const std::string& name, const std::vector<float>& values) const {
        onnx::TensorProto tensor;
        tensor.set_data_type(onnx::TensorProto::FLOAT);
        tensor.add_dims(1);
        tensor.add_dims(std::ssize(values));
        tensor.mutable_float_data()->Add(values.begin(), values.end());
        std::filesystem::create_directory(folder_ / "test_data_set_0");
        folder_.write("test_data_set_0/" + name, tensor.SerializeAsString());
    }

    /// Moves the first weights, which are three, to that file from its fifth byte on.
    void put_outside(const std::string& location) {
        onnx::TensorProto& tensor = *g_.model.mutable_graph()->mutable_initializer(0);
        tensor.clear_float_data();
        tensor.clear_external_data();
        tensor.set_data_location(onnx::TensorProto::EXTERNAL);
        for (const auto& [key, value] : {std::pair{"location", location.c_str()}, {"offset", "4"}, {"length", "12"}}) {
            tensor.add_external_data()->set_key(key);
            tensor.mutable_external_data()->rbegin()->set_value(value);
        }
    }

    onnx::TypeProto_Tensor& input_type() {
        return *g_.model.mutable_graph()->mutable_input(0)->mutable_type()->mutable_tensor_type();
    }

    test::TempDir folder_;
    GraphWriter g_;
    std::string x_ = g_.input("x", {1, 3});
};

TEST_F(NetworkFile, IsDescribedWithItsLayersFused) {
    EXPECT_THAT(
        with_output(g_.node("Relu", {g_.linear(x_, 3, 4)}), {"--json"}),
        ends_with(0, R"("inputs": {"x": [1, 3]}, "outputs": {"y": [1, 4]})", R"("weights": 16,)", R"("steps": 1,)"));
}

TEST_F(NetworkFile, HasOneStepForAConvolutionWithItsPooling) {
    const std::string features = g_.node("Conv", {g_.input("image", {1, 1, 10, 14}), g_.weights({8, 1, 3, 3}, 1)});
    EXPECT_THAT(with_output(g_.node("MaxPool", {g_.node("Relu", {features})},
                                    {{"kernel_shape", Shape{2, 2}}, {"strides", Shape{2, 2}}})),
                ends_with(0, "\n1 steps"));
}

TEST_F(NetworkFile, IsRightAtTheEdgesOfItsOperators) {
    const auto result_of = [&](const std::string& tensor, const std::array<float, 3>& x) {
        GraphWriter whole = g_;
        whole.output("y", tensor);
        Loaded loaded{*test::must(read_network(whole.save(folder_ / "net.onnx"), {})), {}};
        std::ranges::copy(x, loaded.inputs.begin());
        loaded.run();
        return std::vector(loaded.outputs.begin(), loaded.outputs.end());
    };
    using testing::ElementsAre;
    const std::string tenth = g_.weights({}, 0, 0.1F);
    EXPECT_THAT(result_of(g_.node("Mod", {x_, tenth}, {{"fmod", 1}}), {1, 1e6, -1}),
                ElementsAre(std::fmod(1.0F, 0.1F), std::fmod(1e6F, 0.1F), std::fmod(-1.0F, 0.1F)));
    EXPECT_THAT(result_of(g_.node("Log", {g_.node("Softplus", {x_})}), {-20, -20, -20}),
                testing::Each(testing::FloatEq(-20)));
    EXPECT_THAT(result_of(g_.node("Sign", {x_}), {NAN, -1e-30F, 0}), ElementsAre(testing::IsNan(), -1, 0));
    EXPECT_THAT(result_of(g_.node("ReduceLogSumExp", {x_}), {-INFINITY, -INFINITY, -INFINITY}), ElementsAre(-INFINITY));
    const std::string truth = g_.node("CastLike", {x_, g_.node("Less", {tenth, tenth})});
    EXPECT_THAT(result_of(g_.node("Cast", {truth}, {{"to", 1}}), {0.5, -3, 0}), ElementsAre(1, 1, 0));
}

TEST_F(NetworkFile, IsTriedOnItsDataWithItsExternalWeights) {
    const std::string sum = g_.node("Add", {x_, g_.weights({3}, 1)});
    const std::array<float, 4> stored{9, 10, 20, 30};
    folder_.write("net.data", {reinterpret_cast<const char*>(stored.data()), sizeof stored});
    put_outside("net.data");
    const std::vector<std::string> flags{"--try", folder_ / "", "--json"};
    EXPECT_THAT(with_output(sum, flags), ends_with(1, "it has no test_data_set_* folder"));
    write_tensor("input_0.pb", {1, 2, 3});
    write_tensor("output_0.pb", {11, 22, 33});
    EXPECT_THAT(with_output(sum, flags), ends_with(0, R"("largest_error": 0, "p50_us": )"));
    write_tensor("output_0.pb", {11, 22.5, 33});
    EXPECT_THAT(with_output(sum, flags), ends_with(1, R"("largest_error": 0.5)",
                                                   "number 1 in 'y' of test_data_set_0 is 22, and should be 22.5"));
    write_tensor("output_0.pb", {11, NAN, 33});
    EXPECT_THAT(with_output(sum, flags), ends_with(1, R"("largest_error": null)"));
    write_tensor("input_0.pb", {1, 2});
    EXPECT_THAT(with_output(sum, flags), ends_with(1, "the input 'x' is [1, 3], and its test data [1, 2]"));
}

TEST_F(NetworkFile, TakesWeightsOnlyFromWholeFilesBesideIt) {
    const std::string sum = g_.node("Add", {x_, g_.weights({3}, 1)});
    const std::string absolute = folder_.write("short.data", "0123456789");
    const test::TempDir elsewhere;
    std::filesystem::create_symlink(elsewhere.write("other", std::string(16, 'x')), folder_ / "link.data");
    for (const auto& [location, message] :
         {std::pair<std::string, std::string>{"gone.data", "copy that file with the network"},
          {"short.data", "'short.data' ends before the tensor 'c1' does"},
          {"a/../../short.data", "lie in the network's folder"},
          {absolute, "lie in the network's folder"},
          {"link.data", "lie in the network's folder"}}) {
        put_outside(location);
        EXPECT_THAT(with_output(sum), ends_with(1, message));
    }
}

TEST_F(NetworkFile, NamesTheNodeThatItCannotRun) {
    const GraphWriter plain = g_;
    const auto refuses = [&](const std::string& tensor, const char* cause, const char* remedy) {
        EXPECT_THAT(with_output(tensor), ends_with(1, cause, remedy));
        g_ = plain;
    };
    refuses(g_.node("NonZero", {x_}), "the NonZero node 'n1': this operator is not supported", "a task of its own");
    refuses(g_.node("Relu", {x_}, {{"slope", 1}}), "the Relu node 'n1': its attribute 'slope'", "without that");
    refuses(g_.node("Reshape", {x_, x_}), "its input 'x' depends on the sample", "make it a constant");
    refuses(g_.linear(x_, 4, 2), "the MatMul node 'n1': [1, 3] cannot be multiplied by [4, 2]", "export it again");
    refuses(g_.node("Dropout", {x_}, {}, 2) + "+", "the output 'n1+' of the Dropout node 'n1'", "without that");
    refuses(g_.node("Cast", {x_}, {{"to", 10}}), "it casts to float16", "float32");
    refuses(g_.node("Expand", {x_, g_.integers({1 << 30, 1 << 30, 3})}), "more than 2^24 numbers", "TensorRT");
    const std::string square = g_.node("Expand", {g_.node("ReduceMax", {x_}), g_.integers({4096, 4096})});
    refuses(g_.node("MatMul", {square, square}), "more than 2^32 operations", "TensorRT");
    refuses(g_.node("Atan", {g_.node("Tan", {x_})}), "the Tan node 'n1': this operator is not supported, nor Atan",
            "networks.md");
    const std::string indices = g_.node("Expand", {g_.integers({0}), g_.integers({1 << 24})});
    for (int i = 0; i < 1000; ++i) g_.node("Gather", {g_.weights({1}, 1), indices});
    refuses(x_, "more than 2^26 operations to work out", "constant folding");
    input_type().set_elem_type(onnx::TensorProto::INT64);
    refuses(x_, "the input 'x' is int64", "convert it");
    for (const int opset : {11, 22}) {
        g_.model.mutable_opset_import(0)->set_version(opset);
        refuses(x_, "it has opset", "opset_version=18");
    }
    EXPECT_THAT(with_output(g_.node("MatMul", {x_, g_.weights({3, 2}, 0, 1e5)}), {"--weights", "fp16"}),
                ends_with(1, "does not fit fp16"));
}

TEST_F(NetworkFile, HasABatchOfOneUnlessItsSizeIsGiven) {
    input_type().mutable_shape()->mutable_dim(0)->set_dim_param("batch");
    EXPECT_THAT(with_output(x_, {"--json"}), ends_with(0, R"("y": [1, 3])"));
    EXPECT_THAT(with_output(x_, {"--json", "--dimension", "batch=5"}), ends_with(0, R"("y": [5, 3])"));
    EXPECT_THAT(with_output(x_, {"--dimension", "bach=5"}), ends_with(1, "did you mean 'batch'"));
    input_type().mutable_shape()->mutable_dim(1)->set_dim_param("length");
    EXPECT_THAT(with_output(x_), ends_with(1, "the axis 'batch' of the input 'x' has no size"));
}

TEST_F(NetworkFile, IsToldFromOtherFiles) {
    const std::string whole = test::read_text(test::source_folder() / "config/charge/charge.onnx");
    for (const auto& [bytes, message] : {std::pair<std::string, std::string>{"", "it is empty"},
                                         {whole.substr(0, whole.size() / 2), "cut short"},
                                         {"PK\3\4", "torch.onnx.export"},
                                         {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"}}) {
        EXPECT_THAT(describe(folder_.write("net.onnx", bytes)), ends_with(1, message));
    }
    // A graph of 4 MiB, which is all empty nodes.
    std::string nodes = "\x3A\x80\x80\x80\x02";
    for (int i = 0; i < 1 << 21; ++i) nodes.append({'\n', '\0'});
    EXPECT_THAT(describe(folder_.write("net.onnx", nodes)), ends_with(1, "too many nodes"));
    std::filesystem::resize_file(folder_ / "net.onnx", largest_file + 1);
    EXPECT_THAT(describe(folder_ / "net.onnx"), ends_with(1, "256 MiB"));
}

/// Under the address sanitizer, this also shows that what is accepted stays within its memory.
TEST_F(NetworkFile, IsRefusedOrRunsWhateverIsChangedInIt) {
    std::vector<std::string> originals{test::source_folder() / "config/charge/charge.onnx"};
    for (std::error_code none; const auto& entry : std::filesystem::directory_iterator{onnx_suite(), none}) {
        if (read_network(entry.path() / "model.onnx", {})) originals.push_back(entry.path() / "model.onnx");
    }
    std::ranges::sort(originals);
    int accepted = 0;
    const int rounds = 20 * static_cast<int>(random_graphs());
    for (int round = 0; round < rounds; ++round) {
        std::string bytes = test::read_text(originals[g_.random() % originals.size()]);
        for (auto changes = 1 + g_.random() % 2; changes > 0; --changes) {
            char& byte = bytes[g_.random() % bytes.size()];
            byte = static_cast<char>(g_.random() % 2 == 0 ? g_.random() % 9
                                                          : static_cast<unsigned char>(byte) ^ 1U << g_.random() % 8);
        }
        const auto network = read_network(folder_.write("net.onnx", bytes), {});
        if (network && unless_refused("", [&] { return Loaded{**network, {}}.run(); })) ++accepted;
    }
    EXPECT_THAT(accepted, testing::AllOf(testing::Gt(0), testing::Lt(rounds)));
}

}  // namespace
}  // namespace executor::network
