#include "tools/ctl/watch.hpp"

#include <poll.h>

#include <cmath>

#include "src/support/stop_signals.hpp"
#include "src/support/table.hpp"
#include "tools/ctl/screen.hpp"
#include "tools/ctl/signal_choice.hpp"
#include "tools/ctl/value_text.hpp"

namespace executor::ctl {
namespace {

class BusView {
public:
    explicit BusView(SignalChoice& choice) : choice_{choice} {}

    void add_bus(const std::string& interface, std::unique_ptr<can::IBus> bus) {
        buses_.push_back({interface, std::move(bus)});
    }

    /// Waits for frames, but not so long that keys go unnoticed.
    void receive(Duration patience) {
        std::vector<pollfd> waits;
        for (const Watched& watched : buses_) waits.push_back({watched.bus->descriptor(), POLLIN, 0});
        const auto wait = std::chrono::ceil<std::chrono::milliseconds>(patience).count();
        ::poll(waits.data(), waits.size(), static_cast<int>(std::clamp<std::int64_t>(wait, 0, 20)));
        const Time now = monotonic_now();
        std::array<can::Frame, 16> frames;
        for (Watched& watched : buses_) {
            // One flooded bus must not keep the others waiting.
            for (std::size_t count = 1, taken = 0; count > 0 && taken < 4096; taken += count) {
                count = watched.bus->receive(frames);
                for (const can::Frame& frame : std::span{frames}.first(count)) take(watched, frame, now);
            }
        }
    }

    /// Brings the links' states up to date.
    void maintain() {
        for (const Watched& watched : buses_) static_cast<void>(watched.bus->maintain());
    }

    [[nodiscard]] std::string text(Time now) const {
        Table buses{"interface", "link", "frames", "not in a DBC", "error frames", "missed"};
        for (const Watched& each : buses_)
            buses.add(excerpt(each.interface), link_of(each), each.frames, each.unknown, each.errors,
                      each.bus->overflows());
        Table signals{"signal", "value", "unit", "label", "lowest", "highest", "period", "age"};
        for (const std::size_t position : choice_.order()) {
            const Latest& latest = latest_[position];
            if (latest.count == 0) continue;
            signals.add(excerpt(choice_.name_of(choice_.series()[position]), 48), value_text(latest.value),
                        excerpt(latest.unit, 12), excerpt(latest.label, 24), value_text(latest.lowest),
                        value_text(latest.highest), latest.count > 1 ? format_duration(latest.period()) : "-",
                        format_duration(now - latest.last));
        }
        return (buses.text() + signals.text()).substr(1);
    }

    [[nodiscard]] std::string json(Time now) const {
        std::string buses;
        for (const Watched& each : buses_) {
            buses += fmt::format(R"({}{}:{{"link":"{}","frames":{},"unknown":{},"error_frames":{},"missed":{}}})",
                                 buses.empty() ? "" : ",", json_quoted(each.interface), link_of(each), each.frames,
                                 each.unknown, each.errors, each.bus->overflows());
        }
        std::string signals;
        for (const std::size_t position : choice_.order()) {
            const Latest& latest = latest_[position];
            if (latest.count == 0) continue;
            signals += fmt::format(R"({}{}:{{"value":{},"lowest":{},"highest":{},"count":{},"age_ms":{}}})",
                                   signals.empty() ? "" : ",", json_quoted(choice_.name_of(choice_.series()[position])),
                                   value_json(latest.value), value_json(latest.lowest), value_json(latest.highest),
                                   latest.count, (now - latest.last) / std::chrono::milliseconds{1});
        }
        return R"({"interfaces":{)" + buses + R"(},"signals":{)" + signals + "}}\n";
    }

private:
    struct Watched {
        std::string interface;
        std::unique_ptr<can::IBus> bus;
        std::uint64_t frames = 0;
        std::uint64_t unknown = 0;
        std::uint64_t errors = 0;
    };

    struct Latest {
        [[nodiscard]] Duration period() const { return (last - first) / (count - 1); }

        can::dbc::Value value;
        can::dbc::Value lowest;
        can::dbc::Value highest;
        std::string_view unit;
        std::string_view label;
        std::int64_t count = 0;
        Time first{};
        Time last{};
    };

    [[nodiscard]] static std::string_view link_of(const Watched& watched) {
        constexpr std::array names{"up", "bus-off", "down", "unplugged"};
        return names[static_cast<std::size_t>(watched.bus->link())];
    }

    void take(Watched& watched, const can::Frame& frame, Time now) {
        ++(frame.error ? watched.errors : watched.frames);
        const SignalChoice::Stream* stream = choice_.find({watched.interface, frame});
        if (stream == nullptr && !frame.error) ++watched.unknown;
        if (stream == nullptr) return;
        latest_.resize(choice_.series().size());
        stream->for_each_present(frame, [&](const SignalChoice::Stream::Member& member) {
            Latest& latest = latest_[member.series];
            latest.value = can::dbc::value_of(*member.signal, frame);
            latest.unit = member.signal->unit;
            latest.label = can::dbc::label_of(*member.signal, frame);
            latest.last = now;
            if (latest.count++ == 0) latest.first = now;
            const auto number = number_of<double>(latest.value);
            const bool is_first_number = latest.count == 1 || std::isnan(number_of<double>(latest.lowest));
            if (is_first_number || number < number_of<double>(latest.lowest)) latest.lowest = latest.value;
            if (is_first_number || number > number_of<double>(latest.highest)) latest.highest = latest.value;
        });
    }

    SignalChoice& choice_;
    std::vector<Watched> buses_;
    std::vector<Latest> latest_;  // by series
};

}  // namespace

Result<void> watch(const WatchOptions& options, const OpenBus& open, const WriteText& write, Console& console) {
    auto choice = SignalChoice::make(options.dbc_files, options.signals, {}, console);
    EXECUTOR_TRY(choice);
    BusView view{*choice};
    for (const std::string& interface : options.interfaces) {
        auto bus = open(interface);
        EXECUTOR_TRY(bus);
        view.add_bus(interface, std::move(*bus));
    }
    std::optional<Screen> screen;
    if (options.redraws) screen.emplace();
    std::string page;
    Time due = monotonic_now() + options.every;
    for (std::uint64_t shown = 0; !stopping && (options.count == 0 || shown < options.count);) {
        view.receive(due - monotonic_now());
        if (choice->is_full()) return choice->finish();
        if (screen && screen->read_keys()) EXECUTOR_TRY(write(screen->drawing_of(page)));
        if (screen && screen->has_quit()) break;
        const Time now = monotonic_now();
        if (now < due) continue;
        due = now + options.every;
        view.maintain();
        page = options.json ? view.json(now) : view.text(now);
        const bool needs_space = shown++ > 0 && !options.json;
        EXECUTOR_TRY(write(screen ? screen->drawing_of(page) : (needs_space ? "\n" : "") + page));
    }
    return {};
}

}  // namespace executor::ctl
