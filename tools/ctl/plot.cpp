#include "tools/ctl/plot.hpp"

#include "src/support/text_file.hpp"
#include "tools/chart/chart.hpp"
#include "tools/ctl/log_stream.hpp"
#include "tools/ctl/signal_choice.hpp"
#include "tools/ctl/value_text.hpp"

namespace executor::ctl {
namespace {

constexpr std::size_t most_charts = 32;

constexpr std::string_view plot_page = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{0}</title>
<style>:root{{color-scheme:light dark}}body{{font:15px/1.45 system-ui,sans-serif;margin:20px}}h1{{font-size:20px;margin:0}}p{{opacity:.75}}</style>
{1}<h1>{0}</h1>
<p>Times count from the first frame, at {2}. Drag to zoom, drag with Shift to move, and double-click to see all.</p>
{3}{4})";

/// A signal's curve, which is interrupted where its frames stay away.
struct Trace {
    void add(Duration time, double value, Duration cycle_time) {
        const Duration distance = time - std::exchange(last, time);
        if (!curve.points().empty()) {
            const Duration expected = std::max(usual.value_or(cycle_time), cycle_time);
            // A recorder that stamps frames in batches makes shorter pauses.
            if ((usual || cycle_time > Duration::zero()) && distance > 5 * expected &&
                distance > std::chrono::milliseconds{50})
                curve.interrupt();
            usual = usual ? *usual + (distance - *usual) / 8 : distance;
        }
        curve.add(time, value);
    }

    chart::Curve curve;
    Duration last{};
    std::optional<Duration> usual;
};

std::map<double, std::string> labels_of(const SignalChoice::Stream& stream, std::size_t series) {
    std::map<double, std::string> labels;
    for (const auto& [signal, own] : stream.members) {
        if (own != series || signal->flawed) continue;
        for (const auto& [raw, label] : signal->choices) {
            can::Frame frame;
            can::detail::write_raw(frame.data.data(), signal->layout, static_cast<std::uint64_t>(raw));
            const auto value = number_of<double>(can::dbc::value_of(*signal, frame));
            if (std::isfinite(value)) labels.emplace(value, label);
        }
    }
    return labels;
}

Result<void> check_page(const PlotOptions& options) {
    std::vector<std::filesystem::path> inputs{options.dbc_files.begin(), options.dbc_files.end()};
    inputs.emplace_back(options.log);
    return check_output(options.page, html_page, inputs);
}

}  // namespace

Result<void> plot(const PlotOptions& options, Console& console) {
    EXECUTOR_TRY(check_page(options));
    auto choice = SignalChoice::make(options.dbc_files, options.signals, {}, console);
    EXECUTOR_TRY(choice);
    const auto head = chart::head_html();
    EXECUTOR_TRY(head);
    auto stream = LogStream::open({options.log}, options.selection, LogStream::Times::steady, console);
    EXECUTOR_TRY(stream);
    stream->join_transfers(choice->buses());

    std::vector<Trace> traces(most_charts);
    Duration time{};
    while (const can::LogEntry* entry = stream->next()) {
        time = entry->frame.time - stream->start();
        const SignalChoice::Stream* source = choice->find(*entry);
        if (choice->series().size() > most_charts)
            return Error{fmt::format("these are more than {} signals", most_charts),
                         "name fewer, and plot the rest on another page"};
        if (source == nullptr) continue;
        source->for_each_present(entry->frame, [&](const SignalChoice::Stream::Member& member) {
            traces[member.series].add(time, number_of<double>(can::dbc::value_of(*member.signal, entry->frame)),
                                      source->message->cycle_time);
        });
    }
    Result<void> whole = stream->finish();
    if (choice->series().empty()) EXECUTOR_TRY(whole);
    EXECUTOR_TRY(choice->finish());

    std::vector<chart::Chart> charts;
    for (const std::size_t position : choice->order()) {
        const SignalChoice::Series& series = choice->series()[position];
        charts.push_back({choice->name_of(series), series.signal->unit, labels_of(*series.stream, position),
                          std::move(traces[position].curve)});
    }
    const std::string damage =
        whole ? "" : "<p><b>The log is damaged after this: " + escape_markup(whole.error().message) + "</b></p>\n";
    EXECUTOR_TRY(write_file(
        options.page, fmt::format(plot_page, escape_markup(std::filesystem::path{options.log}.filename().string()),
                                  *head, time_text(stream->start()), damage,
                                  chart::group_html(charts, stream->from() - stream->start(), time))));
    return whole;
}

}  // namespace executor::ctl
