#include "tools/chart/chart.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace executor::chart {

void Curve::add(Duration time, double value) {
    if (!std::isfinite(value)) value = std::numeric_limits<double>::quiet_NaN();
    // Of a run of one value, only the ends show.
    const std::size_t size = points_.size();
    if (!is_dots_ && size >= 2 && points_[size - 1].value == value && points_[size - 2].value == value) {
        points_.back().time = time;
        return;
    }
    if (size == most_points) {
        if (resolution_ > Duration::zero()) keep_extremes();
        while (points_.size() > most_points * 3 / 4) {
            resolution_ = std::max<Duration>(2 * resolution_, std::chrono::milliseconds{1});
            keep_extremes();
        }
    }
    points_.push_back({time, value});
}

void Curve::interrupt() {
    if (!points_.empty()) add(points_.back().time, std::numeric_limits<double>::quiet_NaN());
}

void Curve::keep_extremes() {
    std::size_t kept = 0;
    for (std::size_t begin = 0, end = 0; begin < points_.size(); begin = end) {
        std::size_t lowest = begin;
        std::size_t highest = begin;
        std::size_t gap = points_.size();
        const Duration limit = (points_[begin].time / resolution_ + 1) * resolution_;
        for (end = begin; end < points_.size() && points_[end].time < limit; ++end) {
            const double value = points_[end].value;
            if (std::isnan(value)) gap = end;
            if (value < points_[lowest].value || std::isnan(points_[lowest].value)) lowest = end;
            if (value > points_[highest].value || std::isnan(points_[highest].value)) highest = end;
        }
        for (std::size_t i = begin; i < end; ++i) {
            if (i == lowest || i == highest || i == gap || i + 1 == end) points_[kept++] = points_[i];
        }
    }
    points_.resize(kept);
}

}  // namespace executor::chart
