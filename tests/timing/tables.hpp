#pragma once

#include <deque>
#include <memory>

#include "tools/plan/plan.hpp"

namespace executor::test {

/// The tables that executor-gen writes for a system, made in memory. Payloads are not decoded.
class Tables {
public:
    using MakeTask = std::unique_ptr<runtime::detail::ITaskCode> (*)(runtime::detail::Values);

    /// Each task gets its index as its one parameter. The first two must outlive this.
    Tables(const model::System& system, const plan::Plan& plan, MakeTask make_task);

    [[nodiscard]] const runtime::detail::SystemConfig& config() const noexcept { return config_; }

private:
    /// A table with a row for each item, which `make` gets with its index.
    template <class Row, class Items, class Make>
    std::span<const Row> table(const Items& items, const Make& make) {
        auto rows = std::make_shared<std::vector<Row>>();
        for (const auto& item : items) rows->push_back(make(item, rows->size()));
        kept_.push_back(rows);
        return *rows;
    }
    can::detail::ChannelConfig channel(const model::Channel& channel, std::size_t index);
    runtime::detail::TaskConfig task(const model::Task& task, std::size_t index, MakeTask make_task);

    const model::System& system_;
    const plan::Plan& plan_;
    std::vector<std::shared_ptr<void>> kept_;
    runtime::detail::SystemConfig config_;
};

}  // namespace executor::test
