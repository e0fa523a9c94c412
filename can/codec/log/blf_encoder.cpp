#include <zlib.h>

#include "can/codec/log/blf_layout.hpp"
#include "can/codec/log/format.hpp"
#include "can/codec/log/frames.hpp"
#include "can/codec/log/measurement.hpp"

namespace executor::can::logs {
namespace {

using namespace blf;

template <class... Part>
void put(std::string& bytes, const Part&... parts) {
    (bytes.append(reinterpret_cast<const char*>(&parts), sizeof parts), ...);
}

template <class... Part>
void put_object(std::string& bytes, Type type, Duration time, const Part&... parts) {
    constexpr std::uint16_t header_size = sizeof(ObjectHeader) + sizeof(Stamp);
    put(bytes, ObjectHeader{.header_size = header_size, .size = (header_size + ... + sizeof parts), .type = type},
        Stamp{.count = time.count()}, parts...);
}

void put_container(std::string& bytes, std::string_view contents) {
    std::string packed(::compressBound(contents.size()), '\0');
    uLongf packed_size = packed.size();
    const bool is_packed = ::compress2(reinterpret_cast<Bytef*>(packed.data()), &packed_size,
                                       reinterpret_cast<const Bytef*>(contents.data()), contents.size(),
                                       Z_BEST_SPEED) == Z_OK;  // it fails only for lack of memory
    const std::string_view body = is_packed ? std::string_view{packed}.substr(0, packed_size) : contents;
    const auto size = static_cast<std::uint32_t>(sizeof(ObjectHeader) + sizeof(Container) + body.size());
    put(bytes, ObjectHeader{.header_size = sizeof(ObjectHeader), .size = size, .type = Type::container},
        Container{.method = is_packed ? Container::zlib : Container::stored,
                  .unpacked_size = static_cast<std::uint32_t>(contents.size())});
    bytes += body;
    bytes.append(size % 4, '\0');  // Vector's padding, which does not align
}

SystemTime to_system_time(Time time) {
    const auto [date, millisecond] = to_date(time);
    const auto word = [](int value) { return static_cast<std::uint16_t>(value); };
    return {word(date.tm_year + 1900), word(date.tm_mon + 1), word(date.tm_wday), word(date.tm_mday),
            word(date.tm_hour),        word(date.tm_min),     word(date.tm_sec),  word(millisecond)};
}

class BlfEncoder final : public IEncoder {
    void append(std::string& bytes, const LogEntry& entry, Measurement& measurement) override {
        const Frame& frame = entry.frame;
        measurement.note(frame);
        const Duration time = measurement.since_start(frame.time);
        const MessageHead head{.channel = static_cast<std::uint16_t>(measurement.channel_of(entry.interface)),
                               .flags = static_cast<std::uint8_t>((entry.sent ? MessageHead::sent : 0) |
                                                                  (frame.remote ? MessageHead::remote : 0)),
                               .length_code = length_code(frame.length),
                               .id = frame.id | (frame.extended ? extended_flag : 0)};
        ++objects_;
        if (frame.error) return put_object(bytes, Type::error, time, ErrorFrame{.channel = head.channel});
        if (frame.fd) {
            FdMessage message{.head = head, .fd_flags = FdMessage::fd, .length = frame.length};
            if (frame.bit_rate_switch) message.fd_flags |= FdMessage::bit_rate_switch;
            if (frame.error_state) message.fd_flags |= FdMessage::error_state;
            std::copy_n(frame.data.begin(), frame.length, message.data.begin());
            return put_object(bytes, Type::fd_message, time, message, std::uint32_t{});
        }
        Message message{.head = head};
        std::copy_n(frame.data.begin(), classic_length(frame.length), message.data.begin());
        put_object(bytes, Type::message, time, message);
    }

    void seal(std::string& bytes) override {
        constexpr std::size_t usual_size = 128 * 1024;
        std::string containers;
        for (std::size_t at = 0; at < bytes.size(); at += usual_size) {
            put_container(containers, std::string_view{bytes}.substr(at, usual_size));
            unpacked_size_ += sizeof(ObjectHeader) + sizeof(Container);
        }
        unpacked_size_ += bytes.size();
        bytes = std::move(containers);
    }

    [[nodiscard]] std::string header(const Measurement& measurement, std::uint64_t body_size) const override {
        FileHeader header{.objects = objects_};
        header.file_size = header.header_size + body_size;
        header.unpacked_size = header.header_size + unpacked_size_;
        if (measurement.start() != Time{}) {
            header.start = to_system_time(measurement.start());
            header.end = to_system_time(measurement.end());
        }
        std::string bytes;
        put(bytes, header);
        bytes.resize(header.header_size);
        return bytes;
    }

    std::uint64_t unpacked_size_ = 0;
    std::uint32_t objects_ = 0;
};

}  // namespace

std::unique_ptr<IEncoder> make_blf_encoder() { return std::make_unique<BlfEncoder>(); }

}  // namespace executor::can::logs
