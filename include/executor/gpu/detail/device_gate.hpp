#pragma once

#include <executor/gpu/detail/mailbox.hpp>

/// The mailbox as a CUDA block works it: one thread for each word.
namespace executor::gpu::detail {

inline constexpr unsigned gate_threads = doorbell_words;
/// The gate copies an input of up to this size, in one read by each of its threads.
inline constexpr std::uint32_t gate_copy_limit = gate_threads * 16;

struct ResidentStep {
    void (*run)(const Launch&);  ///< a device function
    Launch launch;
};

/// The argument of a resident kernel.
struct Resident {
    Gate gate;
    const ResidentStep* steps;
    std::uint32_t step_count;
};

#ifdef __CUDACC__
__device__ inline std::uint64_t device_time_ns() {
    std::uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

/// For a word that says all by itself. An acquire would empty the SM's cache at each poll.
__device__ inline std::uint64_t load_relaxed(std::uint64_t& word) {
    std::uint64_t value;
    asm volatile("ld.relaxed.sys.u64 %0, [%1];" : "=l"(value) : "l"(&word) : "memory");
    return value;
}

/// Returns whether the next sample has come; if so, each thread has its word.
__device__ inline bool await_doorbell(const Gate& gate, std::uint32_t sequence, std::uint64_t give_up,
                                      std::uint64_t& word) {
    std::uint64_t* const doorbell = gate.mailbox->doorbells[sequence % max_in_flight];
    const bool watches = threadIdx.x < gate.words_in && threadIdx.x != cancel_word;
    const bool cancels = threadIdx.x == cancel_word;
    // Each warp polls at its own pace. The first decides: the knock comes last, so with it all other words have come.
    __shared__ volatile bool has_given_up;
    if (cancels) has_given_up = false;
    __syncthreads();
    for (bool has_word = !watches;
         threadIdx.x / warpSize * warpSize < gate.words_in && !__any_sync(~0U, has_given_up);) {
        if (!has_word || cancels)
            word = gate.uses_host_memory ? load_acquire(doorbell[threadIdx.x]) : load_relaxed(doorbell[threadIdx.x]);
        has_word = has_word || belongs_to(word, sequence);
        if (__all_sync(~0U, has_word)) break;
        if (cancels && (word != 0 || device_time_ns() > give_up)) has_given_up = true;
        __syncwarp();
    }
    __syncthreads();
    return !has_given_up;
}

/// Replaces the address of each copied input, which the doorbell gave, with that of its copy.
__device__ inline void copy_inputs(const Gate& gate) {
    for (std::uint32_t index = 0; index < gate.port_count; ++index) {
        const GatePort& port = gate.ports[index];
        if (port.way != Way::copied) continue;
        __syncthreads();
        const auto* from = static_cast<const std::uint8_t*>(gate.pass->ports[index]);
        if (reinterpret_cast<std::uintptr_t>(from) % sizeof(uint4) != 0) {
            for (std::uint32_t i = threadIdx.x; i < port.size; i += gate_threads) {
                static_cast<std::uint8_t*>(port.shadow)[i] = __ldcv(from + i);
            }
        } else if (threadIdx.x * sizeof(uint4) < port.size) {
            // Up to 15 bytes too many, which are on the same page.
            static_cast<uint4*>(port.shadow)[threadIdx.x] = __ldcv(reinterpret_cast<const uint4*>(from) + threadIdx.x);
        }
        __syncthreads();
        if (threadIdx.x == 0) gate.pass->ports[index] = port.shadow;
    }
}

/// For a kernel that is a whole pass: a gate and all that its samples touch, in shared memory.
struct LocalGate {
    /// One thread calls it.
    __device__ void copy(const Gate& original) {
        gate = original;
        pass = *gate.pass;
        pass.live = 1;
        gate.pass = &pass;
        for (std::uint32_t index = 0, used = 0; index < gate.port_count; ++index) {
            GatePort& port = gate.ports[index];
            if (port.way == Way::carried) {
                port.shadow = carried + used;
                used += (port.size + 127) / 128 * 128;
            }
            pass.ports[index] = port.shadow;
        }
    }

    alignas(128) std::uint8_t carried[(doorbell_words + answer_words) * cargo_bytes + max_ports * 128];
    Gate gate;
    Pass pass;
};

__device__ inline void send_answer(const Gate& gate, std::uint32_t sequence, std::uint64_t cargo,
                                   std::uint32_t word = threadIdx.x) {
    if (word < gate.words_out)
        store_relaxed(gate.mailbox->answers[sequence % max_in_flight][word], mailbox_word(sequence, cargo));
}

/// A thread's words of the answer, in a block of `gate_threads`.
class Answer {
public:
    __device__ explicit Answer(const Gate& gate)
        : first_{gate, true, threadIdx.x}, second_{gate, true, threadIdx.x + gate_threads} {}

    __device__ void send(const Gate& gate, std::uint32_t sequence) const {
        static_assert(answer_words == 2 * gate_threads);
        send_answer(gate, sequence, first_.load());
        if (gate.words_out > gate_threads) send_answer(gate, sequence, second_.load(), threadIdx.x + gate_threads);
    }

private:
    Cargo first_;
    Cargo second_;
};
#endif

}  // namespace executor::gpu::detail
