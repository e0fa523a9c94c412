#include "tools/ctl/stats.hpp"

#include <unordered_map>

#include "can/codec/frame_time.hpp"
#include "tools/ctl/log_stream.hpp"
#include "tools/ctl/value_text.hpp"

namespace executor::ctl {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_ids = 100'000;

class InterfaceTally {
public:
    InterfaceTally(std::string_view name, const BusFacts& facts)
        : facts_{facts}, bus_{facts.buses.empty() ? nullptr : &bus_for(facts.buses, name)}, stats_{std::string{name}} {
        for (const Bitrate& bitrate : facts.bitrates) {
            if (!bitrate.interface.empty() && bitrate.interface != name) continue;
            stats_.bitrate = bitrate;
            stats_.has_assumed_bitrate = false;
        }
    }

    /// `second` counts from the log's start. Returns whether the id is new.
    bool add(const can::Frame& frame, std::int64_t second) {
        ++stats_.frames;
        if (frame.error) {
            ++stats_.error_frames;
            return false;
        }
        if (frame.fd) ++stats_.fd_frames;
        if (second > second_ || second < second_ - 1) {
            end_second();
            second_ = second;
        }
        const can::WireBits bits = can::bits_of(can::shape_of(frame));
        bits_ = {bits_.nominal + bits.nominal, bits_.switched + bits.switched};

        const auto [found, is_new] = ids_.try_emplace(std::uint64_t{frame.extended} << 32U | frame.id);
        Id& id = found->second;
        ++id.count;
        id.periods.add(frame.time);
        if (frame.remote) return is_new;
        if (!std::exchange(id.is_looked_up, true)) look_up(frame, id);
        if (id.audit) id.audit->check(frame);
        return is_new;
    }

    InterfaceStats conclude(Time first, Time last) {
        end_second();
        if (last > first) {
            stats_.load = std::chrono::duration<double>{busy_} / (last - first);
            stats_.peak_load = std::max(*stats_.load, std::chrono::duration<double>{busiest_}.count());
        }
        std::map<std::uint64_t, const Id*> sorted;
        for (const auto& [key, id] : ids_) sorted[key] = &id;
        for (const auto& [key, id] : sorted) {
            IdStats& own =
                stats_.ids.emplace_back(IdStats{id_text(static_cast<std::uint32_t>(key), key >> 32U != 0),
                                                id->message == nullptr ? "" : id->message->name, id->count,
                                                id->periods.first(), id->periods.last(), id->periods.summary()});
            if (id->audit) own.protection = id->audit->findings();
            const bool is_steady = own.count >= 5 && own.periods && own.periods->jitter < own.periods->period;
            if (is_steady && (last - own.last) / 4 > own.periods->period) own.silent_at_end = last - own.last;
            stats_.out_of_order += id->periods.out_of_order();
        }
        return std::move(stats_);
    }

private:
    struct Id {
        std::uint64_t count = 0;
        Periods periods;
        bool is_looked_up = false;
        const can::dbc::Message* message = nullptr;
        std::optional<ProtectionAudit> audit;
    };

    void look_up(const can::Frame& frame, Id& id) const {
        id.message = bus_ == nullptr ? nullptr : bus_->decoder.find(frame);
        if (id.message == nullptr) return;
        const auto declared = facts_.protections.find({stats_.name, id.message->name});
        if (declared != facts_.protections.end()) {
            id.audit.emplace(declared->second);
        } else {
            id.audit.emplace(*id.message);
        }
    }

    void end_second() {
        const Duration time = can::time_of(std::exchange(bits_, {}), stats_.bitrate.nominal, stats_.bitrate.data);
        busy_ += time;
        busiest_ = std::max(busiest_, time);
    }

    const BusFacts& facts_;
    const DbcBus* bus_;
    InterfaceStats stats_;
    std::unordered_map<std::uint64_t, Id> ids_;
    std::int64_t second_ = 0;
    can::WireBits bits_;  // of that second
    Duration busy_{};
    Duration busiest_{};
};

}  // namespace

Result<Bitrate> Bitrate::parse(std::string_view text) {
    Bitrate bitrate;
    if (text.find('=') != std::string_view::npos) bitrate.interface = take_until(text, '=');
    const bool has_data = text.find(':') != std::string_view::npos;
    const auto nominal = parse_bitrate(take_until(text, ':'));
    EXECUTOR_TRY(nominal);
    const auto data = has_data ? parse_bitrate(text) : bitrate.data;
    EXECUTOR_TRY(data);
    if (std::min(*nominal, *data) < 5000) return Error{"no CAN bus is that slow", "write bits a second, such as 500k"};
    return Bitrate{bitrate.interface, *nominal, *data};
}

Result<LogStats> gather_stats(const std::string& log, const Selection& selection, const BusFacts& facts,
                              Console& console) {
    auto stream = LogStream::open({log}, selection, LogStream::Times::as_logged, console);
    EXECUTOR_TRY(stream);
    std::map<std::string, InterfaceTally, std::less<>> tallies;
    LogStats stats{.first = Time::max()};
    std::size_t ids = 0;
    while (const can::LogEntry* entry = stream->next()) {
        const Time time = entry->frame.time;
        stats.first = std::min(stats.first, time);
        stats.last = std::max(stats.last, time);
        auto tally = tallies.find(entry->interface);
        if (tally == tallies.end())
            tally = tallies.try_emplace(std::string{entry->interface}, entry->interface, facts).first;
        if (tally->second.add(entry->frame, (time - stream->from()) / 1s) && ++ids > most_ids)
            return Error{fmt::format("'{}' has more than {} ids", log, most_ids),
                         "choose some with --interface and --id"};
    }
    stats.outcome = stream->finish();
    if (tallies.empty()) EXECUTOR_TRY(stats.outcome);
    for (auto& [name, tally] : tallies) stats.interfaces.push_back(tally.conclude(stats.first, stats.last));

    const auto check_interface = [&](const std::string& name) {
        if (!name.empty() && !tallies.contains(name) && selection.interfaces.empty())
            console.warn(fmt::format("'{}' has no frame on {}; --interface LOGGED={} renames one", log, name, name));
    };
    for (const DbcBus& bus : facts.buses) check_interface(bus.interface);
    for (const Bitrate& bitrate : facts.bitrates) {
        if (facts.buses.empty() || bus_for(facts.buses, bitrate.interface).interface.empty())
            check_interface(bitrate.interface);
    }
    return stats;
}

}  // namespace executor::ctl
