#include "can/service/fault_memory.hpp"

#include <utility>

namespace executor::can {
namespace {

namespace status = fault_status;

constexpr std::size_t record_heading = 9;

void count_up(std::uint8_t& count) noexcept { count = byte_of(std::min(count + 1U, 0xFFU)); }

}  // namespace

FaultMemory::FaultMemory(const detail::DiagnosticsConfig& config, IEcu& ecu)
    : config_{config}, ecu_{ecu}, records_(config.faults.size()), rows_(config.faults.size()) {}

void FaultMemory::take(std::size_t fault, Results results, Time now) {
    const bool ends_failed = results.failed > 0;
    const std::uint16_t last_row = ends_failed ? results.failed : results.passed;
    const std::uint16_t most_alike = ends_failed ? results.most_failed : results.most_passed;
    const std::uint16_t most_other = ends_failed ? results.most_passed : results.most_failed;
    if (most_alike == 0) return;
    // The longest rows may have ended between two looks.
    if (most_alike > last_row) judge(fault, ends_failed, most_alike, now);
    if (most_other > 0) judge(fault, !ends_failed, most_other, now);
    judge(fault, ends_failed, last_row, now);
}

void FaultMemory::judge(std::size_t fault, bool has_failed, std::uint16_t in_a_row, Time now) {
    const detail::FaultConfig& config = config_.faults[fault];
    Row& row = rows_[fault];
    if (row.has_failed != has_failed) row = {has_failed};
    row.length = in_a_row;
    if (is_off_ || !is_in_cycle_) return void(row = {has_failed, never, in_a_row, in_a_row});
    row.since = std::min(row.since, now);
    const bool is_long_enough = in_a_row == UINT16_MAX || in_a_row - row.uncounted >= config.debounce_count;
    if (!is_long_enough || now - row.since < config.debounce_time) return;
    if (has_failed) note_failure(fault);
    set_status(fault, 0, status::cleared | (has_failed ? 0U : status::failed));
}

void FaultMemory::note_failure(std::size_t fault) {
    const detail::FaultConfig& config = config_.faults[fault];
    Record& record = records_[fault];
    if ((record.status & status::failed) == 0) count_up(record.occurrences);
    if ((record.status & status::failed_this_cycle) == 0) count_up(record.failed_cycles);
    record.clean_cycles = 0;
    if (record.snapshot.empty() && !config.snapshot.empty()) {
        record.snapshot = {0};
        for (const std::size_t index : config.snapshot) {
            std::vector<std::uint8_t> value;
            if (!ecu_.read(config_.data[index], value)) continue;
            Packer{record.snapshot}.big(config_.data[index].id, 2).bytes(value);
            ++record.snapshot[0];
        }
    }
    const unsigned confirmed = record.failed_cycles >= config.confirm ? status::confirmed : 0U;
    set_status(fault,
               status::failed | status::failed_this_cycle | status::pending | status::failed_since_clear | confirmed,
               0);
}

void FaultMemory::set_status(std::size_t fault, unsigned set, unsigned reset) noexcept {
    constexpr unsigned active = status::failed | status::confirmed;
    unsigned bits = (records_[fault].status | set) & ~(reset | status::lamp);
    if ((bits & active) == active && config_.faults[fault].lamps != 0) bits |= status::lamp;
    if (std::exchange(records_[fault].status, byte_of(bits)) != bits) ++changes_;
}

void FaultMemory::begin_cycle() {
    is_in_cycle_ = true;
    for (std::size_t i = 0; i < records_.size(); ++i) {
        Record& record = records_[i];
        if ((record.status & (status::untested_this_cycle | status::failed_this_cycle)) == 0) {
            record.failed_cycles = 0;
            count_up(record.clean_cycles);
            set_status(i, 0, status::pending);
            if ((record.status & status::confirmed) == 0 || record.clean_cycles >= config_.faults[i].ageing)
                record = {.status = byte_of(record.status & status::failed_since_clear)};
        }
        set_status(i, status::untested_this_cycle, status::failed | status::failed_this_cycle);
    }
    ++changes_;
}

bool FaultMemory::clear(std::optional<std::uint32_t> code) {
    if (code && std::ranges::count(config_.faults, *code, &detail::FaultConfig::code) == 0) return false;
    for (std::size_t i = 0; i < records_.size(); ++i) {
        if (code && config_.faults[i].code != *code) continue;
        records_[i] = {};
        rows_[i].since = never;
        rows_[i].uncounted = rows_[i].length;
    }
    if (!code) foreign_.clear();
    ++changes_;
    return true;
}

std::vector<std::uint8_t> FaultMemory::save() const {
    std::vector<std::uint8_t> bytes;
    for (std::size_t i = 0; i < records_.size(); ++i) {
        const auto& [bits, failed_cycles, clean_cycles, occurrences, snapshot] = records_[i];
        // Whether it fails now is found out again after a restart, which also spares the disk.
        Packer{bytes}.big(config_.faults[i].code, 3).byte(bits & ~unsigned{status::failed | status::lamp});
        Packer{bytes}.byte(failed_cycles).byte(clean_cycles).byte(occurrences).big(snapshot.size(), 2).bytes(snapshot);
    }
    Packer{bytes}.bytes(foreign_);
    return bytes;
}

bool FaultMemory::is_readable(Bytes snapshot) const {
    for (Bytes rest = snapshot.subspan(snapshot.empty() ? 0 : 1); !rest.empty();) {
        if (rest.size() < 2) return false;
        const detail::DataConfig* const data = find_data(big_endian(rest.first(2)));
        if (data == nullptr || rest.size() < 2 + data->size) return false;
        rest = rest.subspan(2 + data->size);
    }
    return true;
}

bool FaultMemory::load(Bytes bytes) {
    std::vector<Record> records(records_.size());
    std::vector<std::uint8_t> foreign;
    while (!bytes.empty()) {
        if (bytes.size() < record_heading) return false;
        const std::size_t size = record_heading + big_endian(bytes.subspan(record_heading - 2, 2));
        if (bytes.size() < size) return false;
        const Bytes saved = std::exchange(bytes, bytes.subspan(size)).first(size);
        const auto known = std::ranges::find(config_.faults, big_endian(saved.first(3)), &detail::FaultConfig::code);
        if (known == config_.faults.end()) {
            Packer{foreign}.bytes(saved);
            continue;
        }
        // A tester would misread a snapshot whose identifiers have changed.
        const Bytes snapshot = is_readable(saved.subspan(record_heading)) ? saved.subspan(record_heading) : Bytes{};
        records[static_cast<std::size_t>(known - config_.faults.begin())] = {
            saved[3], saved[4], saved[5], saved[6], {snapshot.begin(), snapshot.end()}};
    }
    records_ = std::move(records);
    foreign_ = std::move(foreign);
    return true;
}

}  // namespace executor::can
