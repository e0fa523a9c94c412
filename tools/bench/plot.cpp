#include "tools/bench/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace executor::bench {
namespace {

double x_of(double microseconds) {
    return 60 + 640 * std::log(std::clamp(microseconds, 5.0, 1000.0) / 5) / std::log(200);
}
double y_of(double share) { return 250 - 230 * share; }

std::string grid() {
    std::string svg;
    for (const int time : {5, 10, 20, 50, 100, 200, 500, 1000}) {
        svg += fmt::format(
            R"(<path d="M{0:.0f} 20V250" stroke="#ddd"/><text x="{0:.0f}" y="268" text-anchor="middle">{1} us</text>)",
            x_of(time), time);
    }
    for (const int percent : {0, 25, 50, 75, 100}) {
        svg += fmt::format(
            R"(<path d="M60 {0:.0f}H700" stroke="#ddd"/><text x="52" y="{0:.0f}" dy="4" text-anchor="end">{1} %</text>)",
            y_of(percent / 100.0), percent);
    }
    return svg;
}

}  // namespace

std::string plot_distributions(std::span<const Curve> curves) {
    constexpr std::array colours{"#3b7dd8", "#e08a1e", "#2f9e60", "#9561d1"};
    constexpr std::size_t points = 200;
    std::string svg = fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="740" height="{}" font-family="sans-serif" font-size="13">)"
        R"(<rect width="100%" height="100%" fill="#fff"/>{})",
        285 + 20 * curves.size(), grid());
    for (std::size_t i = 0; i < curves.size(); ++i) {
        Samples samples = curves[i].samples;
        std::ranges::sort(samples);
        std::string line;
        for (std::size_t point = 0; point <= points && !samples.empty(); ++point) {
            line += fmt::format("{:.1f},{:.1f} ", x_of(microseconds(samples[(samples.size() - 1) * point / points])),
                                y_of(static_cast<double>(point) / points));
        }
        svg += fmt::format(
            "\n"
            R"(<polyline points="{0}" fill="none" stroke="{1}" stroke-width="2"/>)"
            R"(<path d="M60 {2}h24" stroke="{1}" stroke-width="3"/><text x="92" y="{2}" dy="4">{3}</text>)",
            line, colours.at(i), 290 + 20 * i, curves[i].name);
    }
    return svg + "</svg>\n";
}

}  // namespace executor::bench
