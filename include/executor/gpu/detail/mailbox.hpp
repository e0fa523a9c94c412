#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include <executor/gpu/detail/launch.hpp>

/// The protocol between a stage's trigger and its device, in host memory that both can reach. Realtime: safe.
///
/// Every word of a sample holds the sample's sequence number above seven bytes of cargo: an address, or a piece of a
/// small payload. A sample has arrived when all its words have, so one read tells all, and none can be stale or torn.
namespace executor::gpu::detail {

/// A gate that has waited this long lets an empty pass through, so that nothing waits behind it for good.
inline constexpr std::uint64_t gate_timeout_ns = 200'000'000;
inline constexpr std::chrono::nanoseconds gate_timeout{gate_timeout_ns};

inline constexpr std::uint32_t max_in_flight = 4;
inline constexpr std::uint32_t max_resident_steps = 16;
inline constexpr std::uint32_t doorbell_words = 256;
inline constexpr std::uint32_t answer_words = 512;
inline constexpr std::uint32_t cargo_bytes = 7;
/// The doorbell's first words: one that is not zero after a cancellation, and one that every sample has.
inline constexpr std::uint32_t cancel_word = 0;
inline constexpr std::uint32_t knock_word = 1;

// NOLINTBEGIN(*-avoid-c-arrays): std::array has no device functions

/// Samples take the doorbells and the answers in turn.
struct Mailbox {
    alignas(128) std::uint64_t doorbells[max_in_flight][doorbell_words];  ///< written by the host
    alignas(128) std::uint64_t answers[max_in_flight][answer_words];      ///< written by the device
    alignas(128) std::uint64_t completion;                                ///< Pass::retired above Pass::served
};

/// How a port's sample gets to the kernels, or back.
enum class Way : std::uint8_t {
    in_place,  ///< its address is in the doorbell
    copied,    ///< the same, but the gate copies it to the shadow
    carried,   ///< its bytes are in the doorbell or the answer, and kernels use the shadow
    internal   ///< it never leaves the shadow
};

struct GatePort {
    void* shadow;  ///< device memory; in place, it stands in for the sample in an empty pass, and may be null
    std::uint32_t size;
    std::uint16_t first_word;  ///< in the answer for a carried output, and else in the doorbell
    Way way;
    bool is_input;
};

/// What both ends know about a stage.
struct Gate {
    Mailbox* mailbox;
    Pass* pass;
    std::uint32_t port_count;
    std::uint32_t words_in;
    std::uint32_t words_out;
    bool uses_host_memory;  ///< besides the mailbox
    bool answer_says_all;   ///< once that has come, the device is done with the sample
    bool launches_early;    ///< its kernels are so small that they can wait on the device beside the gate
    GatePort ports[max_ports];
};

// NOLINTEND(*-avoid-c-arrays)

EXECUTOR_DETAIL_ANYWHERE constexpr std::uint64_t mailbox_word(std::uint32_t sequence, std::uint64_t cargo) {
    return std::uint64_t{sequence} << 56U | cargo << 8U >> 8U;
}

EXECUTOR_DETAIL_ANYWHERE constexpr bool belongs_to(std::uint64_t word, std::uint32_t sequence) {
    return word >> 56U == (sequence & 0xFFU);
}

EXECUTOR_DETAIL_ANYWHERE inline void* address_in(std::uint64_t word) {
    return reinterpret_cast<void*>(word << 8U >> 8U);  // NOLINT(*-no-int-to-ptr)
}

EXECUTOR_DETAIL_ANYWHERE inline std::uint64_t load_acquire(std::uint64_t& word) {
#ifdef __CUDA_ARCH__
    std::uint64_t value;
    asm volatile("ld.acquire.sys.u64 %0, [%1];" : "=l"(value) : "l"(&word) : "memory");
    return value;
#else
    return std::atomic_ref{word}.load(std::memory_order_acquire);
#endif
}

EXECUTOR_DETAIL_ANYWHERE inline void store_release(std::uint64_t& word, std::uint64_t value) {
#ifdef __CUDA_ARCH__
    asm volatile("st.release.sys.u64 [%0], %1;" : : "l"(&word), "l"(value) : "memory");
#else
    std::atomic_ref{word}.store(value, std::memory_order_release);
#endif
}

/// For a word that says all by itself. On a GPU, a release costs a round trip to the host.
EXECUTOR_DETAIL_ANYWHERE inline void store_relaxed(std::uint64_t& word, std::uint64_t value) {
#ifdef __CUDA_ARCH__
    asm volatile("st.relaxed.sys.u64 [%0], %1;" : : "l"(&word), "l"(value) : "memory");
#else
    std::atomic_ref{word}.store(value, std::memory_order_relaxed);
#endif
}

/// The device's end of one word of a doorbell or an answer.
class Cargo {
public:
    EXECUTOR_DETAIL_ANYWHERE Cargo(const Gate& gate, bool is_answer, std::uint32_t word) {
        for (std::uint32_t index = 0; index < gate.port_count; ++index) {
            const GatePort& port = gate.ports[index];
            const bool carried = port.way == Way::carried;
            if (port.way == Way::internal || is_answer != (carried && !port.is_input) || word < port.first_word)
                continue;
            const std::uint32_t offset = (word - port.first_word) * cargo_bytes;
            if (!carried && offset == 0) address_ = &gate.pass->ports[index];
            if (!carried || offset >= port.size) continue;
            bytes_ = static_cast<std::uint8_t*>(port.shadow) + offset;
            count_ = port.size - offset;
        }
    }

    EXECUTOR_DETAIL_ANYWHERE void unload(std::uint64_t word) const {
        if (address_ != nullptr) *address_ = address_in(word);
        for (std::uint32_t i = 0; i < cargo_bytes; ++i) {
            if (i < count_) bytes_[i] = static_cast<std::uint8_t>(word >> (8 * i));
        }
    }

    [[nodiscard]] EXECUTOR_DETAIL_ANYWHERE std::uint64_t load() const {
        std::uint64_t cargo = 0;
        for (std::uint32_t i = 0; i < cargo_bytes; ++i) {
            if (i < count_) cargo |= std::uint64_t{bytes_[i]} << (8 * i);
        }
        return cargo;
    }

private:
    void** address_ = nullptr;
    std::uint8_t* bytes_ = nullptr;
    std::uint32_t count_ = 0;
};

/// The device's last act for a sample or a pass, after every write of its kernels.
EXECUTOR_DETAIL_ANYWHERE inline void complete(const Gate& gate, Pass& pass, bool retires) {
    pass.served += pass.live;
    pass.retired += retires ? 1 : 0;
    const std::uint64_t word = std::uint64_t{pass.retired} << 32U | pass.served;
#ifdef __CUDA_ARCH__
    if (!gate.uses_host_memory) return store_relaxed(gate.mailbox->completion, word);
#endif
    store_release(gate.mailbox->completion, word);
}

}  // namespace executor::gpu::detail
