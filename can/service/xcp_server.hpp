#pragma once

#include "can/service/lock.hpp"
#include "can/service/xcp_daq.hpp"
#include "can/transport/protocol.hpp"

namespace executor::can::xcp {

/// An XCP slave on CAN. It reads no clock. Threads: one at a time. Realtime: unsafe.
class Server final : public IFrameSource {
public:
    struct Counters {
        monitor::Counter requests;
        monitor::Counter refusals;
        monitor::Counter ignored;  ///< commands with no connection, or before the response to the last
        monitor::Counter writes;
        monitor::Counter wrong_keys;
    };

    /// `lock` may be null. All must outlive it.
    Server(const detail::XcpConfig& config, IEcu& ecu, Memory& memory, Lock* lock)
        : config_{config}, ecu_{ecu}, memory_{memory}, lock_{lock} {}

    void take(const Frame& frame, Time now);
    /// Returns whether any DAQ list runs, so that this must be called again soon.
    bool sample();

    [[nodiscard]] Time due() const noexcept override { return !response_.empty() || daq_.has_frame() ? Time{} : never; }
    [[nodiscard]] Frame poll(Time now) override;

    /// Threads: any, for the counters.
    [[nodiscard]] const Counters& counters() const noexcept { return counters_; }
    [[nodiscard]] const Daq& daq() const noexcept { return daq_; }

private:
    Refusal dispatch(Bytes command, Time now);
    Refusal identify(std::uint8_t kind);
    Refusal give_seed(Bytes command, Time now);
    Refusal take_key(Bytes command, Time now);
    Refusal set_address(Bytes command);
    Refusal read(std::size_t size);
    Refusal sum_up(std::size_t size);
    Refusal write(std::size_t size, Bytes bytes);
    void end_connection();
    [[nodiscard]] bool calibrates() const noexcept { return config_.calibrate.needs != detail::Access::Needs::never; }
    [[nodiscard]] bool is_locked() const noexcept {
        return config_.calibrate.needs == detail::Access::Needs::unlocked && !is_unlocked_;
    }

    const detail::XcpConfig& config_;
    IEcu& ecu_;
    Memory& memory_;
    Lock* lock_;
    Daq daq_{config_, memory_};
    std::size_t frame_size_ = config_.fd ? 64 : 8;
    bool is_connected_ = false;
    bool is_unlocked_ = false;
    std::uint32_t mta_ = 0;
    Lock::Seed seed_;
    std::size_t seed_given_ = 0;
    std::vector<std::uint8_t> key_;
    std::vector<std::uint8_t> response_;
    Counters counters_;
};

}  // namespace executor::can::xcp
