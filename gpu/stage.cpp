#include "gpu/stage.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "src/core/hot_path.hpp"

namespace executor::gpu {
namespace {

using detail::cargo_bytes;
using detail::max_in_flight;
using detail::Way;

static_assert(std::endian::native == std::endian::little, "a word's cargo is its first bytes");

EXECUTOR_HOT void pack(std::uint64_t* words, std::uint32_t sequence, const std::byte* bytes, std::size_t size) {
    for (; size > cargo_bytes; bytes += cargo_bytes, size -= cargo_bytes) {
        std::uint64_t cargo = 0;
        std::memcpy(&cargo, bytes, sizeof cargo);
        detail::store_relaxed(*words++, detail::mailbox_word(sequence, cargo));
    }
    std::uint64_t rest = 0;
    while (size > 0) rest = rest << 8U | std::to_integer<std::uint64_t>(bytes[--size]);
    detail::store_relaxed(*words, detail::mailbox_word(sequence, rest));
}

EXECUTOR_HOT void unpack(std::uint64_t* words, std::byte* bytes, std::size_t size) {
    for (; size > cargo_bytes; bytes += cargo_bytes, size -= cargo_bytes) {
        const std::uint64_t word = detail::load_acquire(*words++);
        std::memcpy(bytes, &word, sizeof word);
    }
    for (std::uint64_t rest = detail::load_acquire(*words); size > 0; --size, rest >>= 8U) {
        *bytes++ = static_cast<std::byte>(rest);
    }
}

EXECUTOR_HOT void claim_lines(const std::uint64_t* words, std::size_t count) {
    for (std::size_t word = 0; word < count; word += cache_line / sizeof *words) prefetch_for_write(words + word);
}

}  // namespace

std::size_t Stage::staging_buffers(const StagePlan& plan) noexcept { return std::bit_ceil(plan.in_flight); }

std::size_t Stage::staging_stride(const PortShape& port) noexcept { return round_up(port.size, page_size()); }

std::byte* Stage::staging_buffer(std::size_t port, std::uint32_t sequence) const noexcept {
    return parts_.staging[port] + sequence % staging_buffers(plan()) * staging_stride(plan().ports[port]);
}

EXECUTOR_HOT Stage::Ticket Stage::ring(Payloads payloads) noexcept {
    const std::uint32_t sequence = rung_.load(std::memory_order_relaxed) + 1;
    // Read first: afterwards the pass may already have come and gone.
    const auto [served, passes] = progress();
    const bool awaited =
        dispatch_ != Dispatch::launch && passes >= (dispatch_ == Dispatch::armed ? sequence - served : 1);

    std::uint64_t* const doorbell = gate_.mailbox->doorbells[sequence % max_in_flight];
    claim_lines(doorbell, gate_.words_in);  // together, since the device's polling has taken each of them
    bool staged = false;
    for (std::size_t i = 0; i < payloads.size(); ++i) {
        const detail::GatePort& port = gate_.ports[i];
        if (port.way == Way::carried) {
            if (port.is_input) pack(doorbell + port.first_word, sequence, payloads[i], port.size);
            continue;
        }
        std::uint64_t address = device_address(payloads[i]);
        if (address == 0) [[unlikely]] {
            staged = true;
            address = address_of(staging_buffer(i, sequence));
            if (port.is_input) std::memcpy(staging_buffer(i, sequence), payloads[i], port.size);
        }
        detail::store_release(doorbell[port.first_word], detail::mailbox_word(sequence, address));
    }
    detail::store_release(doorbell[detail::knock_word], detail::mailbox_word(sequence, 0));
    rung_.store(sequence, std::memory_order_release);
    if (device_sleeps_) parts_.queue->on_doorbell();
    if (staged) staged_.add();
    return {sequence, awaited};
}

EXECUTOR_HOT bool Stage::done(std::uint32_t sequence) const noexcept {
    // The answer's words may arrive after the completion, and in any order.
    const std::span answer{gate_.mailbox->answers[sequence % max_in_flight], gate_.words_out};
    const auto has_arrived = [&](std::uint64_t& word) {
        return detail::belongs_to(detail::load_acquire(word), sequence);
    };
    if (!std::ranges::all_of(answer, has_arrived)) return false;
    return gate_.answer_says_all || static_cast<std::int32_t>(progress().served - sequence) >= 0;
}

EXECUTOR_HOT void Stage::collect(std::uint32_t sequence, Payloads payloads) const noexcept {
    for (std::size_t i = 0; i < payloads.size(); ++i) {
        const detail::GatePort& port = gate_.ports[i];
        if (port.is_input) continue;
        if (port.way == Way::carried) {
            unpack(gate_.mailbox->answers[sequence % max_in_flight] + port.first_word, payloads[i], port.size);
        } else if (parts_.staging[i] != nullptr && device_address(payloads[i]) == 0) {
            std::memcpy(payloads[i], staging_buffer(i, sequence), port.size);
        }
    }
}

bool Stage::is_idle() const noexcept { return progress().served == rung_.load(std::memory_order_relaxed); }

EXECUTOR_HOT void Stage::warm_up() const noexcept {
    const std::uint32_t next = (rung_.load(std::memory_order_relaxed) + 1) % max_in_flight;
    prefetch(&gate_.mailbox->completion, 1);
    claim_lines(gate_.mailbox->doorbells[next], gate_.words_in);
    prefetch(&dispatch_, cache_line);
    prefetch(gate_.ports, gate_.port_count * sizeof(detail::GatePort));
}

EXECUTOR_HOT void Stage::warm_up(Payloads payloads) const noexcept {
    for (std::size_t i = 0; i < payloads.size(); ++i) {
        const detail::GatePort& port = gate_.ports[i];
        if (port.is_input || port.way != Way::carried) continue;
        for (std::size_t line = 0; line < port.size; line += cache_line) prefetch_for_write(payloads[i] + line);
    }
}

Result<void> Stage::top_up() {
    // One more than can be in use, so that the next gate is up the moment a sample is done.
    const std::uint32_t depth = (dispatch_ == Dispatch::resident ? 1 : plan().in_flight) + 1;
    const auto wanted = [&] {
        return dispatch_ == Dispatch::launch
                   ? enqueued_.load(std::memory_order_relaxed) != rung_.load(std::memory_order_acquire)
                   : progress().passes_queued < depth;
    };
    for (std::uint32_t passes = 0; passes < depth && wanted(); ++passes) {
        EXECUTOR_TRY(parts_.queue->enqueue());
        enqueued_.fetch_add(1, std::memory_order_relaxed);  // only now may a starter spin for it
    }
    return {};
}

void Stage::cancel() const noexcept {
    for (auto& doorbell : gate_.mailbox->doorbells) detail::store_release(doorbell[detail::cancel_word], 1);
    parts_.queue->on_doorbell();
}

EXECUTOR_HOT Stage::Progress Stage::progress() const noexcept {
    const std::uint64_t word = detail::load_acquire(gate_.mailbox->completion);
    // A pass can be over before it is counted.
    const auto queued =
        static_cast<std::int32_t>(enqueued_.load(std::memory_order_relaxed) - static_cast<std::uint32_t>(word >> 32U));
    return {static_cast<std::uint32_t>(word), static_cast<std::uint32_t>(std::max(queued, 0))};
}

EXECUTOR_HOT std::uint64_t Stage::device_address(const std::byte* payload) const noexcept {
    for (const Mapping& mapping : mappings_) {
        const std::uint64_t offset = address_of(payload) - address_of(mapping.host.data());
        if (offset < mapping.host.size()) return mapping.device + offset;
    }
    return 0;
}

}  // namespace executor::gpu
