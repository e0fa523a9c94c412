#pragma once

/// How the blocks of a network's CUDA kernel share work, and hand numbers to each other. The generated source has the
/// constants `blocks`, `threads` and `exchanged_numbers` before it includes this.
///
/// A number that another block awaits is blank until it is written, so it is its own signal, and needs no fence. All
/// are made blank again between two samples.

#include <executor/gpu/detail/device_gate.hpp>

#include "src/network/steps.h"

#define UNROLL(...) _Pragma(EXECUTOR_TEXT_OF(unroll __VA_ARGS__))
#define EXECUTOR_TEXT_OF(...) #__VA_ARGS__

namespace executor::team {

constexpr unsigned blank = ~0U;
constexpr unsigned all_lanes = ~0U;

extern __shared__ __align__(16) float local[];
__device__ __align__(16) float exchanged[exchanged_numbers];

/// Ends the kernel with an error if the other blocks never come.
class Patience {
public:
    __device__ void wear() {
        if (++polls_ % 65536 != 0) return;
        const std::uint64_t now = gpu::detail::device_time_ns();
        if (polls_ == 65536) give_up_ = now + 50 * gpu::detail::gate_timeout_ns;
        if (now > give_up_) __trap();
    }

private:
    unsigned polls_ = 0;
    std::uint64_t give_up_ = 0;
};

/// A NaN with the bits of a blank becomes another.
__device__ inline unsigned bits_of(float number) { return min(__float_as_uint(number), blank - 1); }

__device__ inline void fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

__device__ inline unsigned& word_at(float* place) { return *reinterpret_cast<unsigned*>(place); }
__device__ inline void put(float* place, unsigned bits) { *reinterpret_cast<volatile unsigned*>(place) = bits; }
__device__ inline unsigned get(const float* place) { return *reinterpret_cast<const volatile unsigned*>(place); }

/// Into the local memory of each block of the cluster. `Copies` threads have this number, and share that work.
template <int Copies>
__device__ void put_in_all(float* place, unsigned bits, unsigned copy) {
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(place));
#pragma unroll
    for (unsigned first = 0; first < blocks; first += Copies) {
        if (first + copy >= blocks) break;
        asm volatile(
            "{ .reg .b32 at; mapa.shared::cluster.u32 at, %0, %1; st.relaxed.cluster.shared::cluster.b32 [at], %2; }"
            :
            : "r"(address), "r"(first + copy), "r"(bits)
            : "memory");
    }
}

template <int Count, int Stride = threads, class Work>
__device__ void for_each(unsigned first, const Work& work) {
#pragma unroll 4
    for (unsigned start = 0; start < Count; start += Stride) {
        if (Count % Stride == 0 || start + first < Count) work(start + first);
    }
}

/// The blocks share these.
template <int Count, class Work>
__device__ void for_each_in_team(const Work& work) {
    for_each<Count, blocks * threads>(blockIdx.x * threads + threadIdx.x, work);
}

/// For the blocks of one device, which is quicker than `volatile`.
__device__ inline void publish(float* place, unsigned bits) {
    asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" : : "l"(__cvta_generic_to_global(place)), "r"(bits) : "memory");
}

/// With `Width` 4, both addresses are aligned to that.
template <int Width>
__device__ void publish(float* place, const float* numbers) {
    if constexpr (Width == 4) {
        const float4 four = *reinterpret_cast<const float4*>(numbers);
        asm volatile("st.relaxed.gpu.global.v4.u32 [%0], {%1, %2, %3, %4};"
                     :
                     : "l"(__cvta_generic_to_global(place)), "r"(bits_of(four.x)), "r"(bits_of(four.y)),
                       "r"(bits_of(four.z)), "r"(bits_of(four.w))
                     : "memory");
    } else {
        publish(place, bits_of(*numbers));
    }
}

template <int Width>
__device__ uint4 published(const float* place) {
    uint4 words{};
    if constexpr (Width == 4) {
        asm volatile("ld.relaxed.gpu.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                     : "l"(__cvta_generic_to_global(place))
                     : "memory");
    } else {
        asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];"
                     : "=r"(words.x)
                     : "l"(__cvta_generic_to_global(place))
                     : "memory");
    }
    return words;
}

/// Waits for numbers that the cluster puts into local memory.
template <int Count>
__device__ void await(const float* numbers) {
    __syncthreads();  // or threads with no work would poll, and slow the others
    for (Patience patience;; patience.wear()) {
        unsigned highest = 0;
        for_each<Count>(threadIdx.x, [&](int i) { highest = max(highest, get(numbers + i)); });
        if (highest != blank) return;
    }
}

/// Waits for published numbers, and copies them. With `Width` 4, both addresses are aligned to that.
template <int Count, int Width>
__device__ void gather(float* to, const float* from) {
    constexpr int pieces = Count / Width;
    __syncthreads();
    constexpr int at_once = pieces > 7 * threads ? 8 : (pieces + threads - 1) / threads;
#pragma unroll 1
    for (int first = threadIdx.x; first < pieces; first += at_once * threads) {
        const auto offset = [&](int i) { return min(first + i * threads, pieces - 1) * Width; };
        const auto piece = [&](int i) { return published<Width>(from + offset(i)); };
        const auto is_missing = [](const uint4& four) {
            return max(max(four.x, four.y), max(four.z, four.w)) == blank;
        };
        uint4 words[at_once];
        Patience patience;
#pragma unroll
        for (int i = 0; i < at_once; ++i) words[i] = piece(i);
        for (;; patience.wear()) {
            // All are looked at before any is read again, or each look would wait for the read before it.
            unsigned missing = 0;
#pragma unroll
            for (int i = 0; i < at_once; ++i) missing |= is_missing(words[i]) ? 1U << i : 0;
            asm volatile("" : "+r"(missing));
            if (missing == 0) break;
#pragma unroll
            for (int i = 0; i < at_once; ++i) {
                if ((missing >> i & 1) != 0) words[i] = piece(i);
            }
        }
#pragma unroll
        for (int i = 0; i < at_once; ++i) {
            Width == 4 ? void(*reinterpret_cast<uint4*>(to + offset(i)) = words[i])
                       : void(word_at(to + offset(i)) = words[i].x);
        }
    }
}

/// Numbers of a port, which may be on the host, so all reads are on their way before any is needed.
template <int Count, int Stride = threads>
class Fetched {
public:
    /// Zeros, if there is no sample.
    __device__ Fetched(const float* sample, int offset, int first = threadIdx.x) : first_{first} {
#pragma unroll
        for (int i = 0; i < each; ++i)
            words_[i] = sample != nullptr && index(i) < Count ? get(sample + offset + index(i)) : 0;
    }

    template <class Use>
    __device__ void use(const Use& use) const {
#pragma unroll
        for (int i = 0; i < each; ++i) {
            if (index(i) < Count) use(index(i), __uint_as_float(words_[i]));
        }
    }

private:
    static constexpr int each = (Count + Stride - 1) / Stride;
    __device__ int index(int i) const { return first_ + i * Stride; }

    int first_;
    unsigned words_[each + (Count == 0 ? 1 : 0)];
};

/// The fence puts the host's writes, which the leader has seen, before what other blocks read there.
template <class Use>
__device__ void tell_address(const float* sample, const Use& use) {
    if (threadIdx.x >= 2) return;
    if (blocks > 1) fence();
    use(threadIdx.x, __uint_as_float(reinterpret_cast<std::uint64_t>(sample) >> (32 * threadIdx.x)));
}

__device__ inline const float* told_address(float* halves) {
    if (blocks > 1) fence();
    return reinterpret_cast<const float*>(std::uint64_t{word_at(halves + 1)} << 32U | word_at(halves));
}

/// `Lanes` threads of a warp work on each unit, `Apart` from each other. Threads with no unit repeat the last.
template <int Units, int Lanes, int Apart, class Work>
__device__ void for_each_unit(const Work& work) {
    constexpr unsigned in_warp = 32 / Lanes;
    const unsigned own = Apart == 1 ? threadIdx.x % 32 / Lanes : threadIdx.x % in_warp;
#pragma unroll 1
    for (unsigned first = threadIdx.x / 32 * in_warp; first < Units; first += threads / Lanes) {
        work(Units % in_warp == 0 ? first + own : min(first + own, Units - 1U), int(threadIdx.x / Apart % Lanes));
        if (Units * Lanes <= threads) break;
    }
}

/// Folds what the lanes of a unit have. While the count is even, each pair of lanes shares it out between them.
template <int Fold, int Count, int Lanes, int Apart, int Size>
__device__ void fold_lanes(float (&values)[Size], int lane) {
    if constexpr (Lanes > 1) {
        constexpr int kept = Count % 2 == 0 ? Count / 2 : Count;
        const bool is_upper = (lane & Lanes / 2) != 0;
#pragma unroll
        for (int i = 0; i < kept; ++i) {
            const float lower = values[i];
            const float upper = values[i + Count - kept];
            const float theirs = __shfl_xor_sync(all_lanes, is_upper ? lower : upper, Lanes / 2 * Apart);
            values[i] = executor_apply(Fold, is_upper ? upper : lower, theirs);
        }
        fold_lanes<Fold, kept, Lanes / 2, Apart>(values, lane);
    }
}

__device__ unsigned arrivals;
__device__ unsigned leaders_word;

/// Waits for all blocks, which then see each other's writes. Returns what the leader gave.
__device__ inline bool meet(bool word) {
    static_assert((blocks & (blocks - 1)) == 0, "the count of arrivals wraps");
    __syncthreads();
    if (blocks == 1) return word;
    if (threadIdx.x == 0) {
        // The leader's next word goes into the other byte, so it cannot overtake a reader.
        const unsigned meeting = *static_cast<volatile unsigned*>(&arrivals) / blocks;
        volatile auto* const said = reinterpret_cast<std::uint8_t*>(&leaders_word) + meeting % 2;
        if (blockIdx.x == 0) *said = word;
        fence();
        atomicAdd(&arrivals, 1);
        for (Patience patience; *static_cast<volatile unsigned*>(&arrivals) / blocks == meeting;) patience.wear();
        fence();
        word = *said != 0;
    }
    return __syncthreads_or(threadIdx.x == 0 && word) != 0;
}

}  // namespace executor::team
