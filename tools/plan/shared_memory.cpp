#include "tools/plan/shared_memory.hpp"

#include <fmt/format.h>

#include <bit>
#include <map>

#include "src/core/memory.hpp"

namespace executor::plan {
namespace {

namespace sizing = ipc::detail;
using model::System;

// iceoryx's limits, less what RouDi and the runtime take for themselves.
constexpr std::size_t most_topics = 500;
constexpr std::size_t most_pools = 31;
constexpr std::size_t most_pinned = 256;
/// What an outside publisher may ask for, since a GPU reads in lines of 128 bytes.
constexpr std::size_t roomiest_alignment = 256;

bool is_in_iceoryx(const model::Edge& edge) { return edge.is_shared() && !edge.subscription; }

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
                       512 * (system.routes.size() + system.chains.size() + system.services.faults.size()) +
                       1024 * system.endpoints.size();
    for (const model::Edge& edge : system.edges)
        size += (edge.kind == model::Edge::Kind::topic ? 1024 : 352) + 200 * edge.messages.size() +
                (edge.publication ? 6144U : 0U) + (edge.subscription ? 6144U : 0U);
    for (const model::Type& type : system.types) size += 128 + 200 * type.fields.size();
    return round_up(size, 4096);
}

}  // namespace

SharedMemory plan_shared_memory(const System& system, const Plan& plan) {
    std::map<std::size_t, std::size_t> counts;  // by size
    std::vector<sizing::ChunkPoolConfig> least_imports;
    for (std::size_t index = 0; index < system.edges.size(); ++index) {
        const model::Edge& edge = system.edges[index];
        if (!is_in_iceoryx(edge)) continue;
        const model::Type& type = system.types[edge.type];
        const std::size_t alignment = edge.imported ? roomiest_alignment : sizing::payload_alignment;
        const std::size_t size = sizing::pool_size_for(type.size, std::max(type.alignment, alignment));
        const std::size_t count =
            sizing::chunks_for(plan.edges[index].slots) + (edge.imported ? edge.depth : chunks_for_outsiders(size));
        counts[size] += count;
        if (edge.imported) least_imports.push_back({type.size, count});
    }
    const std::size_t for_status = status_size(system);
    if (uses_iceoryx(system)) counts[for_status] += sizing::status_chunks;
    // A publisher that asks for less header or alignment gets the smallest pool that fits, which may be another
    // topic's.
    for (const auto& [size, count] : least_imports) {
        const std::size_t own = sizing::pool_size_for(size, roomiest_alignment);
        for (auto pool = counts.lower_bound(size); pool->first < own; ++pool) pool->second += count;
    }
    const bool is_coarse = counts.size() > most_pools;
    return {pools_of(counts, is_coarse), for_status, is_coarse};
}

std::vector<sizing::ChunkPoolConfig> merge_pools(std::span<const SharedMemory> parts) {
    std::map<std::size_t, std::size_t> counts;
    for (const SharedMemory& part : parts) {
        for (const auto& [size, count] : part.pools) counts[size] += count;
    }
    // A loan takes the smallest pool that fits, so fine and coarse sizes must not mix.
    return pools_of(counts, counts.size() > most_pools || std::ranges::any_of(parts, &SharedMemory::has_coarse_pools));
}

bool uses_iceoryx(const System& system) { return system.dds || std::ranges::any_of(system.edges, is_in_iceoryx); }

void check_iceoryx_limits(std::span<const System> systems, model::Diagnostics& diagnostics) {
    std::size_t topics = 0;
    for (const System& system : systems) {
        const Plan plan = make_plan(system);
        for (std::size_t index = 0; index < system.edges.size(); ++index) {
            const model::Edge& edge = system.edges[index];
            if (!is_in_iceoryx(edge)) continue;
            if (++topics == most_topics + 1) {
                diagnostics.error(edge.location, {fmt::format("iceoryx has room for {} topics on a board", most_topics),
                                                  "merge some"});
            }
            if (const std::size_t slots = plan.edges[index].slots; slots + sizing::loans_ahead > most_pinned) {
                diagnostics.error(edge.location,
                                  {fmt::format("the readers of '{}' can hold {} samples, but iceoryx allows {}",
                                               edge.name, slots, most_pinned - sizing::loans_ahead),
                                   "lower its 'depth'"});
            }
        }
    }
}

}  // namespace executor::plan
