#include <cstdlib>
#include <cstring>

#include "can/codec/decoder.hpp"

/// Any bytes parse, and what comes out is safe to decode with and to check for sending.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace executor::can;
    const std::string_view bytes{reinterpret_cast<const char*>(data), size};
    std::vector<dbc::Database> databases;
    databases.push_back(dbc::parse(bytes));
    const dbc::Decoder decoder{std::move(databases)};

    Frame frame{.length = 64};
    if (size > 0) std::memcpy(frame.data.data(), data, std::min(size, frame.data.size()));
    for (const dbc::Message& message : decoder.messages()) {
        frame.id = message.id;
        frame.extended = message.extended;
        if (message.id <= max_extended_id && decoder.find(frame) == nullptr) std::abort();
        dbc::for_each_signal(message, frame, [&](const dbc::Signal& signal, dbc::Value) {
            if (signal.start_raw > detail::low_bits(signal.layout.bits)) std::abort();
            if (dbc::label_of(signal, frame).size() > 3 * size) std::abort();
        });
        if (message.flaws.empty() && dbc::sending_flaws(message).size() > message.signals.size()) std::abort();
    }
    return 0;
}
