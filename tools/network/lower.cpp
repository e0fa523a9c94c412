#include "tools/network/lower.hpp"

#include <algorithm>

#include "tools/network/encode.hpp"
#include "tools/network/fuse.hpp"
#include "tools/network/node.hpp"

namespace executor::network {
namespace {

constexpr std::int64_t oldest_opset = 13;
constexpr std::int64_t newest_opset = 21;
constexpr const char* export_again = "opsets 13 to 21 are read; export it with opset_version=18";

const Operators& all_operators() {
    static const Operators all = [] {
        Operators joined_up;
        for (const auto family :
             {elementwise_operators, shape_operators, reducing_operators, window_operators, recurrent_operators})
            joined_up.merge(family());
        return joined_up;
    }();
    return all;
}

/// One open axis is the batch, and 1 unless it is given.
Shape fixed_shape(const Declaration& input, const Dimensions& dimensions, const std::set<std::string>& symbols) {
    if (!input.has_shape) refuse(fmt::format("the input '{}' has no shape", excerpt(input.name)), "export it with one");
    Shape shape = input.shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] >= 0) continue;
        const auto given = dimensions.find(input.symbols[axis]);
        if (given == dimensions.end() && symbols.size() > 1 && !input.symbols[axis].empty()) {
            refuse(fmt::format("the axis '{}' of the input '{}' has no size", excerpt(input.symbols[axis]),
                               excerpt(input.name)),
                   fmt::format("give one to each of {}, under 'dimensions' or with --dimension",
                               excerpt(fmt::to_string(fmt::join(symbols, ", ")), 200)));
        }
        shape[axis] = given == dimensions.end() ? 1 : given->second;
    }
    return shape;
}

void require_float(const Declaration& declared, const char* kind) {
    if (declared.type == "float32") return;
    refuse(fmt::format("the {} '{}' is {}", kind, excerpt(declared.name), declared.type),
           "inputs and outputs are float32; convert it in the task before or after");
}

class Lowered final : public Network {
public:
    Lowered(const OnnxFile& file, const Dimensions& dimensions, const std::vector<Constant>& examples) {
        opset = file.opset;
        files = file.files;
        if (opset > newest_opset) refuse(fmt::format("it has opset {}", opset), export_again);
        check_operators(file.graph);
        add_inputs(file.graph, dimensions, examples);
        results_ = run(file.graph);
        require(!results_.empty(), "it has no output");
        for (std::size_t i = 0; i < results_.size(); ++i) {
            require_float(file.graph.outputs[i], "output");
            outputs.push_back({file.graph.outputs[i].name, results_[i].shape});
        }
    }

    [[nodiscard]] Result<Compiled> compile(const std::vector<Binding>& of_inputs, const OutputBindings& of_outputs,
                                           bool halves_weights) const override {
        return unless_refused(files[0], [&] {
            Builder bound;
            bound.buffers = builder_.buffers;
            bound.steps = builder_.steps;
            for (std::size_t i = 0; i < inputs.size(); ++i) bound.buffers[input_buffers_[i]].binding = of_inputs[i];
            for (const auto& [output, binding] : of_outputs) {
                Tensor result = results_[output];
                result.builder = &bound;
                copy(result, bound.add({.kind = Buffer::Kind::output, .binding = binding}, result.shape));
            }
            return encode(fuse(std::move(bound.steps), bound.buffers), bound.buffers, halves_weights);
        });
    }

private:
    static std::string describe(const GraphNode& node) {
        const std::string& name = node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
        return fmt::format("the {} node '{}'", excerpt(node.operation), excerpt(name));
    }

    /// First of all, since it is the likeliest reason, and the one that no setting mends.
    static void check_operators(const Graph& graph) {
        const auto is_unknown = [](const GraphNode& node) {
            return node.operation != "If" && !all_operators().contains(node.operation);
        };
        const auto first = std::ranges::find_if(graph.nodes, is_unknown);
        if (first == graph.nodes.end()) return;
        std::set<std::string> others;
        for (const GraphNode& node : graph.nodes) {
            if (is_unknown(node) && node.operation != first->operation) others.insert(node.operation);
        }
        refuse_operator(*first, others.empty() ? "" : ", nor " + excerpt(fmt::to_string(fmt::join(others, ", ")), 200));
    }

    static const Operator& operator_of(const GraphNode& node) {
        const auto found = all_operators().find(node.operation);
        if (found == all_operators().end()) refuse_operator(node, "");
        return found->second;
    }

    [[noreturn]] static void refuse_operator(const GraphNode& node, const std::string& others) {
        refuse(describe(node) + ": this operator is not supported" + others,
               node.operation.find('.') != std::string::npos
                   ? "export it with ONNX's own operators, and with its functions inlined"
                   : "write it with the operators that docs/networks.md lists, or do that part in a task of its own");
    }

    void add_inputs(const Graph& graph, const Dimensions& dimensions, const std::vector<Constant>& examples) {
        std::set<std::string> symbols;
        for (const Declaration& input : graph.inputs) symbols.insert(input.symbols.begin(), input.symbols.end());
        symbols.erase("");
        for (const auto& [name, size] : dimensions) {
            if (symbols.contains(name)) continue;
            refuse(fmt::format("no input has an axis called '{}'", excerpt(name)),
                   symbols.empty() ? "all its sizes are fixed"
                                   : suggest(name, std::vector(symbols.begin(), symbols.end())));
        }
        for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
            const Declaration& input = graph.inputs[i];
            const Constant example = examples.empty() ? Constant{} : examples[i];
            if (example.element != Element::real) {
                tensors_[input.name] = builder_.constant(example);
                continue;
            }
            require_float(input, "input");
            inputs.push_back({input.name, examples.empty() ? fixed_shape(input, dimensions, symbols) : example.shape});
            const auto fits = [](std::int64_t declared, std::int64_t size) { return declared < 0 || declared == size; };
            if (input.has_shape && !std::ranges::equal(input.shape, inputs.back().shape, fits)) {
                refuse(fmt::format("the input '{}' is {}, and its test data {}", excerpt(input.name),
                                   text_of(input.shape), text_of(example.shape)),
                       "give the data that belongs to this network");
            }
            input_buffers_.push_back(builder_.buffers.size());
            tensors_[input.name] =
                builder_.add({.kind = Buffer::Kind::input, .values = example.values}, inputs.back().shape);
        }
    }

    [[nodiscard]] const Tensor& tensor_named(const std::string& name) const {
        if (const auto found = tensors_.find(name); found != tensors_.end()) return found->second;
        if (const auto found = unsupported_.find(name); found != unsupported_.end())
            refuse(fmt::format("the output '{}' of {} is not supported", excerpt(name), found->second),
                   "export it without that");
        refuse(fmt::format("nothing before it gives the tensor '{}'", excerpt(name)));
    }

    Tensors run(const Graph& graph) {  // NOLINT(misc-no-recursion): as deep as the file's graphs
        for (const auto& [name, constant] : graph.constants) tensors_[name] = builder_.constant(constant);
        for (const GraphNode& node : graph.nodes) {
            const Operator* const found = node.operation == "If" ? nullptr : &operator_of(node);
            try {
                run(node, found);
            } catch (Refusal& refusal) {
                refusal.error.message.insert(0, describe(node) + ": ");
                throw;
            }
        }
        Tensors results;
        for (const Declaration& output : graph.outputs) results.push_back(tensor_named(output.name));
        return results;
    }

    void run(const GraphNode& source, const Operator* found) {  // NOLINT(misc-no-recursion)
        if (opset < (found != nullptr ? found->since : oldest_opset))
            refuse(fmt::format("it has opset {}", opset), export_again);
        ++operators[source.operation];
        std::vector<std::optional<Tensor>> given;
        for (const std::string& name : source.inputs)
            given.push_back(name.empty() ? std::nullopt : std::optional{tensor_named(name)});
        const Node node{source, std::move(given), builder_, opset};
        const Tensors results = found != nullptr ? found->describe(node) : run(branch_of(node));
        node.refuse_unread_attributes();
        for (std::size_t i = 0; i < source.outputs.size(); ++i) {
            if (i >= results.size()) {
                unsupported_[source.outputs[i]] = describe(source);
                continue;
            }
            check_shape(results[i].shape);
            tensors_[source.outputs[i]] = results[i];
        }
    }

    /// PyTorch asks for a shape in this way, and the answer is known.
    static const Graph& branch_of(const Node& node) {
        const std::array branches{node.attribute("else_branch"), node.attribute("then_branch")};
        const Attribute* const taken = branches.at(node.known_number(0) != 0 ? 1 : 0);
        require(taken != nullptr && taken->graph, "it lacks a branch");
        return *taken->graph;
    }

    Builder builder_;
    std::map<std::string, Tensor> tensors_;
    std::map<std::string, std::string> unsupported_;  // with the node that should give each
    std::vector<std::size_t> input_buffers_;
    Tensors results_;
};

}  // namespace

std::unique_ptr<Network> lower(const OnnxFile& file, const Dimensions& dimensions,
                               const std::vector<Constant>& examples) {
    return std::make_unique<Lowered>(file, dimensions, examples);
}

std::vector<std::string> supported_operators() {
    std::vector<std::string> names{"If"};
    for (const auto& [name, description] : all_operators()) names.push_back(name);
    return names;
}

Result<std::unique_ptr<Network>> read_network(const std::filesystem::path& path, const Dimensions& dimensions) {
    return unless_refused(path, [&] { return lower(read_onnx(path), dimensions); });
}

std::string steps_source() {
    std::string source =
#include "steps.inc"
        ;
    // The backend stands in for what the host includes.
    constexpr std::string_view include = "#include <executor/gpu/kernel.h>";
    return source.erase(source.find(include), include.size());
}

}  // namespace executor::network
