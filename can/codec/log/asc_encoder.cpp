#include <fmt/format.h>

#include "can/codec/log/fields.hpp"
#include "can/codec/log/format.hpp"
#include "can/codec/log/frames.hpp"
#include "can/codec/log/measurement.hpp"

namespace executor::can::logs {
namespace {

void append_data(std::string& text, const Frame& frame) {
    for (std::size_t i = 0; i < frame.length; ++i) {
        text += ' ';
        append_hex(text, frame.data[i]);
    }
}

/// Like log2asc, it opens no trigger block, which a killed recorder could not close.
class AscEncoder final : public IEncoder {
    void append(std::string& text, const LogEntry& entry, Measurement& measurement) override {
        const Frame& frame = entry.frame;
        const auto micros = measurement.since_start(frame.time) / std::chrono::microseconds{1};
        measurement.note(frame);
        const unsigned channel = measurement.channel_of(entry.interface);
        const std::string id = fmt::format("{:X}{}", frame.id, frame.extended ? "x" : "");
        const std::string_view direction = entry.sent ? "Tx" : "Rx";
        text += fmt::format("{:4}.{:06} ", micros / 1'000'000, micros % 1'000'000);
        if (frame.error) {
            text += fmt::format("{}  ErrorFrame", channel);
        } else if (frame.fd) {
            text += fmt::format("CANFD {:3} {} {:>10} {:d} {:d} {:x} {:2}", channel, direction, id,
                                bool{frame.bit_rate_switch}, bool{frame.error_state}, length_code(frame.length),
                                frame.length);
            append_data(text, frame);
            const std::uint32_t flags = vector_fd | (frame.bit_rate_switch ? vector_bit_rate_switch : 0) |
                                        (frame.error_state ? vector_error_state : 0);
            text += fmt::format(" 0 0 {:X} 0 0 0 0 0", flags);  // the duration, CRC and bit timing are not known
        } else {
            text +=
                fmt::format("{}  {:<15} {}   {} {}", channel, id, direction, frame.remote ? 'r' : 'd', frame.length);
            if (!frame.remote) append_data(text, frame);
        }
        text += '\n';
    }

    [[nodiscard]] std::string header(const Measurement& measurement, std::uint64_t /*body_size*/) const override {
        // Not strftime(), whose names follow the program's locale.
        const auto name = [](std::string_view names, int i) { return names.substr(3 * static_cast<unsigned>(i), 3); };
        const auto [date, millisecond] = to_date(measurement.start());
        return fmt::format(
            "date {} {} {:02} {:02}:{:02}:{:02}.{:03} {} {}\nbase hex  timestamps absolute\nno internal events "
            "logged\n",
            name("SunMonTueWedThuFriSat", date.tm_wday), name("JanFebMarAprMayJunJulAugSepOctNovDec", date.tm_mon),
            date.tm_mday, (date.tm_hour + 11) % 12 + 1, date.tm_min, date.tm_sec, millisecond,
            date.tm_hour < 12 ? "am" : "pm", date.tm_year + 1900);
    }
};

}  // namespace

std::unique_ptr<IEncoder> make_asc_encoder() { return std::make_unique<AscEncoder>(); }

}  // namespace executor::can::logs
