#pragma once

#include <atomic>
#include <cstdint>

#include <executor/gpu/detail/launch.hpp>

/// The protocol between a stage's trigger and its device, in host memory that both can reach. One sample is in flight
/// at a time. Realtime: safe.
namespace executor::gpu {

/// A gate that has waited this long lets an empty pass through, so that nothing waits behind it for good.
inline constexpr std::uint64_t gate_timeout_ns = 200'000'000;

struct Mailbox {
    /// Written by the host. Word 0 cancels. Each port has a word that holds the sample's sequence number together with
    /// its address, so one read of this line tells the device all, and words of two samples cannot be mixed up.
    alignas(128) std::uint64_t doorbell[1 + detail::max_ports];  // NOLINT(*-avoid-c-arrays)
    /// Written by the device: Pass::retired above Pass::served.
    alignas(128) std::uint64_t completion;
};

EXECUTOR_DETAIL_ANYWHERE constexpr std::uint64_t doorbell_word(std::uint32_t sequence, std::uint64_t address) {
    return std::uint64_t{sequence} << 56U | address;
}

EXECUTOR_DETAIL_ANYWHERE constexpr bool rings_for(std::uint64_t word, std::uint32_t sequence) {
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

/// The device's last act in each pass, after every write of its kernels.
EXECUTOR_DETAIL_ANYWHERE inline void complete(Mailbox& mailbox, detail::Pass& pass) {
    pass.served += pass.live;
    pass.retired += 1;
    store_release(mailbox.completion, std::uint64_t{pass.retired} << 32U | pass.served);
}

}  // namespace executor::gpu
