#include "src/runtime/dataflow/imports.hpp"

#include <fstream>

#include <fmt/format.h>

namespace executor::runtime {

Result<void> Imports::open(const Options& options, Dataflow& dataflow, std::span<const std::span<std::byte>> segments) {
    for (std::size_t i = 0; i < options.config.imports.size(); ++i) {
        const ipc::detail::ImportConfig& config = options.config.imports[i];
        if (config.is_over_dds) continue;
        const bool polls = options.polls[i];
        ipc::Inlet& inlet = inlets_.emplace_back(config, polls, *dataflow.topics()[config.topic], dataflow.clock());
        EXECUTOR_TRY(inlet.connect(segments));
        Worker& worker = dataflow.workers()[*options.config.topics[config.topic].writer];
        worker.add(inlet);
        add(inlet);
        if (!polls) worker.semaphore = &inlet;
    }
    refusal_told_.resize(inlets_.size());
    future_told_.resize(inlets_.size());
    return {};
}

ipc::Importer* Imports::of(const ipc::Topic& topic) const noexcept {
    const auto found = std::ranges::find(importers_, &topic, [](const ipc::Importer* each) { return &each->topic(); });
    return found != importers_.end() ? *found : nullptr;
}

void Imports::warn_of_throttling(const Notify& notify) const {
    long runtime = -1;
    long period = 0;
    std::ifstream{"/proc/sys/kernel/sched_rt_runtime_us"} >> runtime;
    std::ifstream{"/proc/sys/kernel/sched_rt_period_us"} >> period;
    for (std::size_t i = 0; i < inlets_.size() && runtime >= 0 && runtime < period; ++i) {
        if (!inlets_[i].polls()) continue;
        notify(
            fmt::format("warning: the kernel may stop the thread that polls '{}' for {} ms in each {}; "
                        "prevent it with `sysctl kernel.sched_rt_runtime_us=-1`",
                        inlets_[i].topic().config().name, (period - runtime) / 1000, period / 1000));
    }
}

void Imports::start(Time now) {
    for (ipc::Importer* importer : importers_) importer->start(now);
}

void Imports::watch(const Notify& notify) {
    for (std::size_t i = 0; i < inlets_.size(); ++i) {
        inlets_[i].end_overdue_wait();
        if (!future_told_[i] && inlets_[i].counters().future_stamps.value() > 0) {
            future_told_[i] = true;
            notify(
                fmt::format("warning: a sample of '{}' is stamped in the future, so its arrival stands in; have its "
                            "publisher stamp with CLOCK_MONOTONIC",
                            inlets_[i].topic().config().name));
        }
        const std::string refusal = refusal_told_[i] ? "" : inlets_[i].first_refusal();
        if (refusal.empty()) continue;
        refusal_told_[i] = true;
        notify(fmt::format("warning: a sample of '{}' was refused: {}; build its publisher with this system's types",
                           inlets_[i].topic().config().name, refusal));
    }
}

void Imports::close() {
    for (ipc::Importer* importer : importers_) importer->close();
}

void Imports::fill(Stats& stats) const {
    for (const ipc::Importer* importer : importers_) {
        const ipc::Importer& inlet = *importer;
        const ipc::Importer::Counters& counters = inlet.counters();
        stats.topics.push_back({.name = std::string{inlet.topic().config().name},
                                .written = inlet.topic().written(),
                                .imported = ImportStats{inlet.polls(), counters.received.value(), counters.lost.value(),
                                                        counters.refused.value(), counters.timeouts.value(),
                                                        counters.future_stamps.value(), inlet.config().is_over_dds}});
    }
}

}  // namespace executor::runtime
