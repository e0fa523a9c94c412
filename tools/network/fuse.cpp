#include "tools/network/fuse.hpp"

#include <algorithm>
#include <set>

namespace executor::network {
namespace {

/// Keeps the time to compile linear.
constexpr std::size_t longest_chain = 96;

/// Counts the items of `reader` as those of `writer` are counted, so that its operand `read` is in each item what the
/// writer's instruction `written` stores. Returns false if there is no such way.
bool align(Step& writer, std::size_t written, Step& reader, std::size_t read) {
    const auto stored = [&]() -> const Tensor& { return *writer.chain[written].operand; };
    const auto loaded = [&]() -> const Tensor& { return *reader.chain[read].operand; };
    // With both in the order of that memory, split axes from the innermost until they are alike.
    for (std::size_t alike = 0; alike < std::min(stored().rank(), loaded().rank());) {
        const std::size_t ours = stored().memory_order().rbegin()[static_cast<std::ptrdiff_t>(alike)];
        const std::size_t theirs = loaded().memory_order().rbegin()[static_cast<std::ptrdiff_t>(alike)];
        const std::int64_t inner = std::min(writer.items[ours], reader.items[theirs]);
        if (stored().strides[ours] != loaded().strides[theirs] || writer.items[ours] % inner != 0 ||
            reader.items[theirs] % inner != 0)
            return false;
        if (writer.items[ours] > inner) writer.split(ours, inner);
        if (reader.items[theirs] > inner) reader.split(theirs, inner);
        ++alike;
    }
    if (stored().rank() != loaded().rank()) return false;
    reader.permute(loaded().memory_order());
    reader.permute(inverse(stored().memory_order()));
    return stored().is_same_as(loaded());
}

bool has_buffer(const std::vector<Tensor>& tensors, std::size_t buffer) {
    return std::ranges::count(tensors, buffer, &Tensor::buffer) > 0;
}

/// Both as one step, if each item of `reader` needs of `writer` only what one item of that has stored.
std::optional<Step> combined(Step writer, Step reader) {
    if (count_of(writer.items) != count_of(reader.items) || writer.chain.size() + reader.chain.size() > longest_chain)
        return std::nullopt;
    const std::int64_t columns = writer.items.empty() ? 1 : writer.items.back();
    const auto needs_writer = [&, written = writer.writes()](const Instruction& instruction) {
        return instruction.operand && instruction.operation != executor_store &&
               has_buffer(written, instruction.operand->buffer);
    };
    const auto read = std::ranges::find_if(reader.chain, needs_writer);
    const auto write = std::ranges::find_if(writer.chain, [&](const Instruction& instruction) {
        return instruction.operation == executor_store && instruction.operand->buffer == read->operand->buffer;
    });
    if (!align(writer, static_cast<std::size_t>(write - writer.chain.begin()), reader,
               static_cast<std::size_t>(read - reader.chain.begin())))
        return std::nullopt;
    const std::vector<Tensor> stored = writer.writes();
    for (const Instruction& instruction : reader.chain) {
        const auto is_read = [&](const Tensor& tensor) { return tensor.is_same_as(*instruction.operand); };
        if (needs_writer(instruction) && std::ranges::none_of(stored, is_read)) return std::nullopt;
    }
    writer.chain.insert(writer.chain.end(), reader.chain.begin(), reader.chain.end());
    writer.join_axes();
    // Narrow rows would cost a fold more than a step of its own costs the reader.
    const bool narrows =
        !writer.terms.empty() && !writer.items.empty() && writer.items.back() < std::min<std::int64_t>(columns, 64);
    return narrows || writer.items.size() > EXECUTOR_ITEM_AXES ? std::nullopt : std::optional{std::move(writer)};
}

/// Moves each step that folds nothing into the last one that it needs, and that one on again.
void combine_steps(std::vector<Step>& steps, std::size_t buffers) {
    std::vector<std::set<std::size_t>> writers(buffers);
    for (std::size_t next = 0; next < steps.size(); ++next) {
        steps[next].join_axes();
        std::size_t index = next;
        for (const Tensor& tensor : steps[index].writes()) writers[tensor.buffer].insert(index);
        while (steps[index].terms.empty()) {
            std::optional<std::size_t> needed;
            for (const Tensor& tensor : steps[index].reads()) {
                const auto later = writers[tensor.buffer].lower_bound(index);
                if (later != writers[tensor.buffer].begin()) needed = std::max(needed.value_or(0), *std::prev(later));
            }
            auto both = needed ? combined(steps[*needed], steps[index]) : std::nullopt;
            if (!both) break;
            for (const Tensor& tensor : steps[index].writes()) {
                writers[tensor.buffer].erase(index);
                writers[tensor.buffer].insert(*needed);
            }
            steps[std::exchange(index, *needed)] = {};
            steps[index] = std::move(*both);
        }
    }
    std::erase_if(steps, [](const Step& step) { return step.chain.empty(); });
}

/// Whether the chain of a dot product gives the same after a pooling of these axes as before it.
bool commutes_with_pooling(const Step& product, const Axes& pooled) {
    const auto commutes = [&](const Instruction& instruction) {
        const auto is_even = [&](std::size_t axis) { return instruction.operand->strides[axis] == 0; };
        return (instruction.operation == executor_add || instruction.operation == executor_maximum ||
                instruction.operation == executor_minimum) &&
               std::ranges::all_of(pooled, is_even);
    };
    return std::all_of(product.chain.begin(), product.chain.end() - 1, commutes);
}

/// A convolution and the maximum of windows that tile its result, as one step that stores only those maxima.
std::optional<Step> pooled(Step product, const Step& pooling) {
    const std::size_t window = pooling.terms[0].rank() - pooling.items.size();
    const std::size_t summed = product.terms[0].rank() - product.items.size();
    if (window > 2 || summed > 2 || pooling.items.empty()) return std::nullopt;
    Step reader{.items = pooling.terms[0].shape, .chain = {{executor_load, pooling.terms[0]}}};
    if (!align(product, product.chain.size() - 1, reader, 0) || reader.items.size() != pooling.terms[0].rank())
        return std::nullopt;
    product.permute(inverse(pooling.terms[0].memory_order()));
    if (!product.chain.back().operand->is_same_as(pooling.terms[0])) return std::nullopt;
    const std::size_t kept = pooling.items.size();
    const bool has_tiles = product.terms[0].strides[kept - 1] == 0 && product.terms[1].strides[kept - 1] != 0;
    if (!has_tiles || !commutes_with_pooling(product, axes_from(kept, kept + window))) return std::nullopt;
    product.chain.pop_back();
    for (Instruction& instruction : product.chain) {
        while (instruction.operand->rank() > kept) instruction.operand = instruction.operand->at(kept, 0);
    }
    for (Tensor& term : product.terms) {
        for (std::size_t axes = window; axes < 2; ++axes) term = term.repeated(kept);
        while (term.rank() < kept + 4) term = term.repeated(kept + 2);
    }
    product.chain.insert(product.chain.end(), pooling.chain.begin(), pooling.chain.end());
    product.items = pooling.items;
    product.is_pooled = true;
    return product;
}

void pool_products(std::vector<Step>& steps) {
    std::map<std::size_t, std::size_t> readers;
    for (const Step& step : steps) {
        for (const Tensor& tensor : step.reads()) ++readers[tensor.buffer];
    }
    for (std::size_t i = 1; i < steps.size(); ++i) {
        const Step& before = steps[i - 1];
        if (steps[i].fold != executor_maximum || before.terms.size() != 2 || before.is_pooled) continue;
        const std::size_t buffer = before.chain.back().operand->buffer;
        if (steps[i].terms.size() != 1 || steps[i].terms[0].buffer != buffer || readers[buffer] > 1) continue;
        if (auto both = pooled(before, steps[i])) {
            steps[i] = std::move(*both);
            steps[i - 1] = {};
        }
    }
    std::erase_if(steps, [](const Step& step) { return step.chain.empty(); });
}

/// The operation that gives the same with its value and its operand exchanged.
std::optional<ExecutorOperation> mirrored(ExecutorOperation operation) {
    if (operation == executor_subtract) return executor_subtract_from;
    if (operation == executor_divide) return executor_divide_into;
    constexpr std::array symmetric{executor_add, executor_multiply, executor_maximum, executor_minimum, executor_equal};
    return std::ranges::count(symmetric, operation) > 0 ? std::optional{operation} : std::nullopt;
}

/// An item need not load what it has just stored.
void keep_values_at_hand(Step& step) {
    std::vector<Instruction> chain;
    std::vector<Tensor> at_hand;
    const auto is_at_hand = [&](const Instruction& instruction) {
        return std::ranges::any_of(at_hand,
                                   [&](const Tensor& tensor) { return tensor.is_same_as(*instruction.operand); });
    };
    for (auto instruction = step.chain.begin(); instruction != step.chain.end(); ++instruction) {
        if (instruction->operation == executor_load) {
            if (is_at_hand(*instruction)) continue;
            const auto other_way = mirrored(instruction[1].operation);
            if (other_way && is_at_hand(instruction[1])) {
                instruction[1] = {*other_way, instruction->operand};
                continue;
            }
        }
        if (instruction->operation == executor_store) {
            at_hand.push_back(*instruction->operand);
        } else {
            at_hand.clear();
        }
        chain.push_back(*instruction);
    }
    step.chain = std::move(chain);
}

void drop_unused(std::vector<Step>& steps, const std::vector<Buffer>& buffers) {
    std::vector<bool> is_read(buffers.size());
    for (std::size_t i = steps.size(); i-- > 0;) {
        Step& step = steps[i];
        std::vector<Instruction> kept;
        bool needs_value = false;
        for (; !step.chain.empty(); step.chain.pop_back()) {
            const auto& [operation, operand] = step.chain.back();
            if (operation == executor_store
                    ? !is_read[operand->buffer] && buffers[operand->buffer].kind != Buffer::Kind::output
                    : !needs_value)
                continue;
            needs_value = operation != executor_load;
            if (operand && operation != executor_store) is_read[operand->buffer] = true;
            kept.push_back(step.chain.back());
        }
        step.chain = {kept.rbegin(), kept.rend()};
        if (!needs_value) step.terms.clear();
        for (const Tensor& term : step.terms) is_read[term.buffer] = true;
    }
    std::erase_if(steps, [](const Step& step) { return step.chain.empty(); });
}

/// Puts the steps that need only the state first, so that a GPU can do them before the input comes.
void put_state_first(std::vector<Step>& steps, const std::vector<Buffer>& buffers) {
    if (std::ranges::none_of(buffers, [](const Buffer& buffer) { return buffer.binding.is_state; })) return;
    std::vector<bool> is_late;
    for (const Buffer& buffer : buffers)
        is_late.push_back(buffer.kind == Buffer::Kind::input && !buffer.binding.is_state);
    std::vector<Step> early;
    std::vector<Step> late;
    for (Step& step : steps) {
        const bool waits =
            std::ranges::any_of(step.reads(), [&](const Tensor& tensor) { return is_late[tensor.buffer]; });
        for (const Tensor& tensor : step.writes()) is_late[tensor.buffer] = is_late[tensor.buffer] || waits;
        (waits ? late : early).push_back(std::move(step));
    }
    std::ranges::move(late, std::back_inserter(early));
    steps = std::move(early);
}

}  // namespace

std::vector<Step> fuse(std::vector<Step> steps, const std::vector<Buffer>& buffers) {
    drop_unused(steps, buffers);
    put_state_first(steps, buffers);
    combine_steps(steps, buffers.size());
    for (Step& step : steps) keep_values_at_hand(step);
    drop_unused(steps, buffers);
    pool_products(steps);
    return steps;
}

}  // namespace executor::network
