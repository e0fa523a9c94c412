#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "src/support/parameter_text.hpp"

#include <executor/runtime/detail/config.hpp>

namespace executor::runtime {

/// The values of all a system's parameters. A copy is independent. Threads: one at a time. Realtime: unsafe.
class ParameterSet {
public:
    struct Place {
        std::size_t task = 0;
        std::size_t parameter = 0;
    };

    /// As the tables have them.
    explicit ParameterSet(std::span<const detail::TaskConfig> tasks);

    /// `name` is TASK.PARAMETER.
    [[nodiscard]] Result<Place> find(std::string_view name) const;
    /// After an error, the old value stays.
    Result<Place> set(std::string_view name, std::string_view text);
    /// Sets what a file in the form of text() names. Returns that as TASK.PARAMETER=VALUE, where it is a change.
    Result<std::vector<std::string>> load(const std::filesystem::path& path);

    [[nodiscard]] detail::Values operator[](std::size_t task) const noexcept { return values_[task]; }
    [[nodiscard]] const detail::ParameterConfig& config_of(Place place) const noexcept {
        return tasks_[place.task].parameters[place.parameter];
    }
    [[nodiscard]] OwnedValue value_of(Place place) const {
        return {values_[place.task][place.parameter], storage_[place.task][place.parameter]};
    }
    [[nodiscard]] std::string value_text(Place place) const;
    /// A calibration file. With `names`, it has only those tasks and parameters.
    [[nodiscard]] Result<std::string> text(std::span<const std::string> names) const;

private:
    [[nodiscard]] std::string lines_of(Place place) const;

    std::span<const detail::TaskConfig> tasks_;
    std::vector<std::vector<detail::Value>> values_;
    std::vector<std::vector<std::shared_ptr<const void>>> storage_;
};

}  // namespace executor::runtime
