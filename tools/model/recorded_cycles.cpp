#include "tools/model/recorded_cycles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "can/codec/frame_rules.hpp"
#include "can/codec/log/log_file.hpp"
#include "src/support/text.hpp"

namespace executor::model {
namespace {

using can::dbc::Message;

constexpr std::uintmax_t largest_recording = std::uintmax_t{256} << 20U;
constexpr std::size_t most_recorded_frames = 10'000'000;
constexpr std::size_t most_recorded_ids = 10'000;

struct Recorded {
    Message message;
    std::vector<Time> times{};
};

/// The mean distance. Loggers stamp frames in batches, which spoils a median; a silence is left out.
Duration cycle_of(std::vector<Time> times) {
    std::ranges::sort(times);
    std::vector<Duration> gaps;
    for (std::size_t i = 1; i < times.size(); ++i) gaps.push_back(times[i] - times[i - 1]);
    if (gaps.empty()) return {};
    std::ranges::sort(gaps);
    const Duration usual = gaps[gaps.size() * 9 / 10];
    if (usual > Duration::zero()) std::erase_if(gaps, [&](Duration gap) { return gap / 4 > usual; });
    const Duration mean = std::reduce(gaps.begin(), gaps.end()) / std::ssize(gaps);
    // To three digits, so that messages of one cycle get the same.
    Duration unit{1};
    while (mean / unit >= 1000) unit *= 10;
    return (mean + unit / 2) / unit * unit;
}

void note(Recorded& recorded, const can::Frame& frame) {
    Message& message = recorded.message;
    if (recorded.times.empty()) {
        message.name = fmt::format("0x{:0{}X}", frame.id, frame.extended ? 8 : 3);
        message.id = frame.id;
        message.extended = frame.extended;
        message.bit_rate_switch = true;
    }
    message.length = std::max<unsigned>(message.length, frame.remote ? 0 : frame.length);
    message.fd = message.fd || frame.fd;
    message.bit_rate_switch = message.bit_rate_switch && frame.bit_rate_switch;
    recorded.times.push_back(frame.time);
}

}  // namespace

Result<std::vector<Message>> read_recorded_cycles(const std::filesystem::path& log, const std::string& interface) {
    const auto too_much = [&](const std::string& limit) {
        return Error{fmt::format("'{}' has more than {}", log.string(), limit),
                     "a minute of an ordinary drive is enough"};
    };
    std::error_code unreadable;
    const std::uintmax_t size = std::filesystem::file_size(log, unreadable);
    if (unreadable) {
        return Error{fmt::format("cannot read '{}': {}", log.string(), unreadable.message()),
                     "name a log file; a relative path counts from the folder of this YAML file"};
    }
    if (size > largest_recording) return too_much(format_size(largest_recording));
    auto reader = can::LogReader::open(log);
    EXECUTOR_TRY(reader);
    std::map<std::uint32_t, Recorded> by_key;
    std::set<std::string> others;
    can::LogEntry entry;
    for (std::size_t frames = 0;; ++frames) {
        const auto has_entry = reader->next(entry);
        EXECUTOR_TRY(has_entry);
        if (!*has_entry) break;
        if (frames == most_recorded_frames) return too_much(fmt::format("{} frames", most_recorded_frames));
        if (entry.interface != interface) {
            if (others.size() < 8) others.emplace(excerpt(entry.interface));
        } else if (!entry.frame.error) {
            note(by_key[can::arbitration_key(entry.frame.id, entry.frame.extended)], entry.frame);
        }
        if (by_key.size() > most_recorded_ids) return too_much(fmt::format("{} ids", most_recorded_ids));
    }
    if (by_key.empty()) {
        return Error{fmt::format("'{}' has no frame on '{}'", log.string(), interface),
                     others.empty()
                         ? "record the bus with `executor-ctl record`"
                         : fmt::format("it has {}; give this channel that 'interface'", fmt::join(others, ", "))};
    }
    std::vector<Message> messages;
    for (auto& [key, recorded] : by_key) {
        // The bus would seem idle.
        if (recorded.times.size() > 2 && recorded.times.back() == Time{})
            return Error{fmt::format("the frames of '{}' have no times", log.string()), "record with `candump -L`"};
        recorded.message.cycle_time = cycle_of(std::move(recorded.times));
        messages.push_back(std::move(recorded.message));
    }
    return messages;
}

void take_cycles(can::dbc::Database& database, std::vector<Message>& recorded,
                 std::span<const Message* const> transmitted) {
    std::vector<bool> is_known(recorded.size());
    for (Message& message : database.messages) {
        // A J1939 message can come from several sources.
        double rate = 0;
        for (std::size_t i = 0; i < recorded.size(); ++i) {
            if (recorded[i].extended != message.extended || ((recorded[i].id ^ message.id) & message.id_mask) != 0)
                continue;
            is_known[i] = true;
            if (recorded[i].cycle_time > Duration::zero())
                rate += 1 / static_cast<double>(recorded[i].cycle_time.count());
        }
        if (rate > 0 && message.cycle_time == Duration::zero() && std::ranges::count(transmitted, &message) == 0)
            message.cycle_time = Duration{std::llround(1 / rate)};
    }
    std::vector<Message> unlisted;
    for (std::size_t i = 0; i < recorded.size(); ++i) {
        if (!is_known[i]) unlisted.push_back(std::move(recorded[i]));
    }
    recorded = std::move(unlisted);
}

}  // namespace executor::model
