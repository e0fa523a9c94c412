#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <executor/gpu/stage.hpp>
#include <executor/runtime/detail/cells.hpp>

/// A task that runs a compiled network. The program's bytes outlive it, and its ports are the task's inputs and then
/// its outputs. Threads: set-up. Realtime: unsafe.
namespace executor::network::detail {

[[nodiscard]] std::unique_ptr<runtime::detail::ITaskCode> make_task(std::span<const std::byte> program);
/// `ports` has the index of each in the stage's pass.
[[nodiscard]] std::unique_ptr<gpu::detail::IStageCode> make_stage(gpu::Setup& setup, std::span<const std::byte> program,
                                                                  std::initializer_list<std::int8_t> ports);

}  // namespace executor::network::detail
