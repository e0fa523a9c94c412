#include "src/runtime/parameter_set.hpp"

#include <fmt/core.h>

#include <set>

#include "src/runtime/lookup.hpp"
#include "src/support/file.hpp"

namespace executor::runtime {
namespace {

constexpr std::string_view calibration_title = "# executor parameters, format ";
constexpr std::size_t largest_calibration = std::size_t{16} << 20U;

}  // namespace

ParameterSet::ParameterSet(std::span<const detail::TaskConfig> tasks) : tasks_{tasks} {
    for (const detail::TaskConfig& task : tasks) {
        auto& values = values_.emplace_back();
        for (const detail::ParameterConfig& parameter : task.parameters) values.push_back(parameter.value);
        storage_.emplace_back(values.size());
    }
}

Result<ParameterSet::Place> ParameterSet::find(std::string_view name) const {
    const std::size_t dot = name.find('.');
    if (dot == std::string_view::npos)
        return Error{fmt::format("'{}' names no parameter", excerpt(name)), "write TASK.PARAMETER"};
    const auto task = index_of(tasks_, &detail::TaskConfig::name, name.substr(0, dot), "task");
    EXECUTOR_TRY(task);
    const auto parameter =
        index_of(tasks_[*task].parameters, &detail::ParameterConfig::name, name.substr(dot + 1), "parameter");
    EXECUTOR_TRY(parameter);
    return Place{*task, *parameter};
}

Result<ParameterSet::Place> ParameterSet::set(std::string_view name, std::string_view text) {
    auto place = find(name);
    EXECUTOR_TRY(place);
    detail::Value& value = values_[place->task][place->parameter];
    auto parsed = parse_parameter(text, value, config_of(*place).rules);
    if (!parsed) return Error{fmt::format("{} cannot be '{}'", name, excerpt(text)), parsed.error().hint};
    value = parsed->value;
    storage_[place->task][place->parameter] = std::move(parsed->storage);
    return place;
}

Result<std::vector<std::string>> ParameterSet::load(const std::filesystem::path& path) {
    const auto bytes = read_file(path, largest_calibration);
    EXECUTOR_TRY(bytes);
    if (bytes->find('\0') != std::string::npos)
        return Error{fmt::format("'{}' is not plain text", path.string()), "save it as UTF-8, not as UTF-16"};
    std::vector<std::string> changes;
    std::set<std::string_view> seen;
    std::string_view rest = without_bom(*bytes);
    const char line_end = rest.find('\n') == std::string_view::npos ? '\r' : '\n';
    for (int number = 1; !rest.empty(); ++number) {
        const std::string_view line = trim(take_until(rest, line_end));
        const auto refuse = [&](const Error& error) {
            return Error{fmt::format("{}:{}: {}", path.string(), number, error.message), error.hint};
        };
        if (line.starts_with(calibration_title) && line.substr(calibration_title.size()) != "1")
            return refuse({"this release reads format 1", "use a later release of executor"});
        if (line.empty() || line.starts_with('#')) continue;
        const std::size_t sign = line.find_first_of("=:");
        if (sign == std::string_view::npos) return refuse({"this line sets nothing", "write TASK.PARAMETER=VALUE"});
        const std::string_view name = trim(line.substr(0, sign));
        if (!seen.insert(name).second) return refuse({fmt::format("{} is set twice", excerpt(name)), "remove one"});
        const auto place = find(name);
        const std::string before = place ? value_text(*place) : "";
        if (const auto done = set(name, trim(line.substr(sign + 1))); !done) return refuse(done.error());
        if (value_text(*place) != before) changes.push_back(fmt::format("{}={}", name, value_text(*place)));
    }
    if (seen.empty())
        return Error{fmt::format("'{}' sets no parameter", path.string()), "`executor-ctl get` prints such a file"};
    return changes;
}

std::string ParameterSet::value_text(Place place) const {
    return format_parameter(values_[place.task][place.parameter], config_of(place).rules);
}

std::string ParameterSet::lines_of(Place place) const {
    const detail::ParameterConfig& config = config_of(place);
    const std::string value = value_text(place);
    std::string about;
    for (const std::string& part : {excerpt(config.unit), format_range(config.value, config.rules),
                                    std::string{config.rules.is_live ? "live" : ""}}) {
        if (!part.empty()) about += (about.empty() ? "# " : ", ") + part;
    }
    const std::string name = fmt::format("{}.{}", tasks_[place.task].name, config.name);
    const bool is_one_line =
        value == trim(value) && value.find_first_of(std::string_view{"\r\n\0", 3}) == std::string::npos;
    if (std::holds_alternative<detail::FileBytes>(config.value) || !is_one_line)
        return fmt::format("\n# {} is {}\n", name, excerpt(value));
    return fmt::format("\n{}{}={}\n", about.empty() ? about : about + "\n", name, value);
}

Result<std::string> ParameterSet::text(std::span<const std::string> names) const {
    std::string text = fmt::format("{}1\n", calibration_title);
    const auto add_task = [&](std::size_t task) {
        for (std::size_t parameter = 0; parameter < values_[task].size(); ++parameter)
            text += lines_of({task, parameter});
    };
    for (std::size_t task = 0; names.empty() && task < tasks_.size(); ++task) add_task(task);
    for (const std::string& name : names) {
        if (name.find('.') != std::string::npos) {
            const auto place = find(name);
            EXECUTOR_TRY(place);
            text += lines_of(*place);
            continue;
        }
        const auto task = index_of(tasks_, &detail::TaskConfig::name, name, "task");
        EXECUTOR_TRY(task);
        add_task(*task);
    }
    return text;
}

}  // namespace executor::runtime
