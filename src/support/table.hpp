#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

namespace executor {

/// Names on the left, figures on the right. Prints nothing without rows. Threads: one. Realtime: unsafe.
class Table {
public:
    template <class... Cells>
    explicit Table(const Cells&... heading) {
        add(heading...);
    }

    template <class... Cells>
    void add(const Cells&... cells) {
        rows_.push_back({fmt::to_string(cells)...});
        widths_.resize(sizeof...(cells));
        for (std::size_t i = 0; i < widths_.size(); ++i) widths_[i] = std::max(widths_[i], rows_.back()[i].size());
    }

    /// Leaves out the columns of `expendable`, in that order, for as long as a line would be wider.
    Table& fit(std::size_t width, std::initializer_list<std::string_view> expendable) {
        for (const std::string_view heading : expendable) {
            if (std::accumulate(widths_.begin() + 1, widths_.end(), first_width() + 2 * (widths_.size() - 1)) <= width)
                break;
            const auto column = std::ranges::find(rows_[0], heading) - rows_[0].begin();
            for (auto& row : rows_) row.erase(row.begin() + column);
            widths_.erase(widths_.begin() + column);
        }
        return *this;
    }

    [[nodiscard]] std::string text() const {
        if (rows_.size() == 1) return {};
        std::string text = "\n";
        for (const auto& row : rows_) {
            text += fmt::format("{:<{}}", row[0], first_width());
            for (std::size_t i = 1; i < row.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths_[i]);
            text.erase(text.find_last_not_of(' ') + 1);
            text += '\n';
        }
        return text;
    }

private:
    [[nodiscard]] std::size_t first_width() const noexcept { return std::max<std::size_t>(widths_[0], 10); }

    std::vector<std::vector<std::string>> rows_;
    std::vector<std::size_t> widths_;
};

}  // namespace executor
