#include "src/runtime/serve/fault_sources.hpp"

namespace executor::runtime {

FaultSource::FaultSource(Parts& parts, const can::detail::FaultConfig& config) : config_{config} {
    if (config.source == can::detail::FaultConfig::Source::import_timeout)
        fed_.emplace(*parts.dataflow->topics()[parts.options.config.imports[config.subject].topic], 1);
}

FaultSource::Reading FaultSource::read_import(Parts& parts) {
    const std::size_t topic = parts.options.config.imports[config_.subject].topic;
    const ipc::Importer* const importer = parts.imports.of(*parts.dataflow->topics()[topic]);
    if (importer == nullptr) {
        // A rig or a replay feeds the topic, and gives an invalid sample for a timeout.
        Reading reading = before_;
        if (!fed_->next()) return reading;
        reading.fails_now = !fed_->sample().is_valid;
        ++(*reading.fails_now ? reading.failures : reading.passes);
        return reading;
    }
    return {importer->counters().timeouts.value(), importer->counters().received.value(), importer->is_timed_out()};
}

FaultSource::Reading FaultSource::read(Parts& parts) {
    using enum can::detail::FaultConfig::Source;
    Dataflow& dataflow = *parts.dataflow;
    // The two counts are not read at one instant, so those that passed are never taken to be fewer than before.
    const auto of_all = [&](std::uint64_t all, std::uint64_t failures) {
        return Reading{failures, std::max(all - std::min(all, failures), before_.passes)};
    };
    switch (config_.source) {
        case report: return {};
        case timeout: {
            const can::Input& input = dataflow.channels()[config_.subject].receiver.inputs()[config_.part];
            return {input.counters().timeouts.value(), input.counters().complete.value(), input.is_timed_out()};
        }
        case corrupt: {
            const can::Input& input = dataflow.channels()[config_.subject].receiver.inputs()[config_.part];
            Reading reading{input.counters().too_short.value(), input.counters().complete.value()};
            for (const can::Guard& guard : input.guards()) reading.failures += guard.corrupt.value();
            return reading;
        }
        case bus_off: {
            const can::Health& health = dataflow.channels()[config_.subject].receiver.health();
            return {health.counters().bus_offs.value(), before_.passes + 1, health.state() == can::BusState::off};
        }
        case import_timeout: return read_import(parts);
        case task_deadline: {
            const RunCounters& runs = dataflow.tasks()[config_.subject].ports.counters();
            const std::uint64_t all = runs.runs();
            return of_all(all, runs.deadline_misses());
        }
        case chain_deadline: {
            const monitor::Chain& chain = dataflow.chains()[config_.subject];
            const std::uint64_t all = chain.latency.summary().count + chain.superseded.value() + chain.dropped.value() +
                                      chain.abandoned.value();
            return of_all(all, chain.deadline_misses.value());
        }
        case lost_device: break;
    }
    const auto is_lost = [&](Task& task) {
        return task.on_gpu && task.ports.config().on_gpu == config_.subject && !task.on_gpu->health();
    };
    return {0, before_.passes + 1, std::ranges::any_of(dataflow.tasks(), is_lost)};
}

void FaultSource::look(Parts& parts, detail::FaultCell& cell) {
    const Reading now = read(parts);
    const Reading before = std::exchange(before_, now);
    const auto report = [&](bool has_failed) {
        const std::uint64_t count = has_failed ? now.failures - before.failures : now.passes - before.passes;
        for (std::uint64_t i = 0; i < std::min<std::uint64_t>(count, config_.debounce_count); ++i)
            cell.report(failed_last_ = has_failed);
    };
    if (now.fails_now == true) return cell.report(failed_last_ = true);
    // Their order within one look is not known. This one makes the longest rows.
    const bool fails_first = now.fails_now.has_value() || failed_last_;
    report(fails_first);
    report(!fails_first);
}

}  // namespace executor::runtime
