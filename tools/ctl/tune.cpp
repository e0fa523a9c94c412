#include "tools/ctl/tune.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "src/support/control_socket.hpp"
#include "src/support/line_socket.hpp"
#include "src/support/text.hpp"

namespace executor::ctl {
namespace {

Result<std::string> choose_tuned_system(const std::string& wanted) {
    const std::vector<std::string> systems = controllable_systems();
    if (systems.empty()) {
        return Error{"no system with a live parameter is running",
                     "give a parameter 'live: true', and start the system in real time"};
    }
    if (wanted.empty() && systems.size() > 1)
        return Error{"several systems are running",
                     fmt::format("add --system, with one of: {}", fmt::join(systems, ", "))};
    if (!wanted.empty() && std::ranges::count(systems, wanted) == 0)
        return Error{fmt::format("no system '{}' with a live parameter is running", excerpt(wanted)),
                     suggest(wanted, systems)};
    return wanted.empty() ? systems.front() : wanted;
}

}  // namespace

Result<void> tune(const TuneOptions& options, const Print& print) {
    std::string request = options.verb + "\n";
    for (std::string argument : options.arguments) {
        std::ranges::replace_if(argument, is_blank, ' ');
        if (trim(argument).empty() || (options.verb == "set" && argument.find('=') == std::string::npos))
            return Error{fmt::format("{} cannot take '{}'", options.verb, excerpt(argument)),
                         "write TASK.PARAMETER=VALUE"};
        request += argument + "\n";
    }
    const auto system = choose_tuned_system(options.system);
    EXECUTOR_TRY(system);
    auto socket = connect_to_control(*system);
    EXECUTOR_TRY(socket);
    LineSocket lines{std::move(*socket)};
    const Time deadline = monotonic_now() + std::chrono::seconds{5};
    lines.write(request + "\n", deadline);
    std::vector<std::string> answer;
    while (const auto line = lines.read(deadline)) answer.emplace_back(*line);
    if (answer.size() == 3 && answer[0] == "error") return Error{answer[1], answer[2]};
    if (answer.size() < 2 || answer.front() != "ok" || answer.back() != "end")
        return Error{fmt::format("'{}' gave no answer", *system), "it is stopped or stuck; `get` shows what it has"};
    std::string text;
    for (const std::string& line : std::span{answer}.subspan(1, answer.size() - 2)) text += line + "\n";
    return print(text);
}

}  // namespace executor::ctl
