#pragma once

#include <string>

#include "can/service/ecu.hpp"
#include "can/service/xcp.hpp"

namespace executor::can::xcp {

/// What lies at each address: a text, a topic's present sample, or a parameter. An address is only looked up, so no
/// request can reach real memory. Threads: one at a time. Realtime: unsafe.
class Memory {
public:
    /// `topics` are those of the events. `texts` lie in blocks from the version's address on.
    Memory(const detail::XcpConfig& config, IEcu& ecu, std::vector<ISamples*> topics, std::vector<std::string> texts)
        : config_{config}, ecu_{ecu}, topics_{std::move(topics)}, texts_{std::move(texts)} {}

    /// Returns false, and appends nothing, unless all the bytes are of one object.
    bool read(std::uint32_t address, std::size_t size, std::vector<std::uint8_t>& bytes);
    /// A number changes when its last byte comes, since a frame may end in the middle of one.
    [[nodiscard]] Refusal write(std::uint32_t address, Bytes bytes);
    [[nodiscard]] bool has_partial_write() const noexcept { return !partial_.empty(); }
    void forget_partial_write() noexcept { partial_.clear(); }

    [[nodiscard]] ISamples& samples(std::size_t event) const noexcept { return *topics_[event]; }
    [[nodiscard]] std::size_t text_size(std::size_t text) const noexcept { return texts_[text].size(); }

    // The texts.
    static constexpr std::size_t version = 0;
    static constexpr std::size_t name = 1;
    static constexpr std::size_t first_event = 2;
    [[nodiscard]] static std::uint32_t address_of(std::size_t text) noexcept {
        return detail::xcp_version_address + static_cast<std::uint32_t>(text) * detail::xcp_block;
    }

private:
    const detail::XcpConfig& config_;
    IEcu& ecu_;
    std::vector<ISamples*> topics_;
    std::vector<std::string> texts_;
    std::vector<std::uint8_t> partial_;  // the first bytes of a number
    std::uint32_t partial_end_ = 0;
};

}  // namespace executor::can::xcp
