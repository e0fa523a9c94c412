#include <fmt/core.h>

#include <algorithm>

#include "src/support/text.hpp"
#include "src/support/text_file.hpp"
#include "tools/gen/present.hpp"

namespace executor::gen {
namespace {

using analysis::Bound;
using analysis::format_bound;

constexpr std::string_view style = R"(
:root{color-scheme:light dark;--ink:#1c2430;--dim:#5d6878;--page:#fff;--track:#eceff3;--bad:#c62828;--good:#1b7a43}
@media(prefers-color-scheme:dark){:root{--ink:#e4e8ee;--dim:#9aa5b4;--page:#14181e;--track:#272e38;--bad:#ff7b72;--good:#56d38a}}
body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--page);max-width:1120px;margin:24px auto;padding:0 20px}
h1{margin:0;font-size:26px}h2{font-size:18px;margin:24px 0 8px}p{margin:4px 0}.dim{color:var(--dim)}
.bad{color:var(--bad);font-weight:600}.good{color:var(--good);font-weight:600}
.picture{overflow:auto}svg{max-width:100%}svg text{fill:var(--ink);text-anchor:middle;font-size:14px}
svg .note{fill:var(--dim);font-size:11px}svg rect{fill:var(--page);stroke-width:1.6}marker path{fill:var(--dim)}
.bus rect{stroke:#e08a1e}.task rect{stroke:#3b7dd8}.stage rect{stroke:#2e9e62;stroke-width:2.6}.topic rect{stroke:#8d97a5}
.flows,.reads{fill:none;stroke:var(--dim);stroke-width:1.4}.reads{stroke-dasharray:4 3}
.row{display:grid;grid-template-columns:170px 1fr 150px;gap:0 12px;margin:8px 0;overflow-wrap:anywhere}.row>:nth-child(3){text-align:right}
.bar{display:flex;height:20px;background:var(--track);border-radius:3px;overflow:hidden}.bar i{min-width:2px}
.step{display:grid;grid-template-columns:minmax(170px,42%) 1fr 170px;gap:0 12px;margin:2px 0;align-items:center;font-size:13px;overflow-wrap:anywhere}
.step>:nth-child(3){text-align:right;white-space:nowrap}.step .bar{height:12px}.head{font-size:15px;margin-top:12px}
.legend{grid-column:2/4;font-size:12.5px;color:var(--dim)}.legend span{display:inline-block;margin-right:14px}
.legend i{display:inline-block;width:9px;height:9px;margin-right:4px}
.c0{background:#3b7dd8}.c1{background:#e08a1e}.c2{background:#2e9e62}.c3{background:#9a62d6}.c4{background:#1ba8b8}.c5{background:#d6587f}
.wait{background:#a8b0bb}table{border-collapse:collapse}td,th{padding:2px 28px 2px 0;text-align:left}
)";

struct Slice {
    std::string label;
    double share = 0;
};

/// `name` and `figure` are HTML.
std::string bar(const std::string& name, const std::vector<Slice>& slices, const std::string& figure) {
    std::string parts;
    std::string legend;
    int colours = 0;
    for (const Slice& slice : slices) {
        if (slice.share <= 0) continue;
        const std::string colour = fmt::format("c{}", colours++ % 6);
        const std::string label = escape_markup(slice.label);
        parts += fmt::format(R"(<i class="{}" style="width:{:.2f}%" title="{}"></i>)", colour,
                             100 * std::min(slice.share, 1.0), label);
        legend += fmt::format(R"(<span><i class="{}"></i>{}</span>)", colour, label);
    }
    return fmt::format(
        R"(<div class="row"><b>{}</b><div class="bar">{}</div><span>{}</span><div class="legend">{}</div></div>)"
        "\n",
        name, parts, figure, legend);
}

std::string marked(bool is_bad, const std::string& text) {
    return is_bad ? fmt::format(R"(<span class="bad">{}</span>)", text) : text;
}

std::string load_bars(const char* kind, const std::vector<analysis::Load>& loads) {
    std::string html;
    for (const analysis::Load& load : loads) {
        std::vector<Slice> slices;
        for (const auto& [name, share] : load.parts)
            slices.push_back({fmt::format("{} {:.1f} %", name, 100 * share), share});
        html += bar(kind + escape_markup(load.name), slices, marked(load.share() > 1, format_load(load)));
    }
    return html;
}

/// A row for each step, which begins where the one before has ended.
std::string waterfall(const Bound& bound) {
    std::string name = escape_markup(bound.name);
    if (!bound.backend.empty()) name += fmt::format(R"( <span class="dim">on {}</span>)", bound.backend);
    const std::string deadline = bound.deadline > Duration::zero() ? " of " + format_duration(bound.deadline) : "";
    std::string html = fmt::format(R"(<div class="step head"><b>{}</b><span></span><b>{}</b></div>)"
                                   "\n",
                                   name, marked(bound.is_missed(), format_bound(*bound.time) + deadline));
    const auto percent = [&](Duration time) {
        return 100.0 * std::min(time, *bound.time) / std::max(*bound.time, Duration{1});
    };
    Duration start{};
    for (const auto& [what, time, is_waiting] : bound.parts) {
        html += fmt::format(
            R"(<div class="step"><span{}>{}</span><div class="bar"><i class="{}" style="margin-left:min({:.2f}%,100% - 2px);width:{:.2f}%"></i></div><span>{}</span></div>)"
            "\n",
            is_waiting ? R"( class="dim")" : "", escape_markup(what, 200), is_waiting ? "wait" : "c0", percent(start),
            percent(time), format_bound(time));
        start = analysis::plus(start, time);
    }
    return html;
}

std::string chain_bars(const analysis::Timing& timing) {
    std::string html;
    for (const Bound& bound : timing.bounds) {
        if (bound.kind == Bound::Kind::chain && bound.time) html += waterfall(bound);
    }
    return html.empty()
               ? html
               : "<h2>Chains</h2>\n<p class=\"dim\">At worst, step by step. Blue is work, and grey is waiting.</p>\n" +
                     html;
}

std::string memory_bars(const analysis::Memory& memory) {
    using Kind = analysis::Region::Kind;
    std::uint64_t all = 0;
    for (const analysis::Region& region : memory.regions) all += region.bytes;
    std::string html;
    for (const auto& [name, first, last] : {std::tuple{"processes", Kind::stacks, Kind::program},
                                            {"/dev/shm", Kind::shared, Kind::shared},
                                            {"GPU pools", Kind::gpu, Kind::gpu}}) {
        std::vector<Slice> slices;
        std::uint64_t bytes = 0;
        for (const analysis::Region& region : memory.regions) {
            if (region.kind < first || region.kind > last) continue;
            slices.push_back({region.name + ": " + format_size(region.bytes),
                              static_cast<double>(region.bytes) / static_cast<double>(all)});
            bytes += region.bytes;
        }
        if (bytes > 0) html += bar(name, slices, format_size(bytes));
    }
    return html + fmt::format(
                      "<p class=\"dim\">{} on the host in all. Without a GPU driver, <code>ulimit -l</code> must allow "
                      "{}.</p>\n",
                      format_size(memory.total), format_size(memory.lock_limit));
}

std::string figure_of(const Bound& bound) {
    if (!bound.time) return "not analysed: " + escape_markup(bound.gap.message, 200);
    std::string html = marked(bound.is_missed(), format_bound(*bound.time));
    if (bound.on_fallbacks > bound.time)
        html += ", and " + marked(bound.is_too_long(bound.on_fallbacks), format_bound(*bound.on_fallbacks)) +
                " on a fallback";
    if (!bound.guess.message.empty()) html += "; not proved: " + escape_markup(bound.guess.message, 200);
    if (!bound.loss.message.empty()) html += "; can lose samples: " + escape_markup(bound.loss.message, 200);
    return html;
}

std::string bound_table(const analysis::Timing& timing) {
    std::string html = "<table><tr><th><th>name<th>at most<th>deadline\n";
    for (const Bound& bound : timing.bounds) {
        html += fmt::format("<tr><td class=\"dim\">{}{}<td>{}<td>{}<td>{}\n", name_of(bound.kind),
                            bound.is_ours ? "" : " of another node", escape_markup(bound.name), figure_of(bound),
                            bound.deadline > Duration::zero() ? format_duration(bound.deadline) : "");
    }
    return html + "</table>\n";
}

std::string summary_of(const analysis::Timing& timing) {
    using Kind = analysis::Summary::Kind;
    const auto [kind, text] = summarise(timing);
    return kind == Kind::met ? fmt::format(R"(<span class="good">{}</span>)", text)
                             : marked(kind == Kind::missed, text);
}

}  // namespace

std::string to_html(const analysis::Verdict& verdict) {
    const analysis::Timing& timing = verdict.timing;
    std::string html = fmt::format(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" "
        "content=\"width=device-width\">\n"
        "<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n<p>{2} <span class=\"dim\">Target: {3}.</span></p>\n"
        "<h2>Dataflow</h2>\n<div class=\"picture\">{4}</div>\n",
        escape_markup(verdict.whole.name), style, summary_of(timing), escape_markup(verdict.whole.target.name),
        dataflow_svg(verdict.whole));
    html += chain_bars(timing) + "<h2>Load</h2>\n" + load_bars("bus ", timing.buses) + load_bars("cpu ", timing.cores) +
            load_bars("gpu ", timing.gpus);
    html += "<h2>Memory</h2>\n" + memory_bars(verdict.memory) + "<h2>Bounds</h2>\n" + bound_table(timing) +
            "<h2>Assumptions</h2>\n<ul>\n";
    for (const std::string& line : timing.assumptions) html += fmt::format("<li>{}\n", escape_markup(line));
    return html + "</ul>\n</html>\n";
}

}  // namespace executor::gen
