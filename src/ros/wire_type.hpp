#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "src/core/result.hpp"
#include "src/ros/layout.hpp"

/// Threads: any. Realtime: unsafe.
namespace executor::ros {

/// The message that carries a type's samples over DDS. One of ROS 2's own travels as it is; any other in a message
/// NAMEStamped, behind a header and a flag.
class WireType {
public:
    struct Envelope {
        std::chrono::nanoseconds stamp{};  ///< since 1970; zero if it has none
        bool is_valid = true;
    };

    /// `data` must outlive it.
    explicit WireType(const Layout& data);
    WireType(const WireType&) = delete;
    WireType& operator=(const WireType&) = delete;

    [[nodiscard]] const Layout& message() const noexcept { return stamped_ ? *stamped_ : data_; }
    /// "package::msg::dds_::Name_"
    [[nodiscard]] std::string dds_name() const;
    [[nodiscard]] bool can_be_invalid() const noexcept { return stamped_.has_value(); }

    /// Replaces what `bytes` holds. A message's own header keeps a stamp that is not zero.
    void encode(const std::byte* sample, const Envelope& envelope, std::string& bytes) const;
    /// An error says why it is refused; `sample` is then half written.
    [[nodiscard]] Result<Envelope> decode(std::string_view bytes, std::byte* sample) const;

private:
    const Layout& data_;
    std::optional<Layout> stamped_;
    bool has_own_stamp_ = false;  // as its first 8 bytes
};

}  // namespace executor::ros
