#include "src/runtime/task/task_log.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include "src/support/text.hpp"

namespace executor::runtime {

std::string text_of(const detail::LogLine& line) {
    fmt::dynamic_format_arg_store<fmt::format_context> arguments;
    const auto add = [&]<class T>(const T& value) {
        if constexpr (std::is_same_v<T, detail::LogLine::Text>) {
            arguments.push_back(std::string{line.texts.data() + value.begin, value.size});
        } else if constexpr (std::is_same_v<T, Duration>) {
            arguments.push_back(format_duration(value));
        } else {
            arguments.push_back(value);
        }
    };
    for (std::size_t i = 0; i < line.count; ++i) std::visit(add, line.values[i]);
    try {
        return excerpt(fmt::vformat(line.format, arguments), 1000);
    } catch (const fmt::format_error& error) {
        return fmt::format("{} [its values do not fit this format: {}]", line.format, error.what());
    }
}

}  // namespace executor::runtime
