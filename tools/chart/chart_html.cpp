#include <fmt/core.h>

#include <array>
#include <cmath>

#include "src/support/file.hpp"
#include "src/support/text.hpp"
#include "tools/chart/chart.hpp"

namespace executor::chart {
namespace {

constexpr std::string_view charts_script =
#include "charts_js.inc"
    ;

constexpr std::string_view charts_style = R"(
.chart{position:relative;margin:10px 0}.chart header{display:flex;gap:12px;padding-left:130px;font-size:14px;white-space:nowrap}
.chart header span{opacity:.65}.chart output{margin-left:auto;font-variant-numeric:tabular-nums}
.chart .graph{width:100%;height:150px}.chart .cursor{position:absolute;bottom:20px;height:130px;border-left:1px solid;opacity:.5;pointer-events:none}
.dygraph-axis-label{font-size:12px;line-height:14px;opacity:.75;white-space:nowrap;overflow:hidden;text-overflow:ellipsis}
)";

/// In a script element, a text must not be able to end that.
std::string script_string(std::string_view text) {
    std::string safe;
    for (const char c : json_quoted(text)) safe += c == '<' ? std::string_view{"\\u003c"} : std::string_view{&c, 1};
    return safe;
}

/// With 15 digits, which hides the rounding of a signal's factor.
void append_double(std::string& text, double number) {
    std::array<char, 32> digits;
    const char* end = std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general, 15).ptr;
    text += std::isfinite(number) ? std::string_view{digits.data(), end} : "null";
}

void append_chart(std::string& text, const Chart& chart) {
    const Duration resolution = chart.curve.resolution();
    text += fmt::format(R"({{"title":{},"unit":{},"isDots":{},"resolution":"{}","labels":[)",
                        script_string(chart.title), script_string(chart.unit), chart.curve.is_dots(),
                        resolution > Duration::zero() ? format_duration(resolution) : "");
    for (const auto& [value, label] : chart.labels) {
        text += text.back() == '[' ? "[" : ",[";
        append_double(text, value);
        text += ',' + script_string(label) + ']';
    }
    // Microseconds since the point before, and the value.
    text += R"(],"points":[)";
    std::int64_t before = 0;
    for (const auto& [time, value] : chart.curve.points()) {
        const std::int64_t micros = time / std::chrono::microseconds{1};
        if (text.back() != '[') text += ',';
        text.append(std::to_string(micros - before)).append(",");
        before = micros;
        append_double(text, value);
    }
    text += "]}";
}

}  // namespace

Result<std::string> head_html() {
    const auto library = read_file(EXECUTOR_DYGRAPHS, std::size_t{4} << 20U);
    if (!library) return Error{library.error().message, "install the chart library: apt-get install libjs-dygraphs"};
    return fmt::format("<style>{}</style>\n<script>{}</script>\n<script>{}</script>\n", charts_style, *library,
                       charts_script);
}

std::string group_html(std::span<const Chart> charts, Duration from, Duration to, std::span<const Mark> marks) {
    using Seconds = std::chrono::duration<double>;
    std::string text =
        fmt::format(R"(<div class="charts"><script type="application/json">{{"from":{},"to":{},"charts":[)",
                    Seconds{from}.count(), Seconds{to}.count());
    for (const Chart& chart : charts) {
        if (&chart != charts.data()) text += ',';
        append_chart(text, chart);
    }
    text += R"(],"marks":[)";
    for (const Mark& mark : marks) {
        constexpr std::array kinds{"fault", "window", "failure", "success"};
        text +=
            fmt::format(R"({}{{"kind":"{}","from":{},"to":{},"text":{},"chart":{}}})", &mark != marks.data() ? "," : "",
                        kinds.at(static_cast<std::size_t>(mark.kind)), Seconds{mark.from}.count(),
                        Seconds{mark.to}.count(), script_string(mark.text), script_string(mark.chart));
    }
    text += "]}</script></div>\n";
    return text;
}

}  // namespace executor::chart
