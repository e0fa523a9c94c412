#pragma once

#include "can/service/xcp_memory.hpp"
#include "src/core/spsc_ring.hpp"
#include "src/monitor/counter.hpp"

namespace executor::can::xcp {

/// Dynamic DAQ lists. An event is a topic's sample. Threads: one at a time. Realtime: unsafe.
class Daq {
public:
    Daq(const detail::XcpConfig& config, Memory& memory);

    /// `command` is as long as its kind must be. Appends to the response, and may set the transfer address.
    [[nodiscard]] Refusal handle(Bytes command, Time now, Packer response, std::uint32_t& mta);
    void stop_all() noexcept;

    /// Moves each topic on to its latest sample. One whose frames do not all fit the queue is lost whole.
    void sample();
    [[nodiscard]] bool is_running() const noexcept;
    [[nodiscard]] bool has_frame() const noexcept { return frames_.size() > 0; }
    /// Without an id.
    [[nodiscard]] Frame take_frame() noexcept { return *frames_.try_pop(); }

    /// Threads: any.
    [[nodiscard]] std::uint64_t samples() const noexcept { return samples_.value(); }
    [[nodiscard]] std::uint64_t lost() const noexcept { return lost_.value(); }

private:
    struct Entry {
        std::uint32_t address = 0;
        std::uint8_t size = 0;
    };
    using Odt = std::vector<Entry>;
    struct List {
        std::vector<Odt> odts{};
        std::uint16_t event = 0;
        std::uint8_t prescaler = 1;
        std::uint8_t priority = 0;
        std::uint8_t to_skip = 0;
        bool has_time = false;
        bool is_selected = false;
        bool is_running = false;
    };
    struct Pointer {
        std::size_t list, odt, entry;
    };
    enum class Phase : std::uint8_t { freed, lists, odts, entries };

    Refusal allocate(Bytes command);
    Refusal handle_list(Bytes command, List& list, Packer response);
    Refusal start_or_stop(std::uint8_t mode, List& list, Packer response);
    Refusal write_entry(Bytes command);
    Refusal start_or_stop_selected(std::uint8_t mode);
    Refusal describe_event(std::size_t event, Packer response, std::uint32_t& mta) const;
    [[nodiscard]] bool can_start(const List& list) const noexcept;
    [[nodiscard]] std::size_t odts_before(const List* list) const noexcept;
    void send(const List& list, Time time);
    void lose(std::uint64_t samples);

    const detail::XcpConfig& config_;
    Memory& memory_;
    std::size_t frame_size_ = config_.fd ? 64 : 8;
    std::vector<List> lists_;
    std::size_t entries_ = 0;
    Phase phase_ = Phase::freed;
    std::optional<Pointer> pointer_;
    std::vector<std::uint64_t> dropped_;  // for each event, as last seen
    SpscRing<Frame> frames_{detail::xcp_most_odts + 1};
    bool has_told_loss_ = false;
    monitor::Counter samples_;
    monitor::Counter lost_;
};

}  // namespace executor::can::xcp
