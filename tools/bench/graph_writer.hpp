#pragma once

#include <onnx/onnx_pb.h>

#include <fstream>
#include <random>
#include <variant>

#include "tools/network/network.hpp"

namespace executor::bench {

/// Writes an ONNX file with random weights. Each call returns the name of its tensor. Threads: one.
class GraphWriter {
public:
    using Shape = network::Shape;
    using Attributes = std::map<std::string, std::variant<int, float, std::string, Shape>>;

    explicit GraphWriter(unsigned seed = 1, std::int64_t opset = 17) : random{seed} {
        model.set_ir_version(8);
        model.add_opset_import()->set_version(opset);
        model.mutable_graph()->set_name("graph");
    }

    std::string input(const std::string& name, const Shape& shape) {
        auto* axes = declare(*model.mutable_graph()->add_input(), name).mutable_shape();
        for (const std::int64_t size : shape) axes->add_dim()->set_dim_value(size);
        return name;
    }

    void output(const std::string& name, const std::string& tensor) {
        node("Identity", {tensor});
        model.mutable_graph()->mutable_node()->rbegin()->set_output(0, name);
        declare(*model.mutable_graph()->add_output(), name);
    }

    /// Evenly spread, up to `spread` from `middle`.
    std::string weights(const Shape& shape, float spread, float middle = 0) {
        onnx::TensorProto& tensor = constant(shape, onnx::TensorProto::FLOAT);
        for (std::int64_t i = network::count_of(shape); i > 0; --i)
            tensor.add_float_data(middle + spread * (static_cast<float>(random() % 2001) / 1000 - 1));
        return tensor.name();
    }

    std::string integers(const Shape& values) {
        onnx::TensorProto& tensor = constant({std::ssize(values)}, onnx::TensorProto::INT64);
        for (const std::int64_t value : values) tensor.add_int64_data(value);
        return tensor.name();
    }

    /// Its further outputs have a "+" more each.
    std::string node(const std::string& operation, const std::vector<std::string>& inputs,
                     const Attributes& attributes = {}, std::size_t outputs = 1) {
        onnx::NodeProto& added = *model.mutable_graph()->add_node();
        added.set_op_type(operation);
        added.set_name("n" + std::to_string(model.graph().node_size()));
        for (const std::string& name : inputs) added.add_input(name);
        for (std::size_t i = 0; i < outputs; ++i) added.add_output(added.name() + std::string(i, '+'));
        for (const auto& [name, value] : attributes) {
            onnx::AttributeProto& attribute = *added.add_attribute();
            attribute.set_name(name);
            constexpr std::array types{onnx::AttributeProto::INT, onnx::AttributeProto::FLOAT,
                                       onnx::AttributeProto::STRING, onnx::AttributeProto::INTS};
            attribute.set_type(types.at(value.index()));
            if (const auto* whole = std::get_if<int>(&value)) attribute.set_i(*whole);
            if (const auto* real = std::get_if<float>(&value)) attribute.set_f(*real);
            if (const auto* text = std::get_if<std::string>(&value)) attribute.set_s(*text);
            if (const auto* list = std::get_if<Shape>(&value))
                attribute.mutable_ints()->Add(list->begin(), list->end());
        }
        return added.name();
    }

    /// Along the last axis.
    std::string linear(const std::string& x, std::int64_t from, std::int64_t to) {
        const std::string product = node("MatMul", {x, weights({from, to}, 1 / std::sqrt(static_cast<float>(from)))});
        return node("Add", {product, weights({to}, 0.1F)});
    }

    /// Returns the path.
    std::string save(const std::string& path) const {  // NOLINT(*-nodiscard)
        std::ofstream{path, std::ios::binary} << model.SerializeAsString();
        return path;
    }

    onnx::ModelProto model;
    std::mt19937 random;

private:
    static onnx::TypeProto_Tensor& declare(onnx::ValueInfoProto& value, const std::string& name) {
        value.set_name(name);
        value.mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT);
        return *value.mutable_type()->mutable_tensor_type();
    }

    onnx::TensorProto& constant(const Shape& shape, onnx::TensorProto::DataType type) {
        onnx::TensorProto& tensor = *model.mutable_graph()->add_initializer();
        tensor.set_name("c" + std::to_string(model.graph().initializer_size()));
        tensor.set_data_type(type);
        tensor.mutable_dims()->Add(shape.begin(), shape.end());
        return tensor;
    }
};

}  // namespace executor::bench
