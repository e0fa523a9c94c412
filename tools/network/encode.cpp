#include "tools/network/encode.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "src/core/memory.hpp"
#include "src/network/program.hpp"
#include "tools/network/cuda/jobs.hpp"

namespace executor::network {
namespace {

/// To the nearest that executor_from_half() reads.
unsigned short half_of(float weight) {
    if (!(std::abs(weight) <= 65504))
        refuse(fmt::format("the weight {} does not fit fp16", weight), "keep its weights fp32");
    constexpr float smallest = 0x1p-14F;
    const unsigned sign = std::signbit(weight) ? 0x8000U : 0;
    if (std::abs(weight) < smallest / 2) return static_cast<unsigned short>(sign);
    const auto bits = std::bit_cast<unsigned>(std::max(std::abs(weight), smallest)) - (112U << 23U);
    return static_cast<unsigned short>(sign | (bits + 0xFFFU + (bits >> 13U & 1U)) >> 13U);
}

/// Gives a dot product the form that DotTiles is fast for: `a` is the same along the columns, and `b` down the rows.
void arrange_product(Step& step, const std::vector<Buffer>& buffers) {
    if (step.terms.size() < 2 || step.items.empty()) return;
    const std::size_t column = step.items.size() - 1;
    if (step.terms[1].strides[column] == 0) std::swap(step.terms[0], step.terms[1]);
    if (step.terms[0].strides[column] != 0) return;
    // Each panel of columns then has its weights in one run.
    for (const std::int64_t panel : {128, 96, 64}) {
        if (buffers[step.terms[1].buffer].kind != Buffer::Kind::constant || step.items.size() == EXECUTOR_ITEM_AXES)
            break;
        if (step.items[column] <= 128 || step.items[column] % panel != 0) continue;
        step.split(column, panel);
    }
    Axes order = axes_from(0, step.items.size());
    std::stable_partition(order.begin(), order.end() - 1,
                          [&](std::size_t axis) { return step.terms[1].strides[axis] != 0; });
    step.permute(order);
}

/// Where each temporary buffer starts: the first gap that is free from its first step to its last.
class MemoryPlan {
public:
    MemoryPlan(const std::vector<Step>& steps, const std::vector<Buffer>& buffers) : starts(buffers.size(), -1) {
        std::vector<std::size_t> last_use(buffers.size());
        for (std::size_t i = 0; i < steps.size(); ++i) {
            for (const Tensor& tensor : steps[i].reads()) last_use[tensor.buffer] = i;
        }
        // What has a fill is never shared, so it comes first.
        for (const Step& step : steps) {
            for (const Tensor& tensor : step.writes()) {
                const Buffer& buffer = buffers[tensor.buffer];
                if (!buffer.fill || !place(tensor.buffer, buffer, SIZE_MAX)) continue;
                fills.push_back({static_cast<std::uint32_t>(starts[tensor.buffer]),
                                 static_cast<std::uint32_t>(buffer.size), *buffer.fill});
            }
        }
        for (std::size_t i = 0; i < steps.size(); ++i) {
            for (const Tensor& tensor : steps[i].writes())
                place(tensor.buffer, buffers[tensor.buffer], last_use[tensor.buffer]);
            std::erase_if(taken_, [&](const auto& entry) { return entry.second.last_use <= i; });
        }
    }

    Shape starts;
    std::vector<Fill> fills;
    std::int64_t size = 0;

private:
    struct Taken {
        std::int64_t end;
        std::size_t last_use;
    };

    /// Returns whether it needed a place.
    bool place(std::size_t index, const Buffer& buffer, std::size_t last_use) {
        if (buffer.kind != Buffer::Kind::temporary || starts[index] >= 0) return false;
        const auto room = static_cast<std::int64_t>(round_up(static_cast<std::size_t>(buffer.size), widest_vector));
        std::int64_t start = 0;
        for (auto next = taken_.begin(); next != taken_.end() && next->first < start + room; ++next)
            start = next->second.end;
        taken_[start] = {start + room, last_use};
        starts[index] = start;
        size = std::max(size, start + room);
        if (size > most_numbers) refuse("its tensors need more than 256 MiB at once", if_too_large);
        return true;
    }

    std::map<std::int64_t, Taken> taken_;
};

class Weights {
public:
    /// The constant as a view of `floats` or of `halves`, which has each number once, and the columns side by side.
    Tensor add(const Tensor& tensor, const std::vector<float>& values, std::size_t item_axes, bool as_halves) {
        Tensor distinct = item_axes > 0 ? tensor.moved_axis(item_axes - 1, tensor.rank() - 1) : tensor;
        for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
            if (distinct.strides[axis] == 0) distinct.shape[axis] = 1;
        }
        const auto [known, is_new] =
            starts_.try_emplace({tensor.buffer, tensor.offset, distinct.shape, distinct.strides, as_halves});
        if (is_new) {
            if ((count += distinct.count()) > most_numbers) refuse("it has more than 2^26 weights", if_too_large);
            known->second = as_halves ? std::ssize(halves) : std::ssize(floats);
            for (const float number : numbers_of(distinct, values))
                as_halves ? halves.push_back(half_of(number)) : floats.push_back(number);
            align();
        }
        distinct.offset = known->second;
        distinct.strides = dense_strides(distinct.shape);
        return (item_axes > 0 ? distinct.moved_axis(tensor.rank() - 1, item_axes - 1) : distinct)
            .broadcast(tensor.shape);
    }

    void align(std::size_t spare = 0) {
        floats.resize(round_up(floats.size(), widest_vector) + spare);
        halves.resize(round_up(halves.size(), widest_vector) + spare);
    }

    std::vector<float> floats;
    std::vector<unsigned short> halves;
    std::int64_t count = 0;

private:
    std::map<std::tuple<std::size_t, std::int64_t, Shape, Shape, bool>, std::int64_t> starts_;
};

}  // namespace

Compiled encode(std::vector<Step> steps, const std::vector<Buffer>& buffers, bool halves_weights) {
    if (steps.size() > most_steps)
        refuse(fmt::format("it takes more than {} steps", most_steps), "shorten its sequences, and carry a 'state'");
    const MemoryPlan memory{steps, buffers};
    Weights weights;
    std::vector<ExecutorStep> encoded;
    std::vector<ExecutorInstruction> instructions;
    const auto flow = steps.size() <= most_team_steps ? std::make_shared<Flow>(Flow{{}, {}, buffers}) : nullptr;
    std::int64_t operations = 0;
    for (Step& step : steps) {
        step.join_axes();
        arrange_product(step, buffers);
        operations += step.operations();
        const std::size_t axes = step.items.size();
        const auto place_of = [&](const Tensor& tensor, bool is_term) -> ExecutorInstruction {
            const Buffer& buffer = buffers[tensor.buffer];
            if (buffer.kind == Buffer::Kind::temporary)
                return {0, 0, place_in(EXECUTOR_MEMORY, memory.starts[tensor.buffer], tensor, axes)};
            if (buffer.kind != Buffer::Kind::constant) {
                return {0, 0,
                        place_in(EXECUTOR_FIRST_PORT + static_cast<int>(buffer.binding.port),
                                 static_cast<std::int64_t>(buffer.binding.offset), tensor, axes)};
            }
            if (!is_term && std::ranges::count(tensor.strides, 0) == std::ssize(tensor.strides))
                return {0, (*buffer.values)[static_cast<std::size_t>(tensor.offset)], {EXECUTOR_NO_SPACE, 0, {}}};
            const bool as_halves = halves_weights && step.terms.size() == 2 && &tensor == &step.terms[1] && axes > 0 &&
                                   step.terms[0].strides[axes - 1] == 0 && tensor.strides[axes - 1] != 0;
            return {0, 0,
                    place_in(as_halves ? EXECUTOR_HALF_WEIGHTS : EXECUTOR_WEIGHTS, 0,
                             weights.add(tensor, *buffer.values, axes, as_halves), axes)};
        };
        const auto buffer_of = [&](const Tensor& tensor, bool is_term) -> ExecutorInstruction {
            if (buffers[tensor.buffer].kind == Buffer::Kind::constant) return place_of(tensor, is_term);
            return {0, 0, place_in(EXECUTOR_MEMORY + static_cast<int>(tensor.buffer), 0, tensor, axes)};
        };
        encoded.push_back(step.encoded(place_of, instructions));
        if (flow) flow->steps.push_back(step.encoded(buffer_of, flow->instructions));
    }
    // A device takes no empty table, which outputs with no numbers would leave.
    if (steps.empty()) encoded.push_back(Step{.chain = {{}}}.encoded({}, instructions));
    weights.align(widest_vector);
    const Program program{encoded,        instructions,   memory.fills,
                          weights.halves, weights.floats, static_cast<std::size_t>(memory.size) + widest_vector};
    return {program.bytes(),
            steps.size(),
            static_cast<std::uint64_t>(weights.count),
            program.memory * sizeof(float),
            static_cast<std::uint64_t>(operations),
            flow};
}

}  // namespace executor::network
