#include "src/ros/wire_type.hpp"

#include <array>

#include "src/ros/cdr.hpp"
#include "src/ros/msg_text.hpp"
#include "src/ros/sample_cdr.hpp"

namespace executor::ros {
namespace {

struct RosTime {
    std::int32_t sec = 0;
    std::uint32_t nanosec = 0;

    [[nodiscard]] static RosTime of(std::chrono::nanoseconds time) noexcept {
        const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
        return {static_cast<std::int32_t>(seconds.count()), static_cast<std::uint32_t>((time - seconds).count())};
    }
    [[nodiscard]] std::chrono::nanoseconds since_1970() const noexcept {
        return std::chrono::seconds{sec} + std::chrono::nanoseconds{nanosec};
    }
};

const Layout& header_layout() {
    static const Layout time{"builtin_interfaces", "Time", {{"sec", "int32"}, {"nanosec", "uint32"}}};
    static const Layout header{"std_msgs", "Header", {{.name = "stamp", .nested = &time}, {"frame_id", "string"}}};
    return header;
}

}  // namespace

WireType::WireType(const Layout& data) : data_{data} {
    if (data.is_of_ros) {
        const Layout::Field& first = data.fields[0];
        has_own_stamp_ = declaration_of(data, first).text() == part_name(header_layout());
        return;
    }
    stamped_ = Layout{data.package,
                      data.name + "Stamped",
                      {{.name = "header", .nested = &header_layout()},
                       {.name = "valid", .scalar = "bool", .initial = "true"},
                       {.name = "data", .nested = &data}}};
}

std::string WireType::dds_name() const { return message().package + "::msg::dds_::" + message().name + '_'; }

void WireType::encode(const std::byte* sample, const Envelope& envelope, std::string& bytes) const {
    const RosTime stamp = RosTime::of(envelope.stamp);
    CdrWriter writer{bytes};
    if (stamped_) {
        writer.put(stamp.sec);
        writer.put(stamp.nanosec);
        writer.put_text({});
        writer.put(std::uint8_t{envelope.is_valid});
    }
    put_sample(data_, sample, writer);
    if (constexpr std::array<std::byte, sizeof stamp> none{};
        has_own_stamp_ && std::memcmp(sample, none.data(), none.size()) == 0)
        std::memcpy(bytes.data() + cdr_header.size(), &stamp, sizeof stamp);
}

Result<WireType::Envelope> WireType::decode(std::string_view bytes, std::byte* sample) const {
    CdrReader reader{bytes};
    RosTime stamp;
    bool is_valid = true;
    if (stamped_) {
        stamp = {reader.get<std::int32_t>(), reader.get<std::uint32_t>()};
        static_cast<void>(reader.get_text());
        is_valid = reader.get_bool();
    }
    EXECUTOR_TRY(get_sample(data_, reader, sample));
    if (has_own_stamp_) std::memcpy(static_cast<void*>(&stamp), sample, sizeof stamp);
    return Envelope{stamp.since_1970(), is_valid};
}

}  // namespace executor::ros
