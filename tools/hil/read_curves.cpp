#include <fmt/core.h>

#include <cmath>
#include <map>

#include "can/bus/replay.hpp"
#include "can/codec/decoder.hpp"
#include "src/support/text.hpp"
#include "src/support/text_file.hpp"
#include "tools/hil/readers.hpp"

namespace executor::hil {
namespace {

constexpr std::size_t largest_csv = std::size_t{256} << 20U;
constexpr std::size_t most_points = 50'000'000;

/// A table as spreadsheets save it: with commas, or with semicolons or tabs and then perhaps decimal commas.
class CsvReader {
public:
    CsvReader(std::shared_ptr<const model::SourceFile> file, const model::System& system,
              model::Diagnostics& diagnostics)
        : file_{std::move(file)}, system_{system}, diagnostics_{diagnostics}, rest_{file_->text} {}

    /// Columns that `is_wanted` refuses may have any name.
    std::vector<Curve> read(const std::function<bool(const std::string&)>& is_wanted) {
        const std::size_t errors = diagnostics_.errors();
        if (read_heading(is_wanted)) {
            while (diagnostics_.errors() == errors && next_row()) read_row();
        }
        std::erase_if(curves_, [](const Curve& curve) { return curve.points.empty(); });
        return std::move(curves_);
    }

private:
    struct Cell {
        std::string text;
        int column;
    };

    void error(int column, const Error& error) { diagnostics_.error({file_, line_, column}, error); }

    bool next_row() {
        while (!rest_.empty()) {
            const std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
            rest_.remove_prefix(line.size());
            rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
            ++line_;
            if (trim(line).empty() || (separator_ == '\0' && (line.starts_with('#') || line.starts_with("sep="))))
                continue;
            if (separator_ == '\0') separator_ = line[std::min(line.find_first_of(",;\t"), line.size() - 1)];
            split(line);
            if (std::ranges::any_of(cells_, [](const Cell& cell) { return !cell.text.empty(); })) return true;
        }
        return false;
    }

    void split(std::string_view line) {
        cells_.assign(1, {"", 1});
        for (std::size_t i = 0, quotes = 0; i < line.size(); ++i) {
            if (line[i] == '"') {
                ++quotes;
            } else if (line[i] == separator_ && quotes % 2 == 0) {
                cells_.push_back({"", static_cast<int>(i) + 2});
            } else {
                cells_.back().text += line[i];
            }
        }
        for (Cell& cell : cells_) cell.text = std::string{trim(cell.text)};
    }

    bool read_heading(const std::function<bool(const std::string&)>& is_wanted) {
        const auto is_time = [](const Cell& cell) {
            return cell.text == "time" || cell.text == "Time" || cell.text == "TIME";
        };
        if (next_row()) time_column_ = static_cast<std::size_t>(std::ranges::find_if(cells_, is_time) - cells_.begin());
        if (cells_.size() < 2 || time_column_ == cells_.size()) {
            error(0, {"this is not the heading of a table of signals",
                      "begin with a line such as 'time,vehicle.Speed.Speed', saved as UTF-8; times are in seconds"});
            return false;
        }
        width_ = cells_.size();
        for (std::size_t i = 0; i < cells_.size(); ++i) {
            if (i == time_column_ || cells_[i].text.empty() || !is_wanted(cells_[i].text)) continue;
            if (std::ranges::count(cells_, cells_[i].text, &Cell::text) > 1)
                error(cells_[i].column, {fmt::format("'{}' is given twice", cells_[i].text), "remove one column"});
            const auto signals = find_sent_signals(system_, cells_[i].text);
            if (!signals)
                error(cells_[i].column, {signals.error().message,
                                         signals.error().hint + " (or name the columns to use under 'signals')"});
            for (std::size_t each = 0; signals && each < signals->size(); ++each) {
                curves_.push_back({(*signals)[each]});
                columns_.push_back(i);
            }
        }
        return true;
    }

    [[nodiscard]] std::string with_point(const std::string& text) const {
        if (separator_ == ',') return text;  // there, "1,234" could as well be over a thousand
        std::string changed = text;
        std::ranges::replace(changed, ',', '.');
        return parse_number<double>(changed) ? changed : text;
    }

    void read_row() {
        if (cells_.size() != width_) {
            return error(0, {fmt::format("this row has {} cells, and the heading {}", cells_.size(), width_),
                             "leave a cell empty to keep a signal as it is"});
        }
        const auto seconds = parse_number<double>(with_point(cells_[time_column_].text));
        if (!seconds || !(*seconds >= last_time_ && *seconds <= 1e6)) {
            return error(cells_[time_column_].column,
                         {fmt::format("'{}' cannot be the next time", cells_[time_column_].text),
                          "give seconds from the step's start, up to a million, in rising order"});
        }
        last_time_ = *seconds;
        for (std::size_t i = 0; i < curves_.size(); ++i) {
            const Cell& cell = cells_[columns_[i]];
            if (cell.text.empty()) continue;
            const auto raw = model::parse_value(with_point(cell.text), *curves_[i].signal.signal);
            if (!raw) return error(cell.column, raw.error());
            curves_[i].points.push_back({std::chrono::microseconds{std::llround(*seconds * 1e6)}, *raw});
        }
    }

    std::shared_ptr<const model::SourceFile> file_;
    const model::System& system_;
    model::Diagnostics& diagnostics_;
    std::string_view rest_;
    char separator_ = '\0';
    int line_ = 0;
    std::size_t width_ = 0;
    std::size_t time_column_ = 0;
    double last_time_ = 0;
    std::vector<Cell> cells_;
    std::vector<Curve> curves_;
    std::vector<std::size_t> columns_;  // of each curve
};

/// Every signal of `messages` that the log has, matched by interface name.
Result<std::vector<Curve>> read_log_curves(const std::filesystem::path& path, const model::System& system,
                                           const std::vector<MessageRef>& messages) {
    auto reader = can::LogReader::open(path);
    EXECUTOR_TRY(reader);
    std::map<const can::dbc::Signal*, std::size_t> positions;
    std::vector<Curve> curves;
    std::size_t points = 0;
    const auto add = [&](const MessageRef& message, const can::Frame& frame, Duration time) {
        can::dbc::for_each_signal(*message.message, frame, [&](const can::dbc::Signal& signal, const auto& /*value*/) {
            if (signal.is_multiplexor) return;  // the restbus goes through the pages by itself
            const auto [position, is_new] = positions.emplace(&signal, curves.size());
            if (is_new) curves.push_back({{message.name + "." + signal.name, message, &signal}});
            curves[position->second].points.push_back({time, can::detail::read_raw(frame.data.data(), signal.layout)});
            ++points;
        });
    };
    std::optional<Time> start;
    Time last{};
    for (can::LogEntry entry; points <= most_points;) {
        const auto read = reader->next(entry);
        EXECUTOR_TRY(read);
        if (!*read) return curves;
        if (!start) start = last = entry.frame.time;
        EXECUTOR_TRY(can::check_time_gap(*reader, entry.frame.time - last));
        last = std::max(last, entry.frame.time);
        for (const MessageRef& message : messages) {
            if (message.matches(message.channel, entry.frame) &&
                system.channels[message.channel].interface == entry.interface)
                add(message, entry.frame, std::chrono::floor<std::chrono::microseconds>(last - *start));
        }
    }
    return Error{"the log has more than 50 million values", "cut it, or name fewer 'signals'"};
}

/// What a file lacks would stay at its start value, and let a scenario pass for the wrong reason.
void check_coverage(const model::Mapping& keys, const std::vector<Curve>& curves,
                    const std::vector<std::string>& wanted, const std::vector<MessageRef>& logged,
                    const model::System& system) {
    for (const MessageRef& message : logged) {
        if (std::ranges::count(curves, message.channel, [](const Curve& curve) { return curve.signal.of.channel; }) > 0)
            continue;
        const model::Channel& channel = system.channels[message.channel];
        return keys["file"].error(
            fmt::format("this log has nothing for channel '{}' on {}", channel.name, channel.interface),
            "give it the system file's interface names, or name the others under 'signals'");
    }
    for (const std::string& name : wanted) {
        if (std::ranges::count(curves, name, [](const Curve& curve) { return curve.signal.name; }) == 0)
            return keys["file"].error(fmt::format("this file has no value for '{}'", name), "remove it from 'signals'");
    }
    if (curves.empty()) keys["file"].error("this file has no value for any signal", "add rows below its heading");
}

}  // namespace

Result<std::vector<SignalRef>> find_sent_signals(const model::System& system, std::string_view name) {
    auto signals = find_signals(system, name);
    EXECUTOR_TRY(signals);
    EXECUTOR_TRY(check_sendable(system, signals->front().of));
    const can::detail::ProtectionConfig* protection = protection_of(system, signals->front().of);
    const can::detail::SignalLayout& layout = signals->front().signal->layout;
    const auto is_it = [&](const can::detail::SignalLayout& other) {
        return other.bits > 0 && can::dbc::overlap(layout, other);
    };
    if (protection != nullptr && (is_it(protection->checksum) || is_it(protection->counter)))
        return Error{fmt::format("the rig computes '{}' itself", name), "use 'corrupt' or 'freeze' to spoil it"};
    return signals;
}

Play read_played_file(const model::Node& node, const model::System& system, model::Diagnostics& diagnostics) {
    const std::size_t errors = diagnostics.errors();
    const model::Mapping keys{node, "'play'", scenario_keys().play};
    std::vector<std::string> wanted;
    std::vector<std::string> columns;  // as they were named, so perhaps by their scan
    std::vector<MessageRef> messages = keys["signals"] ? std::vector<MessageRef>{} : inputs_of(system);
    for (const model::Node& item : keys["signals"].items()) {
        columns.push_back(item.text());
        for (const SignalRef& signal : look_up(item, system, find_sent_signals).value_or(std::vector<SignalRef>{})) {
            wanted.push_back(signal.name);
            if (std::ranges::count(messages, signal.of.name, &MessageRef::name) == 0) messages.push_back(signal.of);
        }
    }
    const auto is_wanted = [&](const std::string& name) {
        return wanted.empty() || std::ranges::count(wanted, name) + std::ranges::count(columns, name) > 0;
    };
    const std::filesystem::path path = model::path_beside(node, keys["file"].text());
    if (diagnostics.errors() != errors) return {};

    Result<std::vector<Curve>> curves = std::vector<Curve>{};
    const bool is_table = path.extension() == ".csv" || path.extension() == ".CSV";
    if (!is_table) {
        curves = read_log_curves(path, system, messages);
    } else if (const auto text = read_text_file(path, largest_csv)) {
        auto file = std::make_shared<const model::SourceFile>(model::SourceFile{path, *text});
        curves = CsvReader{std::move(file), system, diagnostics}.read(is_wanted);
    } else {
        curves = text.error();
    }
    if (!curves) {
        keys["file"].error(curves.error().message, curves.error().hint);
        return {};
    }
    std::erase_if(*curves, [&](const Curve& curve) { return !is_wanted(curve.signal.name); });
    if (diagnostics.errors() == errors)
        check_coverage(keys, *curves, wanted, is_table ? std::vector<MessageRef>{} : messages, system);
    const bool is_linear = keys["interpolate"].boolean(false);
    for (Curve& curve : *curves) curve.is_linear = is_linear;
    return {std::move(*curves), path};
}

}  // namespace executor::hil
