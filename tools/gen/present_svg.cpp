#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "src/support/text.hpp"
#include "src/support/text_file.hpp"
#include "tools/gen/present.hpp"

namespace executor::gen {
namespace {

using Kind = model::Edge::Kind;
using model::RunsOn;

constexpr int box_height = 44;
constexpr int row_height = 66;
constexpr int column_gap = 34;
constexpr double letter_width = 7.2;

/// Columns follow the triggers, and a box takes the row of what triggers it, or the next that is free.
class Picture {
public:
    explicit Picture(const model::System& system) : system_{system} {
        for (const model::Edge& edge : system.edges) add_edge(edge);
        for (const model::Task& task : system.tasks) add_task(task);
        for (const model::Route& route : system.routes) {
            const std::size_t first = boxes_.size();
            boxes_.push_back({system.channels[route.from].name, system.channels[route.from].interface, "bus"});
            boxes_.push_back({route.name, "route", "task", first});
            boxes_.push_back({system.channels[route.to].name, system.channels[route.to].interface, "bus", first + 1});
            arrows_.push_back({first, first + 1});
            arrows_.push_back({first + 1, first + 2});
        }
        lay_out();
    }

    [[nodiscard]] std::string svg() const {
        std::string text = fmt::format(
            R"(<svg viewBox="0 0 {0} {1}" style="width:{0}px;min-width:{2}px" role="img" aria-label="The dataflow"><marker id="tip" viewBox="0 0 8 8" )"
            R"(refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>)"
            "\n",
            lefts_.back(), rows_ * row_height, lefts_.back() * 2 / 3);
        for (const Arrow& arrow : arrows_) text += draw(arrow);
        for (const Box& box : boxes_) {
            const int middle = lefts_[box.column] + width_of(box) / 2;
            text += fmt::format(
                R"(<g class="{}"><rect x="{}" y="{}" width="{}" height="{}" rx="{}"/><text x="{}" y="{}">{}</text><text class="note" x="{}" y="{}">{}</text></g>)"
                "\n",
                box.style, lefts_[box.column], top_of(box), width_of(box), box_height, box.style == "topic" ? 22 : 6,
                middle, top_of(box) + 19, escape_markup(box.name), middle, top_of(box) + 35, escape_markup(box.note));
        }
        return text + "</svg>\n";
    }

private:
    struct Box {
        std::string name;
        std::string note;
        std::string_view style;
        std::optional<std::size_t> trigger{};
        std::size_t column = 0;
        int row = 0;
    };
    struct Arrow {
        std::size_t from;
        std::size_t to;
        bool only_reads = false;
    };

    void add_edge(const model::Edge& edge) {
        Box& box = boxes_.emplace_back(Box{edge.name, "the bus's state", "bus"});
        if (edge.writer) box.trigger = system_.edges.size() + *edge.writer;
        if (edge.kind == Kind::topic) {
            box.style = "topic";
            box.note = format_size(system_.types[edge.type].size) + (edge.subscription ? ", from DDS"
                                                                     : edge.imported   ? ", from outside"
                                                                     : edge.on_device  ? ", on the GPU"
                                                                                       : "");
        } else if (!edge.messages.empty()) {
            box.note = edge.kind == Kind::scan ? fmt::format("{} frames", edge.messages.size())
                                               : fmt::format("0x{:X}", edge.messages[0]->id);
        }
        if (edge.publication) box.note += ", to DDS";
    }

    void add_task(const model::Task& task) {
        const auto [kind, index] = task.runs_on;
        std::string note = kind == RunsOn::Kind::channel  ? system_.channels[index].name
                           : kind == RunsOn::Kind::thread ? system_.threads[index].name
                           : kind == RunsOn::Kind::gpu    ? "gpu " + system_.gpus[index].name
                                                          : "pool";
        if (task.period > Duration::zero()) note += ", every " + format_duration(task.period);
        for (unsigned mode = 0; task.modes != model::every_mode && mode < system_.modes.size(); ++mode) {
            if (model::has_mode(task.modes, mode)) note += ", " + system_.modes[mode].name;
        }
        const std::size_t own = boxes_.size();
        Box& box = boxes_.emplace_back(Box{task.name, "on " + note, task.on_gpu() ? "stage" : "task"});
        if (task.trigger_count > 0) box.trigger = task.inputs[0];
        for (const std::size_t edge : task.inputs)
            arrows_.push_back({edge, own, std::ranges::count(task.triggers(), edge) == 0});
        for (const std::size_t edge : task.outputs) arrows_.push_back({own, edge});
    }

    void lay_out() {
        std::vector<std::vector<std::size_t>> triggered(boxes_.size());
        std::vector<std::size_t> waiting;
        for (std::size_t i = boxes_.size(); i-- > 0;)
            (boxes_[i].trigger ? triggered[*boxes_[i].trigger] : waiting).push_back(i);
        std::vector<int> widths;
        for (bool row_is_new = true; !waiting.empty();) {
            const std::size_t index = waiting.back();
            waiting.pop_back();
            Box& box = boxes_[index];
            const bool is_periodic = !box.trigger && (box.style == "task" || box.style == "stage");
            box.column = box.trigger ? boxes_[*box.trigger].column + 1 : is_periodic ? 1 : 0;
            rows_ += std::exchange(row_is_new, triggered[index].empty()) ? 1 : 0;
            box.row = rows_ - 1;
            waiting.insert(waiting.end(), triggered[index].begin(), triggered[index].end());
            widths.resize(std::max(widths.size(), box.column + 1));
            const double letters =
                std::max(static_cast<double>(box.name.size()) * 1.1, static_cast<double>(box.note.size()) * 0.85);
            widths[box.column] = std::max(widths[box.column], static_cast<int>(letters * letter_width) + 26);
        }
        for (const int width : widths) lefts_.push_back(lefts_.back() + width + column_gap);
    }

    [[nodiscard]] int width_of(const Box& box) const {
        return lefts_[box.column + 1] - lefts_[box.column] - column_gap;
    }
    [[nodiscard]] static int top_of(const Box& box) { return box.row * row_height + 10; }

    [[nodiscard]] std::string draw(const Arrow& arrow) const {
        const Box& from = boxes_[arrow.from];
        const Box& to = boxes_[arrow.to];
        const int start = lefts_[from.column] + width_of(from);
        const int end = lefts_[to.column];
        const int from_y = top_of(from) + box_height / 2;
        const int to_y = top_of(to) + box_height / 2 + (arrow.only_reads ? (from.row < to.row ? -11 : 11) : 0);
        return fmt::format(R"svg(<path class="{}" d="M{} {}C{} {} {} {} {} {}" marker-end="url(#tip)"/>)svg"
                           "\n",
                           arrow.only_reads ? "reads" : "flows", start, from_y, start + column_gap / 2, from_y,
                           end - column_gap * 2 / 3, to_y, end, to_y);
    }

    const model::System& system_;
    std::vector<Box> boxes_;  // the edges', the tasks', and three for each route
    std::vector<Arrow> arrows_;
    std::vector<int> lefts_{2};
    int rows_ = 0;
};

}  // namespace

std::string dataflow_svg(const model::System& system) { return Picture{system}.svg(); }

}  // namespace executor::gen
