#include "can/service/uds_faults.hpp"

namespace executor::can::uds {
namespace {

constexpr std::uint8_t all_status_bits = 0xFF;
constexpr std::uint8_t all_records = 0xFF;
constexpr std::uint8_t iso_14229_format = 0x01;

Refusal report_one(const FaultMemory& memory, std::uint8_t report, Bytes arguments, Packer response) {
    const auto faults = memory.config().faults;
    const auto fault = std::ranges::find(faults, big_endian(arguments.first(3)), &detail::FaultConfig::code);
    const std::uint8_t number = arguments[3];
    const auto wants = [&](std::uint8_t record) { return number == record || number == all_records; };
    if (fault == faults.end() || !(wants(1) || (report == extended_data_of && wants(2)))) return Refusal::out_of_range;
    const FaultMemory::Record& record = memory.records()[static_cast<std::size_t>(fault - faults.begin())];
    response.big(fault->code, 3).byte(record.status);
    if (report == snapshot_of && !record.snapshot.empty()) response.byte(1).bytes(record.snapshot);
    if (report == extended_data_of && wants(1)) response.byte(1).byte(record.occurrences);
    if (report == extended_data_of && wants(2)) response.byte(2).byte(record.clean_cycles);
    return Refusal::none;
}

}  // namespace

Refusal report_faults(const FaultMemory& memory, std::uint8_t report, Bytes arguments,
                      std::vector<std::uint8_t>& response) {
    const bool has_mask = report == count_by_mask || report == by_mask;
    const bool has_code = report == snapshot_of || report == extended_data_of;
    if (!has_mask && !has_code && report != snapshot_list && report != supported)
        return Refusal::sub_function_not_supported;
    if (arguments.size() != (has_code ? 4U : (has_mask ? 1U : 0U))) return Refusal::incorrect_length;
    Packer packer{response};
    if (has_code) return report_one(memory, report, arguments, packer);
    if (report != snapshot_list) packer.byte(all_status_bits);
    std::size_t count = 0;
    for (std::size_t i = 0; i < memory.records().size(); ++i) {
        const FaultMemory::Record& record = memory.records()[i];
        if ((has_mask && (record.status & arguments[0]) == 0) || (report == snapshot_list && record.snapshot.empty()))
            continue;
        ++count;
        if (report != count_by_mask)
            packer.big(memory.config().faults[i].code, 3).byte(report == snapshot_list ? 1 : record.status);
    }
    if (report == count_by_mask) packer.byte(iso_14229_format).big(count, 2);
    return Refusal::none;
}

}  // namespace executor::can::uds
