#pragma once

#include <optional>

#include "tools/network/network.hpp"

/// An ONNX file, as plain data. The only code that includes protobuf is behind it. Everything here throws Refusal.
namespace executor::network {

/// A truth is 0 or 1.
enum class Element : std::uint8_t { real, whole, truth };

/// Whole numbers are floats too, since those that matter are sizes and indices.
struct Constant {
    Shape shape{};
    Element element = Element::real;
    std::shared_ptr<const std::vector<float>> values{};
};

struct Graph;

struct Attribute {
    std::vector<double> numbers{};
    std::vector<std::string> texts{};
    std::optional<Constant> tensor{};
    std::shared_ptr<const Graph> graph{};
};

struct GraphNode {
    std::string name;
    std::string operation;  ///< with its domain, unless that is ONNX's
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::map<std::string, Attribute> attributes{};
};

struct Declaration {
    std::string name;
    std::string type;                    ///< "float32", "int64" and so on
    Shape shape{};                       ///< with -1 where it is open
    std::vector<std::string> symbols{};  ///< the name of each open axis
    bool has_shape = false;
};

struct Graph {
    std::vector<Declaration> inputs;  ///< without those that are constants too
    std::vector<Declaration> outputs;
    std::map<std::string, Constant> constants;
    std::vector<GraphNode> nodes;
};

struct OnnxFile {
    Graph graph;
    std::int64_t opset = 0;
    std::vector<std::filesystem::path> files;
};

[[nodiscard]] OnnxFile read_onnx(const std::filesystem::path& path);
/// One of a test data set.
[[nodiscard]] Constant read_tensor(const std::filesystem::path& path);

/// For a number of TensorProto.DataType. Nothing for a type that is not read.
[[nodiscard]] std::optional<Element> element_of(std::int64_t data_type);
[[nodiscard]] std::string type_name(std::int64_t data_type);

}  // namespace executor::network
