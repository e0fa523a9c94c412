#pragma once

#include <optional>
#include <string>
#include <vector>

#include "src/runtime/options.hpp"

namespace executor::runtime {

/// The flags of every generated program. Threads: one. Realtime: unsafe.
class CommandLine {
public:
    explicit CommandLine(const detail::SystemConfig& config) : options_{config} {}

    /// Returns an exit status if the program should not run, having printed the help or the mistake.
    [[nodiscard]] std::optional<int> parse(int argc, const char* const* argv);

    [[nodiscard]] const Options& options() const noexcept { return options_; }

private:
    Result<void> apply();

    Options options_;
    std::vector<std::string> interfaces_;
    std::vector<std::string> receives_;
    std::vector<std::string> settings_;
    std::optional<std::string> dds_interface_;
    std::filesystem::path dds_config_;
    std::filesystem::path parameter_file_;
    std::optional<std::string> backend_;
    std::optional<std::string> duration_;
    std::optional<std::string> flight_length_;
};

}  // namespace executor::runtime
