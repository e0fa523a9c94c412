#include "can/service/xcp_server.hpp"

#include <numeric>

namespace executor::can::xcp {
namespace {

using enum Refusal;

constexpr std::uint8_t calibration_resource = 0x01;
constexpr std::uint8_t daq_resource = 0x04;

/// Zero for one that is not supported.
constexpr std::size_t least_length_of(std::uint8_t command) noexcept {
    switch (command) {
        case connect:  // some masters leave its mode out
        case disconnect:
        case get_status:
        case synch:
        case get_comm_mode_info:
        case get_daq_clock:
        case get_daq_processor_info:
        case get_daq_resolution_info:
        case free_daq: return 1;
        case get_id:
        case unlock:
        case upload:
        case download:
        case start_stop_synch: return 2;
        case get_seed:
        case get_cal_page: return 3;
        case set_cal_page:
        case clear_daq_list:
        case get_daq_list_mode:
        case start_stop_daq_list:
        case get_daq_event_info:
        case alloc_daq: return 4;
        case alloc_odt: return 5;
        case set_daq_ptr:
        case alloc_odt_entry: return 6;
        case set_mta:
        case short_upload:
        case build_checksum:
        case short_download:
        case write_daq:
        case set_daq_list_mode: return 8;
        default: return 0;
    }
}

Refusal check_page(std::uint8_t segment, std::uint8_t page) noexcept {
    return segment != 0 ? bad_segment : (page != 0 ? bad_page : none);
}

}  // namespace

void Server::take(const Frame& frame, Time now) {
    const Bytes command = bytes_of(frame);
    const bool is_command = !command.empty() && !frame.remote && command.size() <= frame_size_;
    if (!is_command || !response_.empty() || (!is_connected_ && command[0] != connect)) return counters_.ignored.add();
    counters_.requests.add();
    // An upload that goes on stays with its sample. A list that starts begins with the next.
    if (command[0] != upload) daq_.sample();
    response_.assign(1, response_packet);
    const std::size_t least = least_length_of(command[0]);
    const Refusal refusal =
        least == 0 ? unknown_command : (command.size() < least ? bad_syntax : dispatch(command, now));
    if (refusal != none) response_ = {error_packet, static_cast<std::uint8_t>(refusal)};
    if (refusal != none && refusal != synchronised) counters_.refusals.add();
    if (!daq_.is_running() && daq_.has_frame()) daq_.sample();
}

Refusal Server::dispatch(Bytes command, Time now) {
    constexpr std::uint8_t intel_with_options = 0x80;
    constexpr std::uint8_t daq_running = 0x40;
    constexpr std::uint8_t all_segments = 0x80;
    Packer response{response_};
    switch (command[0]) {
        case connect:
            // It may be another master, which has not shown the key.
            is_unlocked_ = false;
            is_connected_ = true;
            response.byte((calibrates() ? calibration_resource : 0U) | (config_.events.empty() ? 0U : daq_resource));
            response.byte(intel_with_options).byte(frame_size_).little(frame_size_, 2).byte(1).byte(1);
            return none;
        case disconnect: end_connection(); return none;
        case get_status:
            response.byte(daq_.is_running() ? daq_running : 0)
                .byte(is_locked() ? calibration_resource : 0)
                .little(0, 3);
            return none;
        case synch: return synchronised;
        case get_comm_mode_info: response.little(0, 6).byte(0x10); return none;
        case get_id: return identify(command[1]);
        case get_seed: return give_seed(command, now);
        case unlock: return take_key(command, now);
        case set_mta: return set_address(command);
        case upload: return read(command[1]);
        case short_upload: return set_address(command) == none ? read(command[1]) : out_of_range;
        case build_checksum: return sum_up(little_endian(command.subspan(4, 4)));
        case download: return write(command[1], command.subspan(2));
        case short_download: return set_address(command) == none ? write(command[1], command.subspan(8)) : out_of_range;
        case set_cal_page: return check_page((command[1] & all_segments) != 0 ? 0 : command[2], command[3]);
        case get_cal_page: response.little(0, 3); return check_page(command[2], 0);
        default: return config_.events.empty() ? unknown_command : daq_.handle(command, now, response, mta_);
    }
}

void Server::end_connection() {
    is_connected_ = is_unlocked_ = false;
    seed_.clear();
    daq_.stop_all();
    memory_.forget_partial_write();
}

Refusal Server::identify(std::uint8_t kind) {
    constexpr std::uint8_t a2l_name = 1;
    constexpr std::uint8_t version = 5;
    const std::size_t text = kind == version ? Memory::version : Memory::name;
    mta_ = Memory::address_of(text);
    Packer{response_}.little(0, 3).little(kind <= a2l_name || kind == version ? memory_.text_size(text) : 0, 4);
    return none;
}

Refusal Server::give_seed(Bytes command, Time now) {
    const bool is_first_part = command[1] == 0;
    if (command[1] > 1 || (is_first_part && !std::has_single_bit(command[2]))) return out_of_range;
    if (is_first_part && (command[2] != calibration_resource || !is_locked())) {
        response_.push_back(0);
        return none;
    }
    if (is_first_part) {
        if (lock_ == nullptr || !lock_->offer(seed_, now)) return not_now;
        seed_given_ = 0;
        key_.clear();
    }
    if (seed_given_ >= seed_.size()) return bad_sequence;
    const Bytes rest = Bytes{seed_}.subspan(seed_given_);
    const Bytes part = rest.first(std::min(rest.size(), frame_size_ - 2));
    Packer{response_}.byte(rest.size()).bytes(part);
    seed_given_ += part.size();
    return none;
}

Refusal Server::take_key(Bytes command, Time now) {
    if (seed_.empty() || seed_given_ < seed_.size()) return bad_sequence;
    const std::size_t rest = lock_->config().key_size - key_.size();
    if (command[1] != rest) return key_.empty() ? out_of_range : bad_sequence;
    const std::size_t part = std::min(rest, frame_size_ - 2);
    if (command.size() < 2 + part) return bad_syntax;
    Packer{key_}.bytes(command.subspan(2, part));
    if (part == rest) is_unlocked_ = lock_->try_key(seed_, key_, now) == Lock::Verdict::opened;
    if (part == rest && !is_unlocked_) {
        counters_.wrong_keys.add();
        end_connection();
        return access_locked;
    }
    response_.push_back(is_locked() ? calibration_resource : 0);
    return none;
}

Refusal Server::set_address(Bytes command) {
    if (command[3] != 0) return out_of_range;
    mta_ = little_endian(command.subspan(4, 4));
    return none;
}

Refusal Server::read(std::size_t size) {
    if (size == 0 || size >= frame_size_) return out_of_range;
    if (!memory_.read(mta_, size, response_)) return access_denied;
    mta_ += static_cast<std::uint32_t>(size);
    return none;
}

Refusal Server::sum_up(std::size_t size) {
    constexpr std::uint8_t add_bytes_into_four = 0x03;
    std::vector<std::uint8_t> bytes;
    if (!memory_.read(mta_, size, bytes)) return access_denied;
    mta_ += static_cast<std::uint32_t>(size);
    Packer{response_}.little(add_bytes_into_four, 3).little(std::accumulate(bytes.begin(), bytes.end(), 0U), 4);
    return none;
}

Refusal Server::write(std::size_t size, Bytes bytes) {
    if (!calibrates()) return write_protected;
    if (is_locked()) return access_locked;
    if (size == 0 || size > bytes.size()) return out_of_range;
    if (!ecu_.is_in(config_.calibrate.modes)) return not_now;
    if (const Refusal refusal = memory_.write(mta_, bytes.first(size)); refusal != none) return refusal;
    mta_ += static_cast<std::uint32_t>(size);
    if (!memory_.has_partial_write()) counters_.writes.add();
    return none;
}

bool Server::sample() {
    if (daq_.is_running()) daq_.sample();
    return daq_.is_running();
}

Frame Server::poll(Time /*now*/) {
    Frame frame = response_.empty() ? daq_.take_frame() : Frame{};
    append(frame, response_);
    response_.clear();
    frame.id = config_.response.id;
    frame.extended = config_.response.extended;
    frame.fd = frame.bit_rate_switch = config_.fd;
    pad(frame, config_.padding);
    return frame;
}

}  // namespace executor::can::xcp
