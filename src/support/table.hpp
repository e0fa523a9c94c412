#pragma once

#include <fmt/format.h>

#include <algorithm>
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

    [[nodiscard]] std::string text() const {
        if (rows_.size() == 1) return {};
        std::string text = "\n";
        for (const auto& row : rows_) {
            text += fmt::format("{:<{}}", row[0], std::max<std::size_t>(widths_[0], 10));
            for (std::size_t i = 1; i < row.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths_[i]);
            text.erase(text.find_last_not_of(' ') + 1);
            text += '\n';
        }
        return text;
    }

private:
    std::vector<std::vector<std::string>> rows_;
    std::vector<std::size_t> widths_;
};

}  // namespace executor
