#include "gpu/gate_layout.hpp"

#include <executor/gpu/detail/device_gate.hpp>

#include "src/core/memory.hpp"

namespace executor::gpu {
namespace {

using detail::Way;
using Role = PortShape::Role;

std::size_t words_for(const PortShape& port) {
    // A resident kernel aligns what is carried to 128 bytes.
    return port.alignment > 128 ? detail::doorbell_words : (port.size + detail::cargo_bytes - 1) / detail::cargo_bytes;
}

Way choose_way(const PortShape& port, const DeviceTraits& traits, bool fits) {
    if (port.role == Role::internal) return Way::internal;
    if (traits.can_arm && fits) return Way::carried;
    const bool is_small = port.size <= detail::gate_copy_limit;
    if (traits.can_arm) return port.role == Role::input && is_small && !traits.is_cpu ? Way::copied : Way::in_place;
    return is_small || !traits.works_in_place ? Way::copied : Way::in_place;
}

/// A kernel that is launched early occupies its SMs for as long as the gate waits.
bool has_few_items(const StagePlan& plan) {
    std::uint64_t warps = 0;
    for (const auto& step : plan.steps) {
        const auto* kernel = std::get_if<detail::KernelStep>(&step);
        if (kernel == nullptr) return false;
        const auto& [width, height, depth] = kernel->launch.size;
        warps += std::min<std::uint64_t>(round_up(width, 32) / 32 * height, 1024) * depth;
    }
    return warps <= 32;
}

}  // namespace

Result<void> lay_out_gate(StagePlan& plan, const DeviceTraits& traits, detail::MemoryPool& pool) {
    detail::Gate& gate = plan.gate;
    gate.port_count = static_cast<std::uint32_t>(plan.ports.size());
    gate.launches_early = has_few_items(plan);
    gate.words_in = detail::knock_word + 1;
    // A network writes all of its outputs, and the host reads all, so a copy costs it nothing.
    const std::uint32_t answer_words = plan.is_for_a_team() ? detail::answer_words : 64;
    for (std::uint32_t i = 0; i < gate.port_count; ++i) {
        const PortShape& port = plan.ports[i];
        const bool is_input = port.role == Role::input;
        const std::size_t later_ports = gate.port_count - i - 1;  // each may need a word for its address
        const std::size_t room =
            is_input ? detail::doorbell_words - gate.words_in - later_ports : answer_words - gate.words_out;
        const Way way = choose_way(port, traits, words_for(port) <= room);
        std::uint32_t& words = way == Way::carried && !is_input ? gate.words_out : gate.words_in;
        gate.ports[i] = {nullptr, static_cast<std::uint32_t>(port.size), static_cast<std::uint16_t>(words), way,
                         is_input};
        if (way == Way::carried) {
            words += static_cast<std::uint32_t>(words_for(port));
        } else if (way != Way::internal) {
            ++words;
            gate.uses_host_memory = true;
        }
        if (way == Way::in_place && (traits.is_cpu || !plan.has_native_work())) continue;
        const std::size_t padding = port.alignment > traits.alignment ? port.alignment : 0;
        const auto shadow = pool.reserve(round_up(port.size, 16) + padding);
        EXECUTOR_TRY(shadow);
        gate.ports[i].shadow = pointer_to(round_up(*shadow, port.alignment));
    }
    // Nothing keeps a CPU's reads of an input before its answer.
    gate.answer_says_all = gate.words_out > 0 && (traits.is_cpu ? !gate.uses_host_memory : plan.carries_all_outputs());
    return {};
}

}  // namespace executor::gpu
