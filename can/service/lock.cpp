#include "can/service/lock.hpp"

#include <sys/random.h>

#include <utility>

namespace executor::can {

bool Lock::offer(Seed& seed, Time now) {
    if (now < delay_ends_) return false;
    // Zeros would say that it is open.
    while (std::ranges::all_of(seed, [](std::uint8_t byte) { return byte == 0; })) {
        Seed fresh(config_.seed_size);
        for (std::uint8_t& byte : fresh) byte = byte_of(++seeds_ * 0x9E37'79B9'7F4A'7C15U, 7);
        // Just after a boot there may be no randomness yet. The tester is then told to wait.
        if (!is_repeatable_ && ::getrandom(fresh.data(), fresh.size(), GRND_NONBLOCK) != std::ssize(fresh))
            return false;
        seed = std::move(fresh);
    }
    return true;
}

Lock::Verdict Lock::try_key(Seed& seed, Bytes key, Time now) {
    const Seed used = std::exchange(seed, {});
    if (now < delay_ends_) return Verdict::too_early;
    std::array<std::uint8_t, detail::longest_key> right{};
    unsigned difference = 0;  // so that the time does not tell how many bytes were right
    try {
        config_.key_for(used.data(), right.data());
    } catch (...) {
        difference = 1;
    }
    for (std::size_t i = 0; i < key.size(); ++i) difference |= unsigned{key[i]} ^ right[i];
    restore(difference == 0 ? 0 : byte_of(std::min(wrong_keys_ + 1U, unsigned{config_.attempts})), now);
    if (difference == 0) return Verdict::opened;
    return wrong_keys_ < config_.attempts ? Verdict::wrong : Verdict::too_many;
}

void Lock::restore(std::uint8_t wrong_keys, Time now) noexcept {
    wrong_keys_ = wrong_keys;
    if (wrong_keys_ >= config_.attempts) delay_ends_ = now + config_.delay;
}

}  // namespace executor::can
