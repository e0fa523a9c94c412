#include "tools/network/onnx_file.hpp"

#include <onnx/onnx_pb.h>

#include <cstring>

#include "src/support/file.hpp"
#include "tools/network/refusal.hpp"

namespace executor::network {
namespace {

namespace fs = std::filesystem;
using onnx::TensorProto;

std::string bytes_of(const fs::path& path) {
    auto bytes = read_file(path, largest_file);
    if (!bytes) throw Refusal{bytes.error()};
    return std::move(*bytes);
}

template <class Number>
std::vector<float> numbers_in(std::string_view bytes) {
    require(bytes.size() % sizeof(Number) == 0, "a tensor's data ends in the middle of a number");
    std::vector<float> values(bytes.size() / sizeof(Number));
    for (std::size_t i = 0; i < values.size(); ++i) {
        Number number{};
        std::memcpy(&number, bytes.data() + i * sizeof number, sizeof number);
        values[i] = static_cast<float>(number);
    }
    return values;
}

std::vector<float> numbers_in(std::string_view bytes, int type) {
    if (type == TensorProto::FLOAT) return numbers_in<float>(bytes);
    if (type == TensorProto::DOUBLE) return numbers_in<double>(bytes);
    if (type == TensorProto::INT64) return numbers_in<std::int64_t>(bytes);
    return type == TensorProto::INT32 ? numbers_in<std::int32_t>(bytes) : numbers_in<std::uint8_t>(bytes);
}

template <class Number, class Field>
void append(std::vector<Number>& values, const Field& field) {
    for (const auto value : field) values.push_back(static_cast<Number>(value));
}

Declaration declaration_of(const onnx::ValueInfoProto& value) {
    const auto& tensor = value.type().tensor_type();
    Declaration declared{value.name(), value.type().has_tensor_type() ? type_name(tensor.elem_type()) : "not a tensor"};
    declared.has_shape = tensor.has_shape();
    for (const auto& axis : tensor.shape().dim()) {
        declared.shape.push_back(axis.has_dim_value() && axis.dim_value() >= 0 ? axis.dim_value() : -1);
        declared.symbols.push_back(axis.dim_param());
    }
    return declared;
}

/// Links are followed, since a download cache keeps both files as links into one folder.
bool lies_beside(const fs::path& path, const fs::path& network) {
    std::error_code code;
    const fs::path target = fs::weakly_canonical(fs::absolute(path), code);
    const auto is_above = [&](const fs::path& folder) {
        return std::ranges::mismatch(folder, target).in1 == folder.end();
    };
    return is_above(fs::canonical(fs::absolute(network).parent_path(), code)) ||
           is_above(fs::canonical(network, code).parent_path());
}

class FileReader {
public:
    explicit FileReader(const fs::path& path) : files{path} {}

    Constant read(const TensorProto& tensor) {
        const auto element = element_of(tensor.data_type());
        if (!element) {
            refuse(fmt::format("the tensor '{}' is {}", excerpt(tensor.name()), type_name(tensor.data_type())),
                   "export the network as float32, and not quantised; 'weights: fp16' then halves its weights");
        }
        const Shape shape{tensor.dims().begin(), tensor.dims().end()};
        const std::int64_t count = check_shape(shape);
        if ((numbers_ += count) > most_numbers) refuse("it has more than 2^26 weights", if_too_large);
        std::vector<float> values =
            numbers_in(tensor.data_location() == TensorProto::EXTERNAL ? external_bytes(tensor) : tensor.raw_data(),
                       tensor.data_type());
        append(values, tensor.float_data());
        append(values, tensor.double_data());
        append(values, tensor.int32_data());
        append(values, tensor.int64_data());
        if (std::ssize(values) != count) {
            refuse(fmt::format("the tensor '{}' has {} numbers for the shape {}", excerpt(tensor.name()), values.size(),
                               text_of(shape)));
        }
        return {shape, *element, std::make_shared<const std::vector<float>>(std::move(values))};
    }

    Graph read(const onnx::GraphProto& proto) {  // NOLINT(misc-no-recursion): protobuf limits the depth
        if ((nodes_ += static_cast<std::size_t>(proto.node_size())) > most_nodes)
            refuse(fmt::format("it has more than {} nodes", most_nodes), if_too_large);
        if (std::max(proto.input_size() - proto.initializer_size(), proto.output_size()) > 1024)
            refuse("it has more than 1,024 inputs or outputs", "join them into fewer tensors");
        if (proto.sparse_initializer_size() > 0) refuse("it has sparse weights", "export them as dense tensors");
        Graph graph;
        for (const TensorProto& tensor : proto.initializer()) graph.constants[tensor.name()] = read(tensor);
        for (const auto& input : proto.input()) {
            if (!graph.constants.contains(input.name())) graph.inputs.push_back(declaration_of(input));
        }
        for (const auto& output : proto.output()) graph.outputs.push_back(declaration_of(output));
        for (const onnx::NodeProto& node : proto.node()) {
            const bool is_standard = node.domain().empty() || node.domain() == "ai.onnx";
            graph.nodes.push_back({node.name(),
                                   is_standard ? node.op_type() : node.domain() + "." + node.op_type(),
                                   {node.input().begin(), node.input().end()},
                                   {node.output().begin(), node.output().end()}});
            for (const auto& attribute : node.attribute())
                graph.nodes.back().attributes[attribute.name()] = read(attribute);
        }
        return graph;
    }

    std::vector<fs::path> files;

private:
    Attribute read(const onnx::AttributeProto& proto) {  // NOLINT(misc-no-recursion)
        Attribute attribute{.texts = {proto.strings().begin(), proto.strings().end()}};
        append(attribute.numbers, proto.floats());
        append(attribute.numbers, proto.ints());
        if (proto.type() == onnx::AttributeProto::FLOAT) attribute.numbers = {static_cast<double>(proto.f())};
        if (proto.type() == onnx::AttributeProto::INT) attribute.numbers = {static_cast<double>(proto.i())};
        if (proto.has_s()) attribute.texts = {proto.s()};
        if (proto.has_t()) attribute.tensor = read(proto.t());
        if (proto.has_g()) attribute.graph = std::make_shared<const Graph>(read(proto.g()));
        return attribute;
    }

    std::string_view external_bytes(const TensorProto& tensor) {
        std::map<std::string, std::string> entries{{"offset", "0"}};
        for (const auto& entry : tensor.external_data()) entries[entry.key()] = entry.value();
        // Or a file from elsewhere could put any of the builder's files into a program.
        const fs::path name = fs::path{entries["location"]}.lexically_normal();
        const fs::path path = files[0].parent_path() / name;
        if (name.empty() || name.is_absolute() || *name.begin() == ".." ||
            (!external_.contains(path) && !lies_beside(path, files[0]))) {
            refuse(fmt::format("its weights are said to be in '{}'", excerpt(entries["location"])),
                   "external weights lie in the network's folder, or below it");
        }
        if (!external_.contains(path)) {
            auto bytes = read_file(path, largest_file - external_size_);
            if (!bytes) {
                refuse("its external weights: " + excerpt(bytes.error().message, 400),
                       "copy that file with the network; all its weights may take 256 MiB");
            }
            external_size_ += bytes->size();
            external_[files.emplace_back(path)] = std::move(*bytes);
        }
        const std::string_view bytes = external_[path];
        const auto offset = parse_number<std::size_t>(entries["offset"]).value_or(SIZE_MAX);
        const auto length = entries.contains("length") ? parse_number<std::size_t>(entries["length"]).value_or(SIZE_MAX)
                                                       : bytes.size() - offset;
        if (offset > bytes.size() || length > bytes.size() - offset) {
            refuse(fmt::format("'{}' ends before the tensor '{}' does", excerpt(name.string()), excerpt(tensor.name())),
                   "it is cut short, or from another export; copy both files again");
        }
        return bytes.substr(offset, length);
    }

    std::map<fs::path, std::string> external_;
    std::size_t external_size_ = 0;
    std::int64_t numbers_ = 0;
    std::size_t nodes_ = 0;
};

/// Two bytes of a file can ask for a message of hundreds. Threads: one arena at a time on each.
google::protobuf::ArenaOptions limited_arena(std::size_t file_size) {
    thread_local std::size_t left = 0;
    left = (std::size_t{128} << 20U) + 4 * file_size;
    google::protobuf::ArenaOptions options;
    options.block_alloc = [](std::size_t size) {
        if (size > left) refuse("it has too many nodes, tensors or attributes", if_too_large);
        left -= size;
        return ::operator new(size);
    };
    options.block_dealloc = [](void* block, std::size_t /*size*/) { ::operator delete(block); };
    return options;
}

[[noreturn]] void refuse_other_file(std::string_view bytes) {
    if (bytes.starts_with("version https://git-lfs"))
        refuse("it only points to a file in Git LFS", "run 'git lfs pull'");
    if (bytes.starts_with("PK")) refuse("it is an archive, as PyTorch saves one", "export it with torch.onnx.export");
    refuse(bytes.empty() ? "it is empty" : "it is not an ONNX model, or it is cut short or damaged",
           "export it again, and copy it as a binary file");
}

}  // namespace

OnnxFile read_onnx(const fs::path& path) {
    const std::string bytes = bytes_of(path);
    google::protobuf::Arena arena{limited_arena(bytes.size())};
    onnx::ModelProto& model = *google::protobuf::Arena::CreateMessage<onnx::ModelProto>(&arena);
    if (!model.ParseFromString(bytes) || !model.has_graph() || model.opset_import_size() == 0) refuse_other_file(bytes);
    FileReader reader{path};
    OnnxFile file{reader.read(model.graph()), 0, std::move(reader.files)};
    for (const auto& opset : model.opset_import()) {
        if (opset.domain().empty() || opset.domain() == "ai.onnx") file.opset = opset.version();
    }
    return file;
}

Constant read_tensor(const fs::path& path) {
    TensorProto tensor;
    if (!tensor.ParseFromString(bytes_of(path))) refuse(fmt::format("{} is not a tensor", path.filename().string()));
    return FileReader{path}.read(tensor);
}

std::optional<Element> element_of(std::int64_t data_type) {
    if (data_type == TensorProto::FLOAT || data_type == TensorProto::DOUBLE) return Element::real;
    if (data_type == TensorProto::INT64 || data_type == TensorProto::INT32) return Element::whole;
    return data_type == TensorProto::BOOL ? std::optional{Element::truth} : std::nullopt;
}

std::string type_name(std::int64_t data_type) {
    constexpr std::array names{"untyped", "float32", "uint8",     "int8",       "uint16",  "int16",
                               "int32",   "int64",   "text",      "bool",       "float16", "float64",
                               "uint32",  "uint64",  "complex64", "complex128", "bfloat16"};
    return data_type >= 0 && data_type < std::ssize(names) ? names.at(static_cast<std::size_t>(data_type))
                                                           : fmt::format("of ONNX's type {}", data_type);
}

}  // namespace executor::network
