#include "src/network/cpu_network.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "src/network/vector_step.hpp"

namespace executor::network {
namespace {

template <int Lanes>
void run_steps(const Program& program, const ExecutorSpaces& spaces) noexcept {
    for (const ExecutorStep& step : program.steps) VectorStep<Lanes>{step, program.instructions.data(), spaces}.run();
}

// Each has the whole template inlined, and so compiled for its own instructions.

[[gnu::flatten]] void run_by_4(const Program& program, const ExecutorSpaces& spaces) noexcept {
    run_steps<4>(program, spaces);
}

#ifdef __x86_64__

[[gnu::flatten, gnu::target("avx2,fma")]] void run_by_8(const Program& program, const ExecutorSpaces& spaces) noexcept {
    run_steps<8>(program, spaces);
}

[[gnu::flatten, gnu::target("avx512f,avx512vl,avx512bw,avx512dq,avx2,fma")]] void run_by_16(
    const Program& program, const ExecutorSpaces& spaces) noexcept {
    run_steps<16>(program, spaces);
}

void run_by(int lanes, const Program& program, const ExecutorSpaces& spaces) noexcept {
    // A subnormal number, as in a state that decays, would take a hundred times as long.
    constexpr unsigned subnormals_are_zero = 0x8040;
    const unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | subnormals_are_zero);
    (lanes == 16 ? run_by_16 : (lanes == 8 ? run_by_8 : run_by_4))(program, spaces);
    _mm_setcsr(mode);
}

#else

void run_by(int /*lanes*/, const Program& program, const ExecutorSpaces& spaces) noexcept { run_by_4(program, spaces); }

#endif

}  // namespace

int cpu_lanes() noexcept {
#ifdef __x86_64__
    // NOLINTBEGIN(readability-implicit-bool-conversion): GCC's result is an int
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
        return 16;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 8;
        // NOLINTEND(readability-implicit-bool-conversion)
#endif
    return 4;
}

CpuNetwork::CpuNetwork(const Program& program, int lanes)
    : program_{program}, lanes_{lanes}, memory_{program.memory * sizeof(float)} {
    program.prepare_memory(reinterpret_cast<float*>(memory_.data()));
}

void CpuNetwork::run(std::span<void* const> ports) noexcept {
    ExecutorSpaces spaces{program_.half_weights.data(), {}};
    spaces.floats[EXECUTOR_WEIGHTS] = const_cast<float*>(program_.weights.data());
    spaces.floats[EXECUTOR_MEMORY] = reinterpret_cast<float*>(memory_.data());
    for (std::size_t i = 0; i < ports.size(); ++i)
        spaces.floats[EXECUTOR_FIRST_PORT + i] = static_cast<float*>(ports[i]);
    run_by(lanes_, program_, spaces);
}

}  // namespace executor::network
