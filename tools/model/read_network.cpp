#include <fmt/format.h>

#include "src/support/text.hpp"
#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

constexpr std::size_t most_topics = 8;

/// A topic of the task, or a field in it.
struct Part {
    std::string path;
    std::string type;  ///< as the file would write it
    std::size_t port = 0;
    std::size_t offset = 0;
    std::size_t size = 0;
    bool is_float = false;    ///< throughout
    bool has_fields = false;  ///< which are parts too
    network::Shape shape{};   ///< if it is an array of f32
};

bool is_all_float(const Type& type, const System& system) {  // NOLINT(misc-no-recursion): types nest finitely
    bool is_float = !type.fields.empty();
    for (const Field& field : type.fields)
        is_float = is_float && (field.type ? is_all_float(system.types[*field.type], system) : field.scalar == "f32");
    return is_float;
}

// NOLINTNEXTLINE(misc-no-recursion)
void add_fields(std::vector<Part>& parts, const Part& whole, const Type& type, const System& system) {
    for (const Field& field : type.fields) {
        const Type* const nested = field.type ? &system.types[*field.type] : nullptr;
        Part part{whole.path + "." + field.name,
                  nested != nullptr ? nested->name : field.scalar,
                  whole.port,
                  whole.offset + field.offset,
                  nested != nullptr ? nested->size : sizeof(float),
                  nested != nullptr ? is_all_float(*nested, system) : field.scalar == "f32",
                  nested != nullptr && field.extents.empty()};
        for (const std::size_t extent : field.extents) {
            part.type += fmt::format("[{}]", extent);
            part.size *= extent;
            if (nested == nullptr) part.shape.push_back(static_cast<std::int64_t>(extent));
        }
        parts.push_back(part);
        if (part.has_fields && parts.size() < 10'000) add_fields(parts, part, *nested, system);
    }
}

std::vector<Part> parts_of(const std::vector<std::size_t>& edges, std::size_t first_port, const System& system) {
    std::vector<Part> parts;
    for (const std::size_t edge : edges) {
        const Type& type = system.types[system.edges[edge].type];
        parts.push_back({system.edges[edge].name, type.name, first_port++, 0, type.size, is_all_float(type, system),
                         !type.fields.empty()});
        add_fields(parts, Part{parts.back()}, type, system);
    }
    return parts;
}

std::string describe(const network::Terminal& tensor) {
    return fmt::format("'{}' [{}]", excerpt(tensor.name), fmt::join(tensor.shape, ", "));
}

std::string both_sides(const std::vector<network::Terminal>& tensors, const std::vector<Part>& parts) {
    std::vector<std::string> ours;
    std::vector<std::string> theirs;
    for (const network::Terminal& tensor : tensors) theirs.push_back(describe(tensor));
    for (const Part& part : parts) {
        if (!part.has_fields) ours.push_back(fmt::format("{}: {}", part.path, part.type));
    }
    return fmt::format("the network has {}; the topics have {}", excerpt(fmt::to_string(fmt::join(theirs, ", ")), 400),
                       ours.empty() ? "nothing" : excerpt(fmt::to_string(fmt::join(ours, ", ")), 400));
}

network::Shape without_ones(network::Shape shape) {
    std::erase(shape, 1);
    return shape;
}

/// Finds each tensor of one direction in the task's topics.
class Binder {
public:
    Binder(const std::vector<network::Terminal>& of_network, std::vector<Part> parts, const char* key, Node file)
        : tensors{of_network}, bindings(tensors.size()), parts_{std::move(parts)}, key_{key}, file_{std::move(file)} {}

    /// The tensor that `node` names.
    [[nodiscard]] std::optional<std::size_t> find(const std::string& name, const Node& node) {
        const auto index = index_named(tensors, name);
        if (!index) refuse(node, fmt::format("the network's {} have no '{}'", key_, excerpt(name)), "");
        return index;
    }

    void bind_as_listed(const Node& list) {
        for (const Entry& entry : list.entries()) {
            const auto tensor = find(entry.name, entry.key);
            const auto part = std::ranges::find(parts_, entry.value.text(), &Part::path);
            if (part == parts_.end()) {
                refuse(entry.value, fmt::format("the task's {} have no '{}'", key_, excerpt(entry.value.text())),
                       "name a topic, or topic.field");
            } else if (tensor && bindings[*tensor]) {
                refuse(entry.key, fmt::format("'{}' is part of the state", excerpt(entry.name)),
                       "remove one of the two");
            } else if (tensor) {
                bind(*tensor, *part, entry.value);
            }
        }
    }

    /// To the one field of the tensor's name, or else to the topic.
    void bind_by_name() {
        for (std::size_t i = 0; i < tensors.size() && !has_failed; ++i) {
            std::vector<Part> named;
            std::ranges::copy_if(parts_, std::back_inserter(named),
                                 [&](const Part& part) { return part.path.ends_with("." + tensors[i].name); });
            const auto topic = std::ranges::find(parts_, tensors[i].name, &Part::path);
            if (named.empty() && topic != parts_.end()) named.push_back(*topic);
            if (bindings[i] || named.empty()) continue;
            if (named.size() == 1) {
                bind(i, named[0], file_);
            } else {
                refuse(file_, fmt::format("{} could be {} or {}", describe(tensors[i]), named[0].path, named[1].path),
                       example(i));
            }
        }
    }

    void require_every_tensor() {
        for (std::size_t i = 0; i < tensors.size() && !has_failed; ++i) {
            if (!bindings[i])
                refuse(file_, fmt::format("nothing gives the network its input {}", describe(tensors[i])),
                       example(i) + ", or carry it in 'state'");
        }
    }

    void require_every_field_once() {
        for (const Part& part : parts_) {
            const auto writers = std::ranges::count_if(bound_, [&](const Part& outer) {
                return outer.path == part.path || part.path.starts_with(outer.path + ".");
            });
            if (part.has_fields || writers == 1 || has_failed) continue;
            refuse(file_,
                   fmt::format("{} output of the network writes {}", writers == 0 ? "no" : "more than one", part.path),
                   fmt::format("write 'outputs: {{TENSOR: {}}}' for one tensor, or remove that field", part.path));
        }
    }

    const std::vector<network::Terminal>& tensors;
    std::vector<std::optional<network::Binding>> bindings;
    bool has_failed = false;

private:
    [[nodiscard]] std::string example(std::size_t tensor) const {
        return fmt::format("write '{}: {{{}: TOPIC.FIELD}}'", key_, excerpt(tensors[tensor].name));
    }

    void refuse(const Node& node, std::string message, const std::string& remedy) {
        node.error(std::move(message), both_sides(tensors, parts_) + (remedy.empty() ? "" : "; " + remedy));
        has_failed = true;
    }

    void bind(std::size_t tensor, const Part& part, const Node& node) {
        const network::Shape& shape = tensors[tensor].shape;
        const auto count = static_cast<std::size_t>(network::count_of(shape));
        const bool has_its_shape =
            without_ones(part.shape).size() < 2 || without_ones(part.shape) == without_ones(shape);
        if (!part.is_float || part.size != count * sizeof(float) || !has_its_shape) {
            return refuse(node,
                          fmt::format("the network's {} does not fit {}, which is {}", describe(tensors[tensor]),
                                      part.path, part.type),
                          without_ones(shape).size() < 2 ? fmt::format("it needs {} f32", count)
                                                         : fmt::format("it needs f32[{}] or f32[{}]",
                                                                       fmt::join(without_ones(shape), "]["), count));
        }
        bindings[tensor] = {part.port, part.offset / sizeof(float)};
        bound_.push_back(part);
    }

    std::vector<Part> parts_;
    std::vector<Part> bound_;
    std::string key_;
    Node file_;
};

/// Returns how many numbers the state has.
std::size_t bind_state(const Node& node, const Task& task, Binder& inputs, Binder& outputs,
                       network::OutputBindings& of_outputs) {
    std::size_t size = 0;
    for (const Entry& entry : node.entries()) {
        const auto now = inputs.find(entry.name, entry.key);
        const auto next = outputs.find(entry.value.text(), entry.value);
        if (!now || !next) continue;
        if (without_ones(inputs.tensors[*now].shape) != without_ones(outputs.tensors[*next].shape)) {
            entry.value.error(fmt::format("{} cannot be the next {}", describe(outputs.tensors[*next]),
                                          describe(inputs.tensors[*now])),
                              "pair each input of the state with an output that has its shape");
            inputs.has_failed = true;
        }
        inputs.bindings[*now] = {task.inputs.size(), size, true};
        of_outputs.push_back({*next, {task.inputs.size() + 1 + task.outputs.size(), size, true}});
        size += static_cast<std::size_t>(network::count_of(inputs.tensors[*now].shape));
    }
    return size;
}

bool has_fitting_keys(const Mapping& keys, const Task& task, const System& system) {
    bool fits = true;
    const auto refuse = [&](const Node& node, const std::string& message, const char* hint) {
        node.error(message, hint);
        fits = false;
    };
    for (const char* key : {"class", "parameters", "always_writes"}) {
        if (keys[key])
            refuse(keys[key], fmt::format("a task with a 'network' has no '{}'", key), "remove one of the two");
    }
    if (keys["network"].is_mapping() || keys["network"].items().size() != 1)
        refuse(keys["network"], "a 'network' is one ONNX file", "write 'network: model.onnx'");
    if (keys["state"] && !keys["state"].is_mapping() && !keys["state"].items().empty())
        refuse(keys["state"], "a network's 'state' pairs inputs with outputs", "write 'state: {h: h_next}'");
    std::vector<std::size_t> edges = task.inputs;
    edges.insert(edges.end(), task.outputs.begin(), task.outputs.end());
    for (const std::size_t edge : edges) {
        if (system.edges[edge].kind == Edge::Kind::topic) continue;
        refuse(keys["network"], fmt::format("a network works on topics, and '{}' is none", system.edges[edge].name),
               "put a task with a class between");
    }
    if (task.outputs.empty() || edges.size() > most_topics)
        refuse(keys["network"], fmt::format("a network writes a topic, and has at most {}", most_topics),
               "correct 'writes' or 'reads'");
    if (std::ranges::any_of(task.readings, [](const Reading& reading) { return reading.history > 0; }))
        refuse(keys["network"], "a network sees no 'history'", "let a task before it put the sequence into one sample");
    return fits;
}

void check_device(const Mapping& keys, const Task& task, const System& system) {
    const network::Compiled& compiled = *task.network;
    const Gpu& gpu = system.gpus[task.runs_on.index];
    std::uint64_t needed = compiled.program.size() + compiled.memory;
    for (const Task& other : system.tasks) {
        if (other.network && other.on_gpu() && other.runs_on.index == task.runs_on.index)
            needed += other.network->program.size() + other.network->memory;
    }
    if (needed + (64U << 10U) > gpu.memory_pool) {
        keys["network"].error(fmt::format("the networks on gpu '{}' need {}, and its pool has {}", gpu.name,
                                          format_size(needed), format_size(gpu.memory_pool)),
                              "give that GPU a larger 'memory_pool'");
    }
    if (task.dispatch == gpu::detail::Dispatch::resident && compiled.steps > network::most_team_steps) {
        keys["dispatch"].error(fmt::format("this network has {} steps, and a resident stage at most {}", compiled.steps,
                                           network::most_team_steps),
                               "use 'dispatch: armed'");
    }
}

}  // namespace

void read_network(const Mapping& keys, Task& task, System& system) {
    const Node file = keys["network"];
    if (!has_fitting_keys(keys, task, system)) return;
    network::Dimensions dimensions;
    for (const Entry& entry : keys["dimensions"].entries()) {
        dimensions[entry.name] = parse_number<std::int64_t>(entry.value.text()).value_or(0);
        if (dimensions[entry.name] <= 0)
            return entry.value.error("this is not the size of an axis", "write 'dimensions: {batch: 4}'");
    }
    const auto read = network::read_network(path_beside(file, file.text()), dimensions);
    if (!read) return file.error(read.error().message, read.error().hint);
    const network::Network& network = **read;
    system.files.insert(system.files.end(), network.files.begin(), network.files.end());

    const bool has_state = !keys["state"].entries().empty();
    Binder inputs{network.inputs, parts_of(task.inputs, 0, system), "inputs", file};
    Binder outputs{network.outputs, parts_of(task.outputs, task.inputs.size() + (has_state ? 1 : 0), system), "outputs",
                   file};
    network::OutputBindings of_outputs;
    const std::size_t state_size = bind_state(keys["state"], task, inputs, outputs, of_outputs);
    inputs.bind_as_listed(keys["inputs"]);
    outputs.bind_as_listed(keys["outputs"]);
    inputs.bind_by_name();
    outputs.bind_by_name();
    inputs.require_every_tensor();
    outputs.require_every_field_once();
    if (inputs.has_failed || outputs.has_failed) return;

    std::vector<network::Binding> of_inputs;
    for (const auto& binding : inputs.bindings) of_inputs.push_back(*binding);
    for (std::size_t i = 0; i < outputs.bindings.size(); ++i) {
        if (outputs.bindings[i]) of_outputs.emplace_back(i, *outputs.bindings[i]);
    }
    auto compiled = network.compile(of_inputs, of_outputs, keys["weights"].choice() == "fp16");
    if (!compiled) return file.error(compiled.error().message, compiled.error().hint);
    task.network = std::make_shared<const network::Compiled>(std::move(*compiled));
    if (task.on_gpu()) check_device(keys, task, system);
    if (!has_state) return;
    if (index_named(system.types, task.name + "_state"))
        keys["state"].error(fmt::format("this needs the type name '{}_state'", task.name), "rename that type");
    task.state = add_state_type(task, std::max<std::size_t>(state_size, 1), system);
}

}  // namespace executor::model
