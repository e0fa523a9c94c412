#include "can/service/xcp_daq.hpp"

#include <utility>

namespace executor::can::xcp {
namespace {

using namespace std::chrono_literals;
using enum Refusal;

constexpr std::uint8_t mode_selected = 0x01;
constexpr std::uint8_t mode_time_stamp = 0x10;
constexpr std::uint8_t mode_running = 0x40;
constexpr std::size_t time_size = 4;

std::uint64_t ticks_of(Time time) noexcept { return static_cast<std::uint64_t>(time.time_since_epoch() / 1us); }

}  // namespace

Daq::Daq(const detail::XcpConfig& config, Memory& memory)
    : config_{config}, memory_{memory}, dropped_(config.events.size()) {}

Refusal Daq::handle(Bytes command, Time now, Packer response, std::uint32_t& mta) {
    // Dynamic, with prescalers and time stamps, and an overload is an event.
    constexpr std::uint8_t properties = 0x93;
    constexpr std::uint8_t four_bytes_of_microseconds = 0x34;
    switch (command[0]) {
        case get_daq_clock: response.little(0, 3).little(ticks_of(now), time_size); return none;
        case get_daq_processor_info:
            response.byte(properties).little(detail::xcp_most_lists, 2).little(config_.events.size(), 2).little(0, 2);
            return none;
        case get_daq_resolution_info:
            response.byte(1).byte(frame_size_ - 1).byte(1).byte(0).byte(four_bytes_of_microseconds).little(1, 2);
            return none;
        case get_daq_event_info: return describe_event(little_endian(command.subspan(2, 2)), response, mta);
        case free_daq:
            stop_all();
            lists_.clear();
            pointer_.reset();
            entries_ = 0;
            phase_ = Phase::freed;
            return none;
        case alloc_daq:
        case alloc_odt:
        case alloc_odt_entry: return allocate(command);
        case write_daq: return write_entry(command);
        case start_stop_synch: return start_or_stop_selected(command[1]);
        default:
            const std::size_t list = little_endian(command.subspan(2, 2));
            return list < lists_.size() ? handle_list(command, lists_[list], response) : out_of_range;
    }
}

Refusal Daq::describe_event(std::size_t event, Packer response, std::uint32_t& mta) const {
    constexpr std::uint8_t daq_and_consistent = 0x84;
    if (event >= config_.events.size()) return out_of_range;
    const auto [cycle, unit] = detail::xcp_cycle_of(config_.events[event].period);
    mta = Memory::address_of(Memory::first_event + event);
    response.byte(daq_and_consistent).byte(0xFF).byte(memory_.text_size(Memory::first_event + event));
    response.byte(cycle).byte(unit).byte(0);
    return none;
}

Refusal Daq::allocate(Bytes command) {
    if (is_running()) return daq_active;
    const std::size_t number = little_endian(command.subspan(2, 2));
    if (command[0] == alloc_daq) {
        if (phase_ > Phase::lists) return bad_sequence;
        if (lists_.size() + number > detail::xcp_most_lists) return no_memory;
        lists_.resize(lists_.size() + number);
        phase_ = Phase::lists;
        return none;
    }
    if (phase_ == Phase::freed || phase_ == (command[0] == alloc_odt ? Phase::entries : Phase::lists))
        return bad_sequence;
    if (number >= lists_.size()) return out_of_range;
    std::vector<Odt>& odts = lists_[number].odts;
    if (command[0] == alloc_odt) {
        if (odts_before(nullptr) + command[4] > detail::xcp_most_odts) return no_memory;
        odts.resize(odts.size() + command[4]);
        phase_ = Phase::odts;
        return none;
    }
    if (command[4] >= odts.size()) return out_of_range;
    if (entries_ + command[5] > detail::xcp_most_entries) return no_memory;
    odts[command[4]].resize(odts[command[4]].size() + command[5]);
    entries_ += command[5];
    phase_ = Phase::entries;
    return none;
}

Refusal Daq::handle_list(Bytes command, List& list, Packer response) {
    switch (command[0]) {
        case clear_daq_list:
            list.is_running = list.is_selected = false;
            for (Odt& odt : list.odts) std::ranges::fill(odt, Entry{});
            return none;
        case set_daq_ptr:
            if (list.is_running) return daq_active;
            if (command[4] >= list.odts.size() || command[5] >= list.odts[command[4]].size()) return out_of_range;
            pointer_ = {static_cast<std::size_t>(&list - lists_.data()), command[4], command[5]};
            return none;
        case set_daq_list_mode:
            if (list.is_running) return daq_active;
            if ((command[1] & ~mode_time_stamp) != 0) return bad_mode;
            if (little_endian(command.subspan(4, 2)) >= config_.events.size()) return out_of_range;
            list.has_time = command[1] != 0;
            list.event = little_endian<std::uint16_t>(command.subspan(4, 2));
            list.prescaler = std::max<std::uint8_t>(command[6], 1);
            list.priority = command[7];
            return none;
        case get_daq_list_mode:
            response.byte((list.is_selected ? mode_selected : 0U) | (list.has_time ? mode_time_stamp : 0U) |
                          (list.is_running ? mode_running : 0U));
            response.little(0, 2).little(list.event, 2).byte(list.prescaler).byte(list.priority);
            return none;
        default: return start_or_stop(command[1], list, response);
    }
}

Refusal Daq::start_or_stop(std::uint8_t mode, List& list, Packer response) {
    constexpr std::uint8_t select = 2;
    if (mode > select) return bad_mode;
    if (mode != 0 && !can_start(list)) return bad_daq_config;
    (mode == select ? list.is_selected : list.is_running) = mode != 0;
    list.to_skip = 0;
    response.byte(odts_before(&list));
    return none;
}

Refusal Daq::write_entry(Bytes command) {
    constexpr std::uint8_t whole_bytes = 0xFF;
    if (!pointer_) return bad_sequence;
    List& list = lists_[pointer_->list];
    Odt& odt = list.odts[pointer_->odt];
    if (list.is_running) return daq_active;
    if (pointer_->entry >= odt.size() || command[1] != whole_bytes || command[2] >= frame_size_) return out_of_range;
    const Entry entry{little_endian(command.subspan(4, 4)), command[2]};
    if (std::vector<std::uint8_t> bytes; command[3] != 0 || !memory_.read(entry.address, entry.size, bytes))
        return access_denied;
    odt[pointer_->entry++] = entry;
    return none;
}

Refusal Daq::start_or_stop_selected(std::uint8_t mode) {
    constexpr std::uint8_t start = 1;
    if (mode > 2) return bad_mode;
    if (mode == 0) stop_all();
    const auto is_unfit = [&](const List& list) { return list.is_selected && !can_start(list); };
    if (mode == start && std::ranges::any_of(lists_, is_unfit)) return bad_daq_config;
    for (List& list : lists_) {
        if (std::exchange(list.is_selected, false)) list.is_running = mode == start;
    }
    return none;
}

bool Daq::can_start(const List& list) const noexcept {
    for (const Odt& odt : list.odts) {
        std::size_t size = list.has_time && &odt == list.odts.data() ? 1 + time_size : 1;
        for (const Entry& entry : odt) size += entry.size;
        if (size > frame_size_) return false;
    }
    return !list.odts.empty() && list.event < config_.events.size();
}

std::size_t Daq::odts_before(const List* list) const noexcept {
    std::size_t count = 0;
    for (std::size_t i = 0; i < lists_.size() && &lists_[i] != list; ++i) count += lists_[i].odts.size();
    return count;
}

bool Daq::is_running() const noexcept { return std::ranges::any_of(lists_, &List::is_running); }

void Daq::stop_all() noexcept {
    for (List& list : lists_) list.is_running = list.is_selected = false;
}

void Daq::sample() {
    // No frame follows the response to a stop.
    while (!is_running() && frames_.try_pop()) {
    }
    for (std::size_t event = 0; event < config_.events.size(); ++event) {
        ISamples& samples = memory_.samples(event);
        const auto follows_it = [&](const List& list) { return list.is_running && list.event == event; };
        const std::uint64_t before = std::exchange(dropped_[event], samples.dropped());
        lose((dropped_[event] - before) * static_cast<std::uint64_t>(std::ranges::count_if(lists_, follows_it)));
        for (std::size_t taken = 0; taken < detail::xcp_depth && samples.next(); ++taken) {
            for (List& list : lists_) {
                if (!follows_it(list) || list.to_skip-- > 0) continue;
                list.to_skip = byte_of(list.prescaler - 1U);
                send(list, samples.sample().time);
            }
        }
    }
}

void Daq::send(const List& list, Time time) {
    if (frames_.size() + list.odts.size() > detail::xcp_most_odts) return lose(1);
    has_told_loss_ = has_told_loss_ && frames_.size() > detail::xcp_most_odts / 2;
    samples_.add();
    std::size_t number = odts_before(&list);
    std::vector<std::uint8_t> packet;
    for (const Odt& odt : list.odts) {
        packet.assign(1, byte_of(number++));
        if (list.has_time && &odt == list.odts.data()) Packer{packet}.little(ticks_of(time), time_size);
        for (const Entry& entry : odt) memory_.read(entry.address, entry.size, packet);
        Frame frame;
        append(frame, packet);
        static_cast<void>(frames_.try_push(frame));
    }
}

/// The master is told once, until the queue has recovered.
void Daq::lose(std::uint64_t samples) {
    constexpr std::uint8_t daq_overload = 0x06;
    lost_.add(samples);
    if (samples > 0 && !has_told_loss_)
        has_told_loss_ = frames_.try_push({.length = 2, .data = {event_packet, daq_overload}});
}

}  // namespace executor::can::xcp
