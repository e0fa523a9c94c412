#include "src/support/table.hpp"
#include "tools/ctl/compare.hpp"
#include "tools/ctl/value_text.hpp"

namespace executor::ctl {
namespace {

std::string json_pair(const std::array<std::uint64_t, 2>& counts) {
    return fmt::format("[{},{}]", counts[0], counts[1]);
}

}  // namespace

std::string comparison_text(const Comparison& comparison) {
    std::string text = fmt::format("{} signals in {} frames of A and {} of B: {}\n", comparison.compared_signals,
                                   comparison.compared_frames[0], comparison.compared_frames[1],
                                   comparison.is_equal() ? "no difference" : "they differ");
    if (const auto [in_a, in_b] = comparison.unknown_frames; in_a + in_b > 0)
        text += fmt::format("not compared: {} frames of A and {} of B that no DBC file describes\n", in_a, in_b);
    Table messages{"message", "in A", "in B", "only in A", "only in B", "first after"};
    for (const auto& [message, frames, alone, first] : comparison.messages)
        messages.add(excerpt(message), frames[0], frames[1], alone[0], alone[1], time_text(Time{first}) + " s");
    Table signals{"signal", "differ in A", "in B", "by up to", "first after", "A", "B"};
    const auto shown = [](const std::optional<can::dbc::Value>& value) { return value ? value_text(*value) : "-"; };
    for (const auto& [signal, count, first, values, largest] : comparison.signals) {
        signals.add(excerpt(signal), count[0], count[1], largest > 0 ? fmt::format("{:.6g}", largest) : "-",
                    time_text(Time{first}) + " s", shown(values[0]), shown(values[1]));
    }
    return text + messages.text() + signals.text();
}

std::string comparison_json(const Comparison& comparison) {
    std::string messages;
    for (const auto& [message, frames, alone, first] : comparison.messages) {
        messages += fmt::format(R"({}{}:{{"frames":{},"alone":{},"first_after":{}}})", messages.empty() ? "" : ",",
                                json_quoted(message), json_pair(frames), json_pair(alone), time_text(Time{first}));
    }
    std::string signals;
    for (const auto& [signal, count, first, values, largest] : comparison.signals) {
        signals += fmt::format(R"({}{}:{{"differ":{},"largest":{},"first_after":{},"first_values":[{},{}]}})",
                               signals.empty() ? "" : ",", json_quoted(signal), json_pair(count), value_json(largest),
                               time_text(Time{first}), value_json(values[0]), value_json(values[1]));
    }
    return fmt::format(R"({{"equal":{},"frames":{},"not_compared":{},"messages":{{{}}},"signals":{{{}}}}})"
                       "\n",
                       comparison.is_equal(), json_pair(comparison.compared_frames),
                       json_pair(comparison.unknown_frames), messages, signals);
}

}  // namespace executor::ctl
