#include "tools/model/plan_memory.hpp"

#include <fmt/format.h>

#include <bit>
#include <map>

#include "src/core/memory.hpp"
#include "tools/model/sections.hpp"
#include "tools/model/stage_groups.hpp"

namespace executor::model {
namespace {

namespace sizing = ipc::detail;

// iceoryx's limits, less what RouDi and the runtime take for themselves.
constexpr std::size_t most_pools = 31;
constexpr std::size_t most_pinned = 256;
/// What an outside publisher may ask for, since a GPU reads in lines of 128 bytes.
constexpr std::size_t roomiest_alignment = 256;

/// Outside subscribers choose their own queues. Small topics get room for one that is stuck with the largest.
std::size_t chunks_for_outsiders(std::size_t size) {
    return std::clamp<std::size_t>((std::size_t{4} << 20U) / size, 8, 514);
}

std::vector<sizing::ChunkPoolConfig> pools_of(const std::map<std::size_t, std::size_t>& counts, bool is_coarse) {
    std::map<std::size_t, std::size_t> rounded;
    for (const auto& [size, count] : counts) rounded[is_coarse ? std::bit_ceil(size) : size] += count;
    std::vector<sizing::ChunkPoolConfig> pools;
    for (const auto& [size, count] : rounded) pools.push_back({size, count});
    return pools;
}

/// Room for every counter at its longest, every name, and the topics' layouts.
std::size_t status_size(const System& system) {
    std::size_t size = 4096 + 1536 * (system.tasks.size() + system.channels.size() + system.gpus.size()) +
                       512 * (system.routes.size() + system.chains.size());
    for (const Edge& edge : system.edges)
        size += (edge.kind == Edge::Kind::topic ? 1024 : 320) + 200 * edge.messages.size();
    for (const Type& type : system.types) size += 128 + 200 * type.fields.size();
    return round_up(size, 4096);
}

}  // namespace

std::vector<sizing::ChunkPoolConfig> merge_pools(std::span<const System> systems) {
    std::map<std::size_t, std::size_t> counts;
    for (const System& system : systems) {
        for (const auto& [size, count] : system.chunk_pools) counts[size] += count;
    }
    // A loan takes the smallest pool that fits, so fine and coarse sizes must not mix.
    return pools_of(counts, counts.size() > most_pools || std::ranges::any_of(systems, &System::has_coarse_pools));
}

std::vector<std::size_t> count_slots(const System& system) {
    std::vector<std::size_t> slots(system.edges.size(), sizing::slots_for_writer);
    for (std::size_t index = 0; index < system.tasks.size(); ++index) {
        const Task& task = system.tasks[index];
        const Pass pass = pass_of(system, index);
        const std::size_t for_stage = task.on_gpu() ? sizing::slots_for_stage(task.in_flight) : 0;
        for (const std::size_t edge : pass.outputs) slots[edge] += for_stage;
        for (const std::size_t edge : pass.inputs) {
            const bool triggers = task.period == Duration::zero() && pass.inputs[0] == edge;
            slots[edge] += for_stage + sizing::slots_for_reader(triggers ? system.edges[edge].depth : 1);
        }
    }
    return slots;
}

void plan_memory(System& system, Diagnostics& diagnostics) {
    std::map<std::size_t, std::size_t> counts;  // by size
    std::size_t topics = 0;
    const std::vector<std::size_t> all_slots = count_slots(system);
    std::vector<ipc::detail::ChunkPoolConfig> least_imports;
    for (std::size_t index = 0; index < system.edges.size(); ++index) {
        const Edge& edge = system.edges[index];
        if (edge.kind != Edge::Kind::topic || edge.on_device) continue;
        if (++topics == most_topics + 1) {
            diagnostics.error(edge.location,
                              {fmt::format("iceoryx has room for {} topics", most_topics), "merge some"});
        }
        const std::size_t slots = all_slots[index];
        if (slots + sizing::loans_ahead > most_pinned) {
            diagnostics.error(edge.location,
                              {fmt::format("the readers of '{}' can hold {} samples, but iceoryx allows {}", edge.name,
                                           slots, most_pinned - sizing::loans_ahead),
                               "lower its 'depth'"});
        }
        const Type& type = system.types[edge.type];
        const std::size_t alignment = edge.imported ? roomiest_alignment : sizing::payload_alignment;
        const std::size_t size = sizing::pool_size_for(type.size, std::max(type.alignment, alignment));
        const std::size_t count = sizing::chunks_for(slots) + (edge.imported ? edge.depth : chunks_for_outsiders(size));
        counts[size] += count;
        if (edge.imported) least_imports.push_back({type.size, count});
    }
    system.status_size = status_size(system);
    if (topics > 0) counts[system.status_size] += sizing::status_chunks;
    // A publisher that asks for less header or alignment gets the smallest pool that fits, which may be another
    // topic's.
    for (const auto& [size, count] : least_imports) {
        const std::size_t own = sizing::pool_size_for(size, roomiest_alignment);
        for (auto pool = counts.lower_bound(size); pool->first < own; ++pool) pool->second += count;
    }
    system.has_coarse_pools = counts.size() > most_pools;
    system.chunk_pools = pools_of(counts, system.has_coarse_pools);
}

}  // namespace executor::model
