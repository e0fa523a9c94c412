#include <fmt/format.h>

#include <cmath>

#include "src/support/file.hpp"
#include "src/support/text.hpp"
#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

using runtime::detail::FileBytes;

/// It has the first of these types that it, and each of its `limits`, can be read as.
OwnedValue read_single_value(const Node& node, const std::vector<std::string>& limits = {}) {
    const std::string text = node.text();
    OwnedValue owned = OwnedValue::of_text(text);
    if (node.is_quoted()) return owned;
    const auto read_as = [&]<class Number>(Number) {
        const auto number = parse_typed_number<Number>(text);
        const auto fits = [](const std::string& limit) {
            return parse_typed_number<Number>(limit) || !parse_typed_number<double>(limit);
        };
        if (!number || !std::isfinite(*number) || !std::ranges::all_of(limits, fits)) return false;
        owned = {*number};
        return true;
    };
    const bool is_true = text == "true" || text == "True" || text == "TRUE";
    if (const std::string meant{trim(without_lookalikes(text))};
        meant != text && (parse_typed_number<double>(meant) || parse_duration(meant))) {
        node.error(fmt::format("'{}' only looks like a number", text), "if it is meant as text, put it in quotes");
    } else if (is_true || text == "false" || text == "False" || text == "FALSE") {
        owned = {is_true};
    } else if (const auto duration = parse_duration(text)) {
        owned = {*duration};
    } else {
        static_cast<void>(read_as(std::uint32_t{}) || read_as(std::int32_t{}) || read_as(std::uint64_t{}) ||
                          read_as(std::int64_t{}) || read_as(double{}));
    }
    return owned;
}

double read_finite(const Node& node) {
    const std::string text = node.text();
    const auto number = parse_typed_number<double>(text);
    if (number && std::isfinite(*number)) return *number;
    if (!text.empty()) node.error(fmt::format("'{}' is no number", text), "give one such as 0.5, with no unit");
    return 0;
}

class ParameterReader {
public:
    ParameterReader(const Entry& entry, System& system)
        : entry_{entry}, system_{system}, parameter_{{entry.identifier(), entry.key.location()}} {}

    Parameter read() {
        if (!entry_.value.is_mapping()) {
            read_plain(entry_.value, {});
            return parameter_;
        }
        const Mapping keys{entry_.value, fmt::format("parameter '{}'", entry_.name), all_keys().parameter};
        const auto forms = std::ranges::count_if(std::array{"value", "at", "rows", "file"},
                                                 [&](const char* key) { return static_cast<bool>(keys[key]); });
        if (forms != 1 || (keys["values"] && !keys["at"] && !keys["rows"]) || (keys["columns"] && !keys["rows"])) {
            if (!keys.has_unknown_key()) {
                entry_.key.error(fmt::format("parameter '{}' is not one value, curve, map or file", entry_.name),
                                 "give 'value'; 'at' and 'values'; 'rows', 'columns' and 'values'; or 'file'");
            }
            return parameter_;
        }
        if (keys["value"]) read_plain(keys["value"], {keys["min"].text(), keys["max"].text()});
        if (keys["at"] || keys["rows"]) read_table(keys);
        if (keys["file"]) read_bytes(keys["file"]);
        parameter_.unit = keys["unit"].text();
        read_rules(keys);
        return parameter_;
    }

private:
    void read_plain(const Node& node, const std::vector<std::string>& limits) {
        if (!node.is_sequence()) return void(parameter_.initial = read_single_value(node, limits));
        if (append(node) == 0) node.error("this list is empty", "give at least one number");
        keep_numbers();
    }

    /// Returns how many there were.
    std::size_t append(const Node& list) {
        const std::vector<Node> items = list.items();
        for (const Node& item : items) numbers_.push_back(read_finite(item));
        return items.size();
    }

    std::size_t append_axis(const Node& list) {
        const std::size_t points = append(list);
        if (list && points < 2) list.error("an axis has at least two points", "write them as in [0, 50, 120]");
        return points;
    }

    void append_row(const Node& list, std::size_t points) {
        if (const std::size_t count = append(list); list && count != points)
            list.error(fmt::format("{} values stand against {} points", count, points), "give one for each point");
    }

    void read_table(const Mapping& keys) {
        auto& rules = parameter_.rules;
        const Node values = keys.require("values", "[0.8, 0.5, 0.3]");
        rules.rows = append_axis(keys["at"] ? keys["at"] : keys["rows"]);
        if (keys["at"]) {
            append_row(values, rules.rows);
        } else {
            rules.columns = append_axis(keys.require("columns", "[0, 10]"));
            if (values && values.items().size() != rules.rows)
                values.error(fmt::format("this map needs {} rows", rules.rows), "write them as in [[1, 2], [3, 4]]");
            for (const Node& row : values.items()) append_row(row, rules.columns);
        }
        keep_numbers();
    }

    void keep_numbers() {
        if (numbers_.size() > most_parameter_numbers) {
            entry_.key.error(fmt::format("a parameter has at most {} numbers", most_parameter_numbers),
                             "put them in a 'file'");
        }
        parameter_.initial = OwnedValue::of_numbers(std::move(numbers_));
    }

    void read_bytes(const Node& node) {
        const std::filesystem::path path = path_beside(node, node.text());
        auto bytes = read_file(path, largest_type);
        if (!bytes)
            return node.error(bytes.error().message, "a relative path counts from the folder of this YAML file");
        if (bytes->empty()) node.error(fmt::format("'{}' is empty", path.string()), "name a file with data");
        system_.files.push_back(path);
        const auto kept = std::make_shared<const std::string>(std::move(*bytes));
        parameter_.initial = {std::as_bytes(std::span{*kept}), kept};
    }

    void read_rules(const Mapping& keys) {
        const runtime::detail::Value& value = parameter_.initial.value;
        const bool is_bytes =
            std::holds_alternative<std::string_view>(value) || std::holds_alternative<FileBytes>(value);
        parameter_.rules.is_live = keys["live"].boolean(false);
        if (is_bytes && std::exchange(parameter_.rules.is_live, false))
            keys["live"].error("a text or a file cannot be live", "use numbers");
        for (const auto& [key, limit] : {std::pair{"min", &parameter_.rules.min}, {"max", &parameter_.rules.max}}) {
            if (!keys[key]) continue;
            if (is_bytes || std::holds_alternative<bool>(value))
                return keys[key].error("only numbers and durations have a range", "remove it, or correct the value");
            *limit = std::holds_alternative<Duration>(value) ? static_cast<double>(keys[key].duration_or_zero().count())
                                                             : read_finite(keys[key]);
        }
        if (const Result<void> fits = check_parameter(value, parameter_.rules); !fits)
            entry_.value.error(fmt::format("parameter '{}' cannot have this value", entry_.name), fits.error().hint);
    }

    const Entry& entry_;
    System& system_;
    Parameter parameter_;
    std::vector<double> numbers_;
};

}  // namespace

void read_parameters(const Node& node, Task& task, System& system) {
    for (const Entry& entry : node.entries()) task.parameters.push_back(ParameterReader{entry, system}.read());
    if (!task.on_gpu() || !task.has_live_parameter()) return;
    if (index_named(system.types, task.name + "_parameters"))
        node.error(fmt::format("the live ones need the type name '{}_parameters'", task.name), "rename that type");
    task.live_type = add_live_type(task, system);
}

}  // namespace executor::model
