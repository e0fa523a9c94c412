#include "tools/analysis/memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "src/core/memory.hpp"
#include "src/support/text.hpp"
#include "tools/plan/shared_memory.hpp"

namespace executor::analysis {
namespace {

using model::System;
constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;
constexpr std::uint64_t realtime_stack = mebibyte;
constexpr std::uint64_t ordinary_stack = 8 * mebibyte;
constexpr std::uint64_t iceoryx_threads = 6;
constexpr std::uint64_t dds_threads = 9;
constexpr std::uint64_t iceoryx_management = 64 * mebibyte;
constexpr std::uint64_t chunk_header = 40;
constexpr std::uint64_t chunk_bookkeeping = 80;   // in the management segment
constexpr std::uint64_t program = 32 * mebibyte;  // code, libraries, the heap and a recording's rings
constexpr std::uint64_t histogram = 16U << 10U;
constexpr std::uint64_t pool_slot = 192;
/// glibc reserves this for a thread that allocates. It is never touched, but it counts against the limit.
constexpr std::uint64_t malloc_arena = 64 * mebibyte;

bool may_use_host(const model::Gpu& gpu) { return std::ranges::count(gpu.backends, gpu::GpuBackend::HOST) > 0; }

/// DDS keeps each sample's message, and puts several large ones together at once.
std::uint64_t dds_bytes(const System& system) {
    std::uint64_t bytes = system.dds ? 16 * mebibyte : 0;
    for (const model::Edge& edge : system.edges) {
        for (const auto* endpoint : {&edge.publication, &edge.subscription}) {
            if (*endpoint) bytes += ((*endpoint)->qos.depth + 16) * (system.types[(*endpoint)->type].size + 256);
        }
    }
    return bytes;
}

/// With the backend that has most.
std::uint64_t count_realtime_threads(const System& system, const plan::Plan& plan) {
    std::uint64_t threads =
        6;  // the links, the exporter, the recorder, the observer, the watchdog and the pool's timers
    const auto is_stored = [](const model::Edge& edge) { return edge.stored_every > Duration::zero(); };
    threads += (std::ranges::any_of(system.edges, is_stored) ? 1U : 0U) +
               (std::ranges::any_of(system.tasks, &model::Task::has_live_parameter) ? 1U : 0U);
    for (const plan::Worker& worker : plan.workers) threads += worker.kind != plan::Worker::Kind::pooled ? 1U : 0U;
    for (std::size_t i = 0; i < plan.tasks.size(); ++i) {
        if (const auto& stage = plan.tasks[i].stage)
            threads += (may_use_host(system.gpus[system.tasks[i].runs_on.index]) ? 1U : 0U) +
                       (stage->fallback_thread ? 1U : 0U);
    }
    return threads;
}

std::uint64_t parameter_bytes(const model::Task& task, bool with_files) {
    std::uint64_t bytes = 16 * task.parameters.size();
    for (const model::Parameter& parameter : task.parameters) {
        const auto* numbers = std::get_if<runtime::detail::Numbers>(&parameter.initial.value);
        const auto* file = std::get_if<runtime::detail::FileBytes>(&parameter.initial.value);
        bytes += (numbers != nullptr ? numbers->size_bytes() : 0) + (file != nullptr && with_files ? file->size() : 0);
    }
    return bytes;
}

std::uint64_t ring_bytes(const System& system, const plan::Plan& plan) {
    std::uint64_t bytes = system.pool.queue * pool_slot + (2 * system.tasks.size() + system.chains.size()) * histogram;
    bytes += system.tasks.size() * runtime::detail::log_lines * sizeof(runtime::detail::LogLine);
    for (std::size_t i = 0; i < system.edges.size(); ++i) {
        const model::Edge& edge = system.edges[i];
        if (edge.on_device) continue;
        std::uint64_t size = sizeof(can::Frame) * std::max(edge.burst, 1U);
        if (edge.kind == model::Edge::Kind::topic) {
            size = round_up(system.types[edge.type].size, system.types[edge.type].alignment);
        } else if (edge.kind != model::Edge::Kind::transmitted && edge.is_from_dbc()) {
            size =
                edge.messages.size() * edge.messages[0]->signals.size() * sizeof(double) * (edge.pages.empty() ? 1 : 2);
        }
        bytes += round_up(round_up(size, ipc::detail::payload_alignment) *
                              (1 + (edge.imported && !edge.subscription ? 0 : plan.edges[i].slots)),
                          4096);
    }
    for (const auto& [index, is_state, slots] : plan.own_topics) {
        const model::Task& task = system.tasks[index];
        bytes +=
            round_up((is_state ? system.types[*task.state].size : parameter_bytes(task, false)) * (1 + slots), 4096);
    }
    for (const model::Task& task : system.tasks) {
        bytes += parameter_bytes(task, true);
        // Its fallback has memory of its own.
        if (task.network) bytes += task.network->program.size() + (task.on_gpu() ? 2 : 1) * task.network->memory;
    }
    // With the buffers of its protocol.
    bytes +=
        system.endpoints.size() * (can::detail::endpoint_queue * sizeof(can::Frame) + 2 * histogram + (256U << 10U));
    for (const model::Route& route : system.routes)
        bytes += std::bit_ceil(route.queue) * sizeof(can::Frame) + histogram;
    return bytes;
}

/// Returns what the process must be allowed to lock, but for shared memory.
std::uint64_t add_process(Memory& memory, const System& system, const plan::Plan& plan, const std::string& prefix) {
    const std::uint64_t ordinary = system.pool.threads + (plan::uses_iceoryx(system) ? iceoryx_threads : 0) +
                                   (system.has_services() ? 2 : 0) + (system.dds ? dds_threads : 0);
    const std::uint64_t realtime = count_realtime_threads(system, plan);
    std::vector<Region> regions{
        {Region::Kind::stacks, fmt::format("{}stacks of up to {} threads", prefix, realtime + ordinary),
         realtime * realtime_stack + ordinary * ordinary_stack},
        {Region::Kind::rings, prefix + "rings, queues and histograms", ring_bytes(system, plan)},
        {Region::Kind::program, prefix + "code and heap, estimated", program}};
    if (system.dds) regions.push_back({Region::Kind::program, prefix + "DDS, estimated", dds_bytes(system)});
    std::uint64_t bytes = 0;
    for (const Region& region : regions) bytes += region.bytes;
    for (const model::Gpu& gpu : system.gpus) {
        const auto falls_back = [&](const model::Task& task) {
            return task.fallback_budget > Duration::zero() && &system.gpus[task.runs_on.index] == &gpu;
        };
        regions.push_back({Region::Kind::gpu, fmt::format("{}pool of gpu '{}'", prefix, gpu.name), gpu.memory_pool});
        if (may_use_host(gpu) || system.target.shares_gpu_memory) bytes += gpu.memory_pool;
        if (std::ranges::none_of(system.tasks, falls_back)) continue;
        regions.push_back({Region::Kind::gpu, fmt::format("{}pool of its fallback", prefix), gpu.memory_pool});
        bytes += gpu.memory_pool;
    }
    memory.total += bytes;
    std::ranges::move(regions, std::back_inserter(memory.regions));
    return bytes + (realtime + ordinary) * malloc_arena;
}

void add_shared(Memory& memory, std::span<const plan::SharedMemory> parts) {
    memory.pools = merge_pools(parts);
    if (memory.pools.empty()) return;
    std::uint64_t management = iceoryx_management;
    for (const auto& [size, count] : memory.pools) {
        memory.regions.push_back({Region::Kind::shared,
                                  fmt::format("iceoryx: {} chunks of {}", count, format_size(size)),
                                  (size + chunk_header) * count});
        memory.shared += memory.regions.back().bytes;
        management += count * chunk_bookkeeping;
    }
    memory.regions.push_back({Region::Kind::shared, "iceoryx: management", management});
    memory.shared += management;
    memory.total += memory.shared;
}

void check_limits(const Memory& memory, std::span<const System> systems, model::Diagnostics& diagnostics) {
    const model::Target& target = systems[0].target;
    const auto check = [&](std::uint64_t needed, std::uint64_t limit, const char* key, const char* remedy) {
        if (limit == 0 || needed <= limit) return;
        diagnostics.error(systems[0].location, {fmt::format("this needs {}, but the '{}' of target '{}' is {}",
                                                            format_size(needed), key, target.name, format_size(limit)),
                                                remedy});
    };
    check(memory.total, target.memory, "memory",
          "make the largest topics smaller or shallower, or a 'memory_pool' smaller");
    check(memory.shared, target.shared_memory, "shared_memory",
          "enlarge /dev/shm, or make the largest topics smaller or shallower");
    check(memory.gpu, target.gpu_memory, "gpu_memory", "make a 'memory_pool' smaller");
    check(memory.lock_limit, target.locked_memory, "locked_memory",
          "raise the limit, or grant CAP_IPC_LOCK and remove that key");
    plan::check_iceoryx_limits(systems, diagnostics);
}

}  // namespace

Memory bound_memory(std::span<const System> systems, model::Diagnostics& diagnostics) {
    Memory memory;
    std::vector<std::uint64_t> own;
    std::vector<plan::SharedMemory> shared;
    std::map<int, std::uint64_t> on_device;
    for (const System& system : systems) {
        const plan::Plan plan = plan::make_plan(system);
        shared.push_back(plan_shared_memory(system, plan));
        own.push_back(add_process(memory, system, plan, systems.size() > 1 ? system.name + ": " : ""));
        for (const model::Gpu& gpu : system.gpus) {
            if (gpu.backends != std::vector{gpu::GpuBackend::HOST})
                memory.gpu = std::max(memory.gpu, on_device[gpu.device] += gpu.memory_pool);
        }
    }
    add_shared(memory, shared);
    for (std::size_t i = 0; i < own.size(); ++i) {
        // A process that runs RouDi maps each segment twice.
        memory.lock_limit =
            std::max(memory.lock_limit, own[i] + (plan::uses_iceoryx(systems[i]) ? 2 * memory.shared : 0));
    }
    check_limits(memory, systems, diagnostics);
    return memory;
}

std::string roudi_config(const Memory& memory) {
    std::string text =
        "# Generated by executor-gen, for `iox-roudi -m off -c FILE`.\n[general]\nversion = 1\n\n[[segment]]\n\n"
        "# Never used: iceoryx 2.0 can crash when every pool is nearly empty.\n[[segment.mempool]]\nsize = 8\ncount = "
        "64\n";
    for (const auto& [size, count] : memory.pools)
        text += fmt::format("\n[[segment.mempool]]\nsize = {}\ncount = {}\n", size, count);
    return text;
}

}  // namespace executor::analysis
