#include "src/runtime/serve/diagnosing.hpp"

#include <fmt/core.h>

#include "can/service/parameter_bytes.hpp"
#include "src/support/text.hpp"

namespace executor::runtime {

using can::detail::DataConfig;

Diagnosing::Diagnosing(Parts& parts)
    : parts_{parts},
      config_{parts.options.config.services->diagnostics},
      cells_(config_.faults.size()),
      shown_(config_.faults.size()) {
    Worker& worker = services_worker(parts);
    worker.add(*this);
    for (const can::detail::FaultConfig& fault : config_.faults) sources_.emplace_back(parts, fault);
    for (const DataConfig& data : config_.data) {
        if (data.kind == DataConfig::Kind::field)
            readers_.try_emplace(data.topic, *parts.dataflow->topics()[data.topic], 1);
    }
    if (config_.unlock) lock_.emplace(*config_.unlock, parts.options.virtual_time());
    if (config_.faults.empty() && !lock_) return;
    const std::optional<std::string> stored = file_.emplace(parts, worker.waker).load();
    if (!stored || stored->empty()) return;
    const std::vector<std::uint8_t> bytes{stored->begin(), stored->end()};
    wrong_keys_ = bytes[0];
    if (!faults_.load(can::Bytes{bytes}.subspan(1)))
        parts.notify("warning: the stored faults are not whole, and are left out");
}

void Diagnosing::start(Time now) {
    for (Task& task : parts_.dataflow->tasks()) {
        if (task.on_cpu) task.on_cpu->report_faults_to(cells_.data());
    }
    if (lock_) lock_->restore(wrong_keys_, now);
    if (executor::detail::has_mode(config_.cycle_modes, 0)) faults_.begin_cycle();
    note_changes();
}

void Diagnosing::look(Time now) {
    // First, since a switch wakes this thread: what has been reported is of the mode before it.
    for (std::size_t i = 0; i < cells_.size(); ++i) {
        sources_[i].look(parts_, cells_[i]);
        faults_.take(i, cells_[i].look(), now);
    }
    parts_.dataflow->modes().read_switches(switches_read_, [&](const Modes::Switch& change) {
        if (!executor::detail::has_mode(config_.cycle_modes, change.state.mode)) return faults_.end_cycle();
        if (!faults_.is_in_cycle()) faults_.begin_cycle();
    });
    note_changes();
}

Time Diagnosing::step() noexcept {
    if (config_.faults.empty()) return never;
    const Time now = parts_.clock.now();
    if (now < next_look_ && switches_read_ == parts_.dataflow->modes().state().switches) return next_look_;
    look(now);
    return next_look_ = now + (parts_.dataflow->is_idle() ? idle_pause : can::detail::fault_period);
}

void Diagnosing::note_changes() {
    const std::uint8_t wrong_keys = lock_ ? lock_->wrong_keys() : 0;
    if (changes_ == faults_.changes() && wrong_keys_ == wrong_keys) return;
    changes_ = faults_.changes();
    const bool is_urgent = std::exchange(wrong_keys_, wrong_keys) < wrong_keys;
    for (std::size_t i = 0; i < shown_.size(); ++i) {
        const can::FaultMemory::Record& record = faults_.records()[i];
        shown_[i].store(static_cast<std::uint16_t>(record.occurrences << 8U | record.status),
                        std::memory_order_relaxed);
    }
    if (!file_) return;
    const std::vector<std::uint8_t> records = faults_.save();
    file_->offer(std::string(1, static_cast<char>(wrong_keys)).append(records.begin(), records.end()), is_urgent);
}

can::IEcu::Storage Diagnosing::storage() {
    note_changes();
    return file_ ? file_->state() : Storage::done;
}

Result<void> Diagnosing::finish() {
    look(parts_.clock.now());
    return file_ ? file_->finish() : Result<void>{};
}

void Diagnosing::fill(Stats& stats) const {
    for (std::size_t i = 0; i < shown_.size(); ++i) {
        const std::uint16_t shown = shown_[i].load(std::memory_order_relaxed);
        stats.faults.push_back(
            {std::string{config_.faults[i].name}, config_.faults[i].code, can::byte_of(shown), can::byte_of(shown, 1)});
    }
    if (file_) file_->fill(stats);
}

can::IEcu::Parameter Diagnosing::parameter(can::detail::ParameterRef which) {
    const ParameterSet::Place place{which.task, which.parameter};
    return {parts_.tuner != nullptr ? parts_.tuner->value_of(place) : parts_.options.parameters.value_of(place),
            parts_.options.parameters.config_of(place).rules};
}

bool Diagnosing::tune(can::detail::ParameterRef which, const detail::Value& value, std::string_view by) {
    const detail::TaskConfig& task = parts_.options.config.tasks[which.task];
    const auto [present, rules] = parameter(which);
    const std::string name = fmt::format("{}.{}", task.name, task.parameters[which.parameter].name);
    const std::string text = format_parameter(value, rules);
    const ITuner::Change change{name, text};
    if (parts_.tuner == nullptr || !parts_.tuner->apply({&change, 1})) return false;
    if (text != format_parameter(present.value, rules))
        parts_.notify(fmt::format("{} has set {}={}", by, name, excerpt(text, 200)));
    return true;
}

bool Diagnosing::read(const DataConfig& data, std::vector<std::uint8_t>& bytes) {
    if (data.kind == DataConfig::Kind::constant) bytes.insert(bytes.end(), data.bytes.begin(), data.bytes.end());
    if (data.kind == DataConfig::Kind::parameter)
        can::append_parameter(bytes, parameter(data.parameter).present.value, std::endian::big);
    if (data.kind != DataConfig::Kind::field) return true;
    TopicReader& reader = readers_.at(data.topic);
    reader.next();
    const can::ISamples::Sample sample = reader.sample();
    const auto is_listed = [&](const auto& list) {
        return can::little_endian(sample.bytes.subspan(list[0], 4)) > list[1];
    };
    if (!sample.is_valid || !std::ranges::all_of(data.in_lists, is_listed)) return false;
    for (std::size_t at = data.offset; at < data.offset + data.size; at += data.element_size)
        can::Packer{bytes}.big(can::little_endian<std::uint64_t>(sample.bytes.subspan(at, data.element_size)),
                               data.element_size);
    return true;
}

const detail::Feature detail::diagnosing{[](Parts& parts) -> Result<std::unique_ptr<IFeature>> {
    auto feature = std::make_unique<Diagnosing>(parts);
    parts.diagnosing = feature.get();
    return std::unique_ptr<IFeature>{std::move(feature)};
}};

}  // namespace executor::runtime
