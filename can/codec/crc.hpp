#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace executor::can {

/// A CRC algorithm of 8 to 64 bits. Threads: any. Realtime: safe.
class Crc {
public:
    enum class Order : std::uint8_t { high_bit_first, low_bit_first };

    /// The bits of `initial` must be all zeros or all ones, which read the same in either order.
    constexpr Crc(unsigned bits, std::uint64_t polynomial, Order order, std::uint64_t initial,
                  std::uint64_t final_xor) noexcept
        : reflected_{order == Order::low_bit_first},
          shift_{reflected_ ? 0 : 64 - bits},
          initial_{initial << shift_},
          final_xor_{final_xor} {
        std::uint64_t taps = 0;
        for (unsigned i = 0; i < bits; ++i) taps |= (polynomial >> i & 1U) << (reflected_ ? bits - 1 - i : shift_ + i);
        for (std::uint64_t nibble = 0; nibble < table_.size(); ++nibble) {
            std::uint64_t state = reflected_ ? nibble : nibble << 60U;
            for (int i = 0; i < 4; ++i)
                state = reflected_ ? (state >> 1U) ^ (state & 1U) * taps : (state << 1U) ^ (state >> 63U) * taps;
            table_[nibble] = state;
        }
    }

    /// The CRC of the parts, one after the other.
    template <class... Parts>
    [[nodiscard]] constexpr std::uint64_t of(const Parts&... parts) const noexcept {
        std::uint64_t state = initial_;
        ((state = add(state, parts)), ...);
        return (state >> shift_) ^ final_xor_;
    }

private:
    [[nodiscard]] constexpr std::uint64_t add(std::uint64_t state, std::span<const std::uint8_t> bytes) const noexcept {
        for (const std::uint64_t byte : bytes) {
            state ^= reflected_ ? byte : byte << 56U;
            for (int i = 0; i < 2; ++i)
                state = reflected_ ? (state >> 4U) ^ table_[state & 0xFU] : (state << 4U) ^ table_[state >> 60U];
        }
        return state;
    }

    bool reflected_;
    unsigned shift_;  // the state keeps to the end of the word at which bits leave
    std::uint64_t initial_;
    std::uint64_t final_xor_;
    std::array<std::uint64_t, 16> table_{};  // by nibble, since the cache is cold when a frame comes
};

inline constexpr Crc crc8_sae_j1850{8, 0x1D, Crc::Order::high_bit_first, 0xFF, 0xFF};
inline constexpr Crc crc8_e2e_profile_1{8, 0x1D, Crc::Order::high_bit_first, 0, 0};
inline constexpr Crc crc8_h2f{8, 0x2F, Crc::Order::high_bit_first, 0xFF, 0xFF};
inline constexpr Crc crc16_ccitt_false{16, 0x1021, Crc::Order::high_bit_first, 0xFFFF, 0};
inline constexpr Crc crc16_arc{16, 0x8005, Crc::Order::low_bit_first, 0, 0};
inline constexpr Crc crc32{32, 0x04C1'1DB7, Crc::Order::low_bit_first, 0xFFFF'FFFF, 0xFFFF'FFFF};
inline constexpr Crc crc32_p4{32, 0xF4AC'FB13, Crc::Order::low_bit_first, 0xFFFF'FFFF, 0xFFFF'FFFF};
inline constexpr Crc crc64_ecma{64, 0x42F0'E1EB'A9EA'3693, Crc::Order::low_bit_first, ~0ULL, ~0ULL};

}  // namespace executor::can
