#include <fmt/format.h>

#include <bit>
#include <map>

#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

namespace sizing = ipc::detail;

// iceoryx's limits, less what RouDi and the runtime take for themselves.
constexpr std::size_t most_pools = 31;
constexpr std::size_t most_topics = 500;
constexpr std::size_t most_pinned = 256;

/// Outside subscribers choose their own queues. Small topics get room for one that is stuck with the largest.
std::size_t chunks_for_outsiders(std::size_t size) {
    return std::clamp<std::size_t>((std::size_t{4} << 20U) / size, 8, 514);
}

std::size_t slots_of(const System& system, std::size_t edge) {
    std::size_t slots = sizing::slots_for_writer;
    for (const Task& task : system.tasks) {
        const bool reads = std::ranges::count(task.inputs, edge) > 0;
        if (task.on_gpu() && (reads || std::ranges::count(task.outputs, edge) > 0)) slots += sizing::slots_set_aside;
        if (!reads) continue;
        const bool triggered = task.period == Duration::zero() && task.inputs[0] == edge;
        slots += sizing::slots_for_reader(triggered ? system.edges[edge].depth : 1);
    }
    return slots;
}

}  // namespace

void plan_memory(System& system, Diagnostics& diagnostics) {
    std::map<std::size_t, std::size_t> counts;  // by size
    std::size_t topics = 0;
    for (std::size_t index = 0; index < system.edges.size(); ++index) {
        const Edge& edge = system.edges[index];
        if (edge.kind != Edge::Kind::topic) continue;
        if (++topics == most_topics + 1) {
            diagnostics.error(edge.location,
                              {fmt::format("iceoryx has room for {} topics", most_topics), "merge some"});
        }
        const std::size_t slots = slots_of(system, index);
        if (slots + sizing::loans_ahead > most_pinned) {
            diagnostics.error(edge.location,
                              {fmt::format("the readers of '{}' can hold {} samples, but iceoryx allows {}", edge.name,
                                           slots, most_pinned - sizing::loans_ahead),
                               "lower its 'depth'"});
        }
        const Type& type = system.types[edge.type];
        const std::size_t size = sizing::pool_size_for(type.size, std::max(type.alignment, sizing::payload_alignment));
        counts[size] += sizing::chunks_for(slots) + chunks_for_outsiders(size);
    }
    if (counts.size() > most_pools) {
        std::map<std::size_t, std::size_t> coarse;
        for (const auto& [size, count] : counts) coarse[std::bit_ceil(size)] += count;
        counts = std::move(coarse);
    }
    for (const auto& [size, count] : counts) system.chunk_pools.push_back({size, count});
}

}  // namespace executor::model
